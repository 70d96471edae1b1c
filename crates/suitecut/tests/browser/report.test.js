// Runs each check of the report in headless Chromium and Firefox, one in a narrow window and one in a wide one.
// With $EVERY_WIDTH set, each browser takes both, which costs twice the time.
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

const HEIGHT = 720;
const WIDTHS = { Chromium: 390, Firefox: 1280 };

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

    for (const width of process.env.EVERY_WIDTH ? Object.values(WIDTHS) : [WIDTHS[browserName]]) {
      for (const [title, check] of Object.entries({ ...findings, ...exploring, ...layout })) {
        test(`at ${width} pixels, ${title}`, async () => {
          await reader.page.setViewport({ width, height: HEIGHT });
          await check(reader);
          assert.deepEqual(reader.complaints.splice(0), []);
        });
      }
    }
  });
}
