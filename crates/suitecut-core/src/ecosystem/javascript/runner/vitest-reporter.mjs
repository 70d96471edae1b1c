// A Vitest reporter that reports nothing. It is the one way to name a runner without touching the project's config.

import { fileURLToPath, pathToFileURL } from "node:url";

import { emit, readRequest, serve } from "./exchange.cjs";

/** Without isolation a module is loaded once for many files, and only the first would be credited with that. */
function isolate(/** @type {any} */ config) {
  config.isolate = true;
  for (const pool of ["forks", "threads"]) {
    if (config.poolOptions?.[pool]) config.poolOptions[pool].isolate = true;
  }
}

async function serveFiles(/** @type {any} */ vitest) {
  if (!vitest.runTestSpecifications) throw new Error("mutants need Vitest 3 or later");
  /** @type {any[]} */
  const all = await vitest.globTestSpecifications();
  await serve(async (file) => {
    const { unhandledErrors } = await vitest.runTestSpecifications(all.filter((one) => one.moduleId === file));
    if (unhandledErrors.length > 0) emit({ broken: { file, output: "" } });
  });
  await vitest.close();
  process.exit();
}

export default class {
  /** @param {any} vitest */
  async onInit(vitest) {
    const { job } = readRequest();
    // Our runner lies outside the project, from where Node.js would not find Vitest.
    process.env.SUITECUT_VITEST_RUNNERS = pathToFileURL(`${vitest.distPath}/runners.js`).href;
    for (const { config } of vitest.projects) {
      if (config.runner || config.browser?.enabled) {
        throw new Error("suitecut cannot measure a Vitest project that has a runner of its own or runs in a browser");
      }
      config.runner = fileURLToPath(new URL("vitest-runner.mjs", import.meta.url));
    }
    if (job === "measure" || job === "serve") {
      for (const { config } of [vitest, ...vitest.projects]) isolate(config);
    }
    if (job === "serve") await serveFiles(vitest);
  }
}
