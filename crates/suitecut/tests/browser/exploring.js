// The table of tests, the sheet that shows one or two, and their addresses.

import assert from "node:assert/strict";
import { DECOMPOSED, HOSTILE, range } from "./pages.js";

export const exploring = {
  async "the search finds the middle of a long name, and an accent in either form"(reader) {
    await reader.open("many");
    await reader.search("NEEDLE");
    assert.match((await reader.listed()).join(), /^long_a+…z+$/);
    await reader.search("caf\u00e9");
    assert.deepEqual(await reader.listed(), [DECOMPOSED]);
  },

  async "names sort by their numbers, and a column sorts both ways"(reader) {
    await reader.open("many");
    assert.deepEqual(
      (await reader.listed()).slice(3, 15),
      range(1, 12).map((number) => `t${number}`),
    );
    await reader.click("#test-head button", "Time");
    assert.equal((await reader.listed())[0], "wide");
    await reader.click("#test-head button", "Time");
    assert.equal((await reader.listed())[0], "twin1");
  },

  async "Back from a test returns to the same filter, search and rows"(reader) {
    await reader.open("many");
    await reader.page.select("#filter", "left-out");
    await reader.search("tri");
    const view = async () => [
      await reader.texts("#filter :checked"),
      await reader.page.$eval("#search", (input) => input.value),
      await reader.listed(),
    ];
    const expected = [["Can go (19)"], "tri", range(1, 6).map((number) => `triplet${number}`)];
    await reader.click("#test-rows a", "triplet2");
    await reader.sheet();
    await reader.page.evaluate(() => history.back());
    await reader.sheetClosed();
    assert.deepEqual(await view(), expected);
    await reader.page.reload();
    assert.deepEqual(await view(), expected);
  },

  async "a link opens the same test in the report of a later measurement"(reader) {
    await reader.open("many");
    const links = await reader.page.$$eval("#test-rows a.name", (all) => all.map((it) => [it.hash, it.textContent]));
    await reader.open("later");
    for (const [hash, name] of [links[0], links[2], ["#test=gone", "Not in this page"]]) {
      await reader.page.evaluate((hash) => location.assign(hash), hash);
      await reader.page.waitForFunction(
        (name) => document.getElementById("sheet-title").textContent === name,
        {},
        name,
      );
    }
  },

  async "nothing that is cut short is a dead end"(reader) {
    await reader.open("many");
    await reader.click("#duplicates a", "and 2 more");
    assert.deepEqual(await reader.listed(), ["t1", ...range(1, 6).map((number) => `triplet${number}`)]);
    assert.deepEqual(await reader.texts("#filter :checked"), ["Repeats twin1 (7)"]);
    assert.ok(await reader.sees("#filter"));

    await reader.page.evaluate(() => location.assign("#test=wide"));
    await reader.sheet();
    await reader.click("#sheet summary", "2 more tests");
    const replacements = (await reader.sheet()).split("What only it covers")[0].match(/twin\d+/g);
    assert.equal(new Set(replacements).size, 12);
  },

  async "Show more adds lines below, and moves nothing"(reader) {
    await reader.open("supplied", "#test=long");
    await reader.sheet();
    await reader.page.$eval(".points button", (button) => button.scrollIntoView({ block: "center" }));
    const top = () => reader.page.$$eval(".line", (lines) => lines[79].getBoundingClientRect().top);
    const before = await top();
    await reader.click(".points button", "Show more (320 left)");
    await reader.page.waitForFunction(() => document.querySelectorAll(".line").length > 320);
    await reader.settle();
    assert.equal(await top(), before);
    assert.match(await reader.focused(), /step\(83\)/);
  },

  async "two ticks lead to a comparison, which says where each test went"(reader) {
    await reader.open("calc", "#tests?");
    await reader.tick("high");
    await reader.tick("low");
    assert.ok(await reader.sees("#compare"));
    await reader.click("#compare");
    assert.match(await reader.sheet(), /Only A runs.*if \(value < 0\).*A goes on to line 9\. B goes on to line 8\./);
    await reader.page.evaluate(() => location.assign("#test=high&test=prime"));
    await reader.page.waitForFunction(() => document.getElementById("sheet").innerText.includes("They part at call 2"));
  },

  async "a hostile name and hostile source stay text"(reader) {
    await reader.open(
      "calc",
      `#${new URLSearchParams([
        ["test", HOSTILE],
        ["test", "mid"],
      ])}`,
    );
    assert.ok((await reader.sheet()).includes(`return 0; // ${HOSTILE}`));
    assert.equal((await reader.listed())[0], HOSTILE);
    assert.equal(await reader.page.$("img"), null);
  },

  async "the keyboard alone finds a test, opens it and closes it"(reader) {
    const { keyboard } = reader.page;
    await reader.open("calc");
    await keyboard.type("/high");
    for (let step = 0; step < 20 && (await reader.focused()) !== "high"; step++) await keyboard.press("Tab");
    await keyboard.press("Enter");
    assert.match(await reader.sheet(), /excess = value - LIMIT;/);
    await keyboard.press("Escape");
    await reader.sheetClosed();
    assert.equal(await reader.focused(), "high");
  },
};
