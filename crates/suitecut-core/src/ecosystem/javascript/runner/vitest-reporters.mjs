// Naming our reporter on Vitest's command line drops those of the project's config. This brings them back.

/** @param {any} vitest @param {any} builtIn @param {any} entry of the config's `reporters` */
async function create(vitest, builtIn, entry) {
  if (typeof entry !== "string" && !Array.isArray(entry)) return entry;
  const [name, options = {}] = [entry].flat();
  if (name in builtIn.ReportersMap) return new builtIn.ReportersMap[name](options);
  const id = name === "html" ? "@vitest/ui/reporter" : name;
  const module = await (vitest.import ? vitest.import(id) : vitest.runner.executeId(id));
  return new module.default(options);
}

/**
 * @param {any} vitest @param {any} builtIn the module with Vitest's own reporters
 * @param {boolean} isOwnRun otherwise only errors are of use, and no report of the project's is to be overwritten
 */
export async function restoreReporters(vitest, builtIn, isOwnRun) {
  // The project's command line names some, and so drops the config's by itself.
  if (vitest.reporters.length > 1) return;
  const configured = [(vitest.vite ?? vitest.server).config.test?.reporters ?? []].flat();
  const usual = process.env.GITHUB_ACTIONS === "true" ? ["default", "github-actions"] : ["default"];
  for (const entry of !isOwnRun ? ["dot"] : configured.length > 0 ? configured : usual) {
    const reporter = await create(vitest, builtIn, entry);
    vitest.reporters.push(reporter);
    await reporter.onInit?.(vitest);
  }
}
