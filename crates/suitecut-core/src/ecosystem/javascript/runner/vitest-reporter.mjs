// A Vitest reporter that prints nothing. It is the one way into Vitest that leaves the project's config untouched.

import { createRequire } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";

import { emit, readRequest, serve } from "./exchange.cjs";
import { restoreReporters } from "./vitest-reporters.mjs";
import { filterFiles, liftThresholds, rankFiles, runInTurn, stopCoverage } from "./vitest-settings.mjs";
import { report, titled } from "./vitest-tasks.cjs";

const RUNNER = fileURLToPath(new URL("vitest-runner.mjs", import.meta.url));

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

/** The address of one of Vitest's own modules. Ours lie outside the project, from where Node.js would not find them. */
function moduleOf(/** @type {any} */ vitest, /** @type {string} */ name) {
  return pathToFileURL(`${vitest.distPath}/${name}`).href;
}

export default class {
  /** @type {Set<string>} the projects whose tests our runner does not see */
  foreign = new Set();
  hasReported = false;

  /** @param {any} vitest */
  async onInit(vitest) {
    emit({ began: {} });
    const { job, asks, keeps_coverage, ranked_files } = readRequest();
    // Vitest 4.1 moved its runner and its reporters, and warns of the old places.
    const node = await import(moduleOf(vitest, "node.js"));
    const hasMoved = "ReportersMap" in node;
    process.env.SUITECUT_VITEST_RUNNERS = moduleOf(vitest, hasMoved ? "index.js" : "runners.js");
    await restoreReporters(vitest, hasMoved ? node : await import(moduleOf(vitest, "reporters.js")), job === "run");
    for (const { config } of vitest.projects) {
      if (!config.runner && !config.browser?.enabled) config.runner = RUNNER;
      else if (job === "run") this.foreign.add(config.name ?? "");
      else
        throw new Error("suitecut cannot measure a Vitest project that has a runner of its own or runs in a browser");
    }
    if (job === "run" && !asks) return;

    if (asks && vitest.config.coverage.enabled && vitest.config.coverage.thresholds) emit({ lifted: {} });
    if (keeps_coverage) liftThresholds(vitest);
    else stopCoverage(vitest);
    if (ranked_files.length > 0) rankFiles(vitest);
    if (job === "measure" || job === "serve") runInTurn(vitest, job === "measure");
    if (job === "serve") await serveFiles(vitest);
    filterFiles(vitest);
  }

  /** From version 3 on. @param {any[]} modules */
  onTestRunEnd(modules) {
    this.onFinished(modules.map((module) => module.task));
  }

  /** Tells of the tests that our runner has not seen. Tests of types are among them, since no runner runs them. */
  onFinished(/** @type {any[]} */ files = []) {
    if (this.hasReported || readRequest().job === "serve") return;
    this.hasReported = true;
    for (const file of files.filter((one) => one.meta?.typecheck || this.foreign.has(one.projectName ?? ""))) {
      /** @type {typeof import("./test-file.cjs")} */
      const { TestFile } = createRequire(import.meta.url)("./test-file.cjs");
      const tests = new TestFile(file.filepath);
      if (file.tasks.length === 0 && file.result?.state === "fail") tests.broken(file.result.errors ?? []);
      tests.choose(titled(file), true);
      report(tests, file);
      emit({ closed: { file: file.filepath } });
    }
  }
}
