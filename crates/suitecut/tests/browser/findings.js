// The findings: one answer, its risk, the change, the list to take away, and the charts.

import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { folder, HOSTILE, range, shell } from "./pages.js";
import { downloads } from "./reader.js";

async function downloaded(reader, file) {
  const path = join(downloads, file);
  await reader.click("#download");
  for (let tries = 0; tries < 200 && !(existsSync(path) && readFileSync(path).length > 0); tries++)
    await setTimeout(50);
  const text = readFileSync(path, "utf8");
  rmSync(path);
  return text;
}

export const findings = {
  async "unknown sources are called unknown, and the flags that the page advises settle them"(reader) {
    await reader.open("unknown");
    assert.match(
      await reader.text("#change"),
      /may affect 1 of 2 tests.*sources of 1 file are unknown.*--old-source.*b\.c/,
    );
    await reader.open("supplied");
    assert.match(
      await reader.text("#change"),
      /The change affects 1 of 2 tests.*1 changed file that the tests run b\.c/,
    );
  },

  async "a group of duplicates is led by the test that the table keeps"(reader) {
    await reader.open("many", "#tests?show=kept&search=twin");
    const twins = range(1, 12).map((number) => `twin${number}`);
    assert.deepEqual(await reader.listed(), twins);
    const leaders = await reader.texts("#duplicates .groups td:first-child");
    assert.deepEqual(leaders.toSorted(), twins.map((name) => `${name} kept`).toSorted());
  },

  async "a given list has the same counts everywhere, and keeps what is not judged"(reader) {
    await reader.open("list", "#tests?show=kept");
    assert.deepEqual(await reader.listed(), ["empty", "t1", "twin1", "twin2"]);
    assert.match(await reader.text("#answer"), /4 of 34 tests.*Tests left out 30 /);
    assert.deepEqual((await reader.texts("#filter option")).slice(1, 3), ["Kept (4)", "Left out (30)"]);
    assert.match(await reader.text("#duplicates"), /also keeps 1 of the repeats.* t1 kept .* left out too/);
  },

  async "the kept tests can be downloaded and copied, as minimize lists them"(reader) {
    const expected = shell("many", "suitecut minimize now --list-out keep.txt >/dev/null; cat keep.txt");
    await reader.open("many");
    assert.equal(await downloaded(reader, "keep.txt"), expected);

    await reader.click("#copy");
    await reader.page.waitForFunction(() => document.getElementById("list-status").textContent === "Copied.");
    await reader.page.evaluate(() => document.body.appendChild(document.createElement("textarea")).focus());
    await reader.page.keyboard.down("Control");
    await reader.page.keyboard.press("v");
    await reader.page.keyboard.up("Control");
    assert.equal(await reader.page.$eval("textarea", (area) => area.value), expected);
  },

  async "the runner's filter makes CTest run the kept tests"(reader) {
    await reader.open("sign");
    await reader.page.$eval("#list", (choice) => (choice.selectedIndex = choice.length - 1));
    writeFileSync(join(folder, "sign/filter.txt"), await downloaded(reader, "keep-filter.txt"));
    const listed = shell("sign", `cmake -B build >/dev/null; ctest --test-dir build -N -R "$(cat filter.txt)"`);
    const matched = Array.from(listed.matchAll(/Test +#\d+: (.+)/g), ([, name]) => name);
    assert.deepEqual(matched.toSorted(), shell("sign", "cat keep.txt").trim().split("\n").toSorted());
  },

  async "the measured loss and the surviving mutants show once they are known"(reader) {
    await reader.open("sign");
    assert.match(await reader.text(".figures > :nth-child(3)"), /Faults missed [\d.]+ %/);
    assert.ok(await reader.sees(".figures > :nth-child(3)"));
    assert.match(await reader.text("#risk"), /The kept tests miss \d of \d fresh mutants.*95 % confidence/);
    assert.match(await reader.text("#risk"), /surviving mutants.*sign\.c.*Line Original Replacement/);
  },

  async "the chart of replay has a bar and a cause for each commit"(reader) {
    await reader.open("replay");
    const [described, edited] = await reader.texts("section:nth-child(2) tbody th");
    assert.ok(described.endsWith(`Describe ${HOSTILE} nothing that a test can see`), described);
    assert.match(edited, /Spell one word otherwise code$/);
    const lengths = await reader.page.$$eval("section:nth-child(2) td:nth-child(2) .bar i", (bars) =>
      bars.map((bar) => bar.getBoundingClientRect().width),
    );
    assert.ok(lengths[1] > lengths[0], `${lengths}`);
  },

  async "the risk stands beside the saving, and doubtful tests are brought forward"(reader) {
    await reader.open("calc");
    assert.match(await reader.text(".figures > :nth-child(3)"), /Faults missed unknown/);
    assert.ok(await reader.sees(".figures > :nth-child(3)"));
    assert.match(await reader.text("#risk"), /suitecut evaluate --list keep.txt --mutants.*Its output varies.*chatty/);

    const groups = await reader.texts("#duplicates .groups tbody tr");
    const differs = groups.map((group) => group.includes("with other output"));
    assert.deepEqual(differs, [true, true, false, false]);
    await reader.click("#risk a", "Its output varies");
    assert.deepEqual(await reader.listed(), ["chatty"]);
  },

  async "the change names its file and leads to the revealing tests"(reader) {
    await reader.open("calc");
    assert.match(await reader.text("#change"), /1 changed file that the tests run calc\.c/);
    await reader.click("#change a", "Revealing");
    assert.deepEqual(await reader.listed(), ["two"]);
    assert.ok(await reader.sees("#test-rows"));
  },

  async "the curve gives its milestones, and a readout by mouse and keyboard"(reader) {
    await reader.open("many");
    // 14 tests cover ten points each, after one that is not judged.
    const reached = await reader.texts("#milestones tbody :is(th, td:nth-child(2))");
    assert.match(reached.join(" "), /^80 % 13 tests, 12.9 s 90 % 14 tests, 13.9 s 95 % 15 tests, 14.9 s 99 % 15 tests/);
    await reader.click("#curve");
    assert.match(await reader.text("#curve-reading"), /^100 % of the coverage after 15 tests/);
    await reader.page.keyboard.press("Home");
    await reader.page.keyboard.press("ArrowRight");
    assert.equal(await reader.text("#curve-reading"), "14.3 % of the coverage after 3 tests, 3.0 s");
    assert.ok(await reader.sees("#curve-reading"));
  },

  async "the heat map has a legend, and its readout shows while the map runs off the window"(reader) {
    await reader.open("many");
    const corner = await reader.page.$eval("#heat-map", (map) => {
      scrollBy(0, map.getBoundingClientRect().top - innerHeight + 200);
      return [map.getBoundingClientRect().x + 2, map.getBoundingClientRect().y + 2];
    });
    await reader.page.mouse.move(...corner);
    assert.match(await reader.text("#heat-reading"), /runs \d+ % of the covered lines in 10 – 16/);
    assert.ok((await reader.sees("#heat-reading")) && !(await reader.sees("#heat-map")));
    assert.match(await reader.text(".heat-legend"), /none 25 % 50 % 75 % 100 %/);
  },
};
