// Runs each check of the report in headless Chromium and Firefox, in a wide window and a narrow one.
//
// $SUITECUT names the binary. $CHROMIUM and $FIREFOX name the browsers, if they are not on the PATH.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { after, before, describe, test } from "node:test";
import { exploring } from "./exploring.js";
import { findings } from "./findings.js";
import { layout } from "./layout.js";
import { folder, writePages } from "./pages.js";
import { LAUNCHERS, Reader } from "./reader.js";

const WINDOWS = [
  { width: 1280, height: 720 },
  { width: 390, height: 720 },
];

before(writePages);
after(() => rmSync(folder, { recursive: true }));

for (const [browserName, launch] of Object.entries(LAUNCHERS)) {
  describe(browserName, () => {
    let browser, reader;
    before(async () => {
      browser = await launch();
      reader = new Reader((await browser.pages())[0]);
    });
    after(() => browser?.close());

    for (const size of WINDOWS) {
      for (const [title, check] of Object.entries({ ...findings, ...exploring, ...layout })) {
        test(`at ${size.width} pixels, ${title}`, async () => {
          await reader.page.setViewport(size);
          await check(reader);
          assert.deepEqual(reader.complaints.splice(0), []);
        });
      }
    }
  });
}
