// Drives the report in headless Chromium. $SUITECUT names the binary, and $CHROMIUM the browser if it is not on the PATH.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, afterEach, before, beforeEach, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const HOSTILE = "</script><img src=x>";
const binary = resolve(process.env.SUITECUT ?? "target/debug/suitecut");
const folder = mkdtempSync(join(tmpdir(), "suitecut-"));
const address = pathToFileURL(join(folder, "report.html")).href;
let browser, page, complaints;

before(async () => {
  cpSync(new URL("../fixtures/select/c", import.meta.url), folder, { recursive: true });
  appendFileSync(join(folder, "tests.tsv"), `${HOSTILE}\t./calc clamp -2\n`);
  const script = `
    sed -i '/return 0;/s|$| // ${HOSTILE}|' calc.c
    cc --coverage -finstrument-functions -o calc *.c
    "$0" collect --tests tests.tsv --calls -o old.db
    sed -i 's/{7, 8}/{7, 9}/' calc.c
    cc --coverage -finstrument-functions -o calc *.c
    "$0" collect --tests tests.tsv --calls -o new.db
    "$0" report old.db new.db -o report.html`;
  execFileSync("sh", ["-ec", script, binary], { cwd: folder });
  const executablePath = process.env.CHROMIUM ?? String(execFileSync("sh", ["-c", "command -v chromium"])).trim();
  browser = await chromium.launch({ executablePath });
});

after(async () => {
  await browser?.close();
  rmSync(folder, { recursive: true });
});

beforeEach(async () => {
  [page, complaints] = [await browser.newPage(), []];
  page.on("console", (message) => complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("request", (request) => request.url() === address || complaints.push(`a request for ${request.url()}`));
  await page.goto(address);
});

afterEach(() => assert.deepEqual(complaints, []));

const listed = () => page.locator("#test-rows a.name").allTextContents();

async function compare(...names) {
  for (const name of names) await page.getByLabel(`Pick ${name} to compare`).check();
  await page.getByRole("button", { name: "Compare the two" }).click();
  return page.getByRole("dialog").innerText();
}

test("the search narrows the table", async () => {
  assert.equal((await listed()).length, 10);
  await page.getByLabel("Search the names").fill("READ");
  assert.deepEqual(await listed(), ["read_a", "read_b"]);
  await page.getByLabel("Search the names").fill("");
  await page.getByLabel("Which tests to show").selectOption("Affected by the change");
  assert.deepEqual(await listed(), ["two"]);
});

test("a column sorts both ways", async () => {
  const points = async () => (await page.locator("#test-rows td:nth-child(5)").allTextContents()).map(Number);
  await page.getByRole("button", { name: "Points" }).click();
  const falling = await points();
  assert.ok(falling[0] > falling.at(-1));
  assert.deepEqual(
    falling,
    falling.toSorted((a, b) => b - a),
  );
  await page.getByRole("button", { name: "Points" }).click();
  assert.deepEqual(await points(), falling.toReversed());
});

test("two tests are compared on the source, and by their calls", async () => {
  const text = await compare("high", "prime");
  for (const part of ["Only A runs", "excess = value - LIMIT;", "return primes[place];", "They part at call 2"]) {
    assert.ok(text.includes(part), `${part} is not in:\n${text}`);
  }
});

test("a hostile name and hostile source stay text", async () => {
  assert.equal((await listed())[0], HOSTILE);
  assert.ok((await compare(HOSTILE, "mid")).includes(`return 0; // ${HOSTILE}`));
  assert.equal(await page.locator("img").count(), 0);
});

test("the keyboard alone finds a test, opens it and closes it", async () => {
  await page.keyboard.press("/");
  await page.keyboard.type("prime");
  const link = page.locator("#test-rows a.name");
  for (let step = 0; step < 20 && !(await link.evaluate((it) => it.matches(":focus"))); step++) {
    await page.keyboard.press("Tab");
  }
  await page.keyboard.press("Enter");
  assert.match(await page.getByRole("dialog").innerText(), /return primes\[place\];/);
  await page.keyboard.press("Escape");
  await page.getByRole("dialog").waitFor({ state: "hidden" });
});

test("the theme follows the system, and the switch", async () => {
  const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await background(), light);
  await page.getByRole("button", { name: "Light theme" }).click();
  assert.equal(await background(), light);
});
