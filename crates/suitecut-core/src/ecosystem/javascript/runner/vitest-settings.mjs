// Changes the settings of a Vitest that has read its config. Its command line refuses an option that is given twice.

import { fileFilter, inRank } from "./exchange.cjs";

/** @returns {any[]} */
function configsOf(/** @type {any} */ vitest) {
  return [vitest, ...vitest.projects].map(({ config }) => config);
}

/** Leaves out the files of tests that need not be loaded. */
export function filterFiles(/** @type {any} */ vitest) {
  const isLoaded = fileFilter();
  const { passWithNoTests } = vitest.config;
  let isAnyLoaded = false;
  const keep = (/** @type {string[]} */ files) => {
    const kept = files.filter(isLoaded);
    isAnyLoaded ||= kept.length > 0;
    // It would also let a file without tests pass.
    vitest.config.passWithNoTests = passWithNoTests || !isAnyLoaded;
    return kept;
  };
  for (const project of vitest.projects) {
    const own = project.globTestFiles.bind(project);
    project.globTestFiles = async (/** @type {any[]} */ ...parts) => {
      const found = await own(...parts);
      // Version 1 gives one list.
      if (Array.isArray(found)) return keep(found);
      return { ...found, testFiles: keep(found.testFiles), typecheckTestFiles: keep(found.typecheckTestFiles) };
    };
  }
}

export function rankFiles(/** @type {any} */ vitest) {
  const { sequence } = vitest.config;
  sequence.sequencer = class extends sequence.sequencer {
    /** @param {any[]} files */
    async sort(files) {
      return inRank(await super.sort(files), (/** @type {any} */ file) => file.moduleId ?? file[1]);
    }
  };
}

/** A part of the suite cannot meet a threshold of coverage. */
export function liftThresholds(/** @type {any} */ vitest) {
  delete vitest.config.coverage.thresholds;
}

/** Vitest's counters would disturb ours, and its report of a part of the suite would mislead. */
export function stopCoverage(/** @type {any} */ vitest) {
  if (!vitest.config.coverage.enabled) return;
  for (const config of configsOf(vitest)) config.coverage.enabled = false;
  if (vitest.disableCoverage) vitest.disableCoverage();
  else vitest.coverageProvider = null;
}

/**
 * Runs one file at a time, to the last, each with modules of its own. The hook can tell files apart only while they run
 * in turn. Without isolation a module is loaded once for many files, and only the first would be credited with that.
 * @param {any} vitest @param {boolean} isMeasured V8's counters cannot tell apart tests that run side by side
 */
export function runInTurn(vitest, isMeasured) {
  for (const config of configsOf(vitest)) {
    Object.assign(config, { bail: 0, isolate: true, fileParallelism: false, minWorkers: 1, maxWorkers: 1 });
    if (isMeasured) config.maxConcurrency = 1;
    for (const pool of Object.values(config.poolOptions ?? {})) {
      Object.assign(pool, { isolate: true, minForks: 1, maxForks: 1, minThreads: 1, maxThreads: 1 });
    }
  }
}
