// A Vitest reporter that reports nothing. It is the one way to name a runner without touching the project's config.

import { fileURLToPath, pathToFileURL } from "node:url";

export default class {
  /** @param {any} vitest */
  onInit(vitest) {
    // Our runner lies outside the project, from where Node.js would not find Vitest.
    process.env.SUITECUT_VITEST_RUNNERS = pathToFileURL(`${vitest.distPath}/runners.js`).href;
    for (const { config } of vitest.projects) {
      if (config.runner || config.browser?.enabled) {
        throw new Error("suitecut cannot measure a Vitest project that has a runner of its own or runs in a browser");
      }
      config.runner = fileURLToPath(new URL("vitest-runner.mjs", import.meta.url));
    }
  }
}
