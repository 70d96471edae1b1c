// Ticking two tests to compare them. A bar stays in view from the first tick on, and leads to the comparison.

import { byId, element } from "./dom.js";
import { address } from "./links.js";

/** @import { Test } from "./data.js" */

export class Picks {
  #compare = byId("compare", HTMLButtonElement);
  /** @type {Test[]} */
  #picked = [];

  start() {
    this.#compare.onclick = () => location.assign(address(...this.#picked));
    byId("unpick", HTMLButtonElement).onclick = () => {
      this.#set([]);
      byId("tests", HTMLElement).focus({ preventScroll: true });
    };
  }

  /** @param {Test} test */
  checkbox(test) {
    const box = element("input", {
      type: "checkbox",
      autocomplete: "off",
      value: String(test.id),
      checked: this.#picked.includes(test),
      ariaLabel: `Pick ${test.name} to compare`,
    });
    box.onchange = () => {
      const others = this.#picked.filter((other) => other !== test);
      // A third test takes the place of the first.
      this.#set(box.checked ? [...others, test].slice(-2) : others);
    };
    return box;
  }

  /** @param {Test[]} picked */
  #set(picked) {
    this.#picked = picked;
    for (const box of byId("test-rows", HTMLElement).querySelectorAll("input")) {
      box.checked = picked.some((test) => String(test.id) === box.value);
    }
    byId("picks", HTMLElement).hidden = picked.length === 0;
    this.#compare.disabled = picked.length < 2;
    const names = picked.map((test) => test.name).join(" and ");
    byId("picked", HTMLElement).textContent = picked.length < 2 ? `Tick one more to compare with ${names}` : names;
  }
}
