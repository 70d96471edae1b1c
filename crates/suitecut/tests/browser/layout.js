// The page as a whole: its width, its print, its themes, and its accessibility.

import assert from "node:assert/strict";
import axe from "axe-core";

/** The elements that reach past the side of the window, and those that hide something by scrolling sideways. */
function overflowing(reader) {
  return reader.page.$$eval("body *:not(svg *, .heat-rows *)", (nodes) => {
    const sticksOut = (node) => node.getBoundingClientRect().right > document.documentElement.clientWidth + 1;
    const scrolls = (node) => getComputedStyle(node).overflowX === "auto" && node.scrollWidth > node.clientWidth + 1;
    return nodes.filter((node) => sticksOut(node) || scrolls(node)).map((node) => node.outerHTML.slice(0, 80));
  });
}

async function seriousFaults(reader, selector) {
  await reader.page.evaluate(axe.source);
  const run = async (selector) => {
    const { violations } = await window.axe.run(selector, { resultTypes: ["violations"], preload: false });
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    return serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
  };
  return reader.page.evaluate(run, selector);
}

export const layout = {
  async "nothing is wider than the window, however long the names"(reader) {
    await reader.open("many", "#test=wide");
    await reader.sheet();
    assert.deepEqual(await overflowing(reader), []);
    await reader.open("calc", "#test=high&test=prime");
    await reader.sheet();
    assert.deepEqual(await overflowing(reader), []);
  },

  async "the mutants and the chart of replay fit the window, and axe finds no serious fault in them"(reader) {
    for (const page of ["sign", "replay"]) {
      await reader.open(page);
      assert.deepEqual(await overflowing(reader), []);
      assert.deepEqual(await seriousFaults(reader, "html"), []);
    }
  },

  async "print has the folded groups, and no controls"(reader) {
    await reader.open("many");
    await reader.tick("t1");
    const shown = (selector) =>
      reader.page.$$eval(selector, (nodes) => nodes.filter((node) => node.checkVisibility()).length);
    assert.equal(await shown("#duplicates .groups tbody tr"), 6);
    // Firefox cannot be told to act as a printer, so the rules for print are given to the screen.
    await reader.page.evaluate(() => {
      for (const { media } of [...document.styleSheets[0].cssRules].filter((rule) => rule.media)) {
        media.mediaText = media.mediaText === "print" ? "all" : "not all";
      }
    });
    assert.equal(await shown("#duplicates .groups tbody tr"), 12);
    assert.equal(await shown("nav, input, select, :not(th) > button"), 0);
  },

  async "axe finds no serious fault in the page, nor in a comparison in the other theme"(reader) {
    const background = () => reader.page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    await reader.open("calc");
    await reader.tick("high");
    await reader.tick("low");
    assert.deepEqual(await seriousFaults(reader, "html"), []);

    const first = await background();
    await reader.click("#theme");
    assert.notEqual(await background(), first);
    await reader.click("#compare");
    await reader.sheet();
    assert.deepEqual(await seriousFaults(reader, "#sheet"), []);
  },
};
