// The table of tests: search, filter, sort, pages, and picking two tests to compare.

import { data } from "./data.js";
import { byId, element, tag } from "./dom.js";
import { FATES, address, fateTag, testLink } from "./links.js";
import { counted, duration, number } from "./words.js";

/** @import { Test } from "./data.js" */
/** @import { Child } from "./dom.js" */

/**
 * A column without a key for any test is not shown.
 * @typedef {{ title: string, key: (test: Test) => number | undefined, cell: (test: Test) => Child | Child[],
 *   style: string, fallingFirst?: boolean }} Field
 */

const PAGE_ROWS = 20;

/** @type {Field[]} */
const FIELDS = [
  // An id is the rank of the name.
  { title: "Test", key: (test) => test.id, cell: testLink, style: "test" },
  { title: "Verdict", key: (test) => Object.keys(FATES).indexOf(test.fate), cell: verdict, style: "verdict" },
  { ...figure("Time", (test) => test.seconds), cell: (test) => duration(test.seconds) },
  figure("Points", (test) => test.points),
  figure("Unique", (test) => test.unique),
  { ...figure("Cluster", (test) => test.cluster), fallingFirst: false },
];

/** @type {Record<string, (test: Test) => unknown>} */
const FILTERS = {
  "All tests": () => true,
  Kept: (test) => test.fate === "kept",
  "Can go": (test) => test.fate === "duplicate" || test.fate === "covered",
  "Loses coverage": (test) => test.fate === "dropped",
  "Duplicate of another": (test) => test.duplicateOf,
  "Duplicate with other output": (test) => test.otherOutput,
  "Subsumed by another": (test) => test.subsumedBy,
  "Sole cover of a point": (test) => test.unique,
  "Not judged": (test) => test.fate === "unjudged",
  "Affected by the change": (test) => test.affected,
};

/**
 * @param {string} title
 * @param {(test: Test) => number | undefined} key
 * @returns {Field}
 */
function figure(title, key) {
  const cell = (/** @type {Test} */ test) => {
    const value = key(test);
    return value === undefined ? "–" : number(value);
  };
  return { title, key, cell, style: "number", fallingFirst: true };
}

/** @param {Test} test */
function verdict(test) {
  const remark = test.fate === "unjudged" ? test.reason : test.duplicateOf && `same as ${test.duplicateOf.name}`;
  return [
    fateTag(test),
    test.otherOutput && tag("other output", "caution"),
    test.affected && tag("affected", "outline"),
    remark && element("span", { className: "remark" }, remark),
  ];
}

export class TestTable {
  #search = byId("search", HTMLInputElement);
  #filter = byId("filter", HTMLSelectElement);
  #compare = byId("compare", HTMLButtonElement);
  #previous = byId("previous", HTMLButtonElement);
  #next = byId("next-page", HTMLButtonElement);
  #body = byId("test-rows", HTMLTableSectionElement);
  #fields = FIELDS.filter((field) => data.tests.some((test) => field.key(test) !== undefined));
  #headers = this.#fields.map((field) => this.#header(field));
  #sort = { field: FIELDS[0], falling: false };
  #page = 0;
  /** @type {Test[]} */
  #matches = [];
  /** @type {Test[]} */
  #picked = [];

  start() {
    byId("test-head", HTMLTableRowElement).append(...this.#headers);
    const offered = Object.keys(FILTERS).filter((title) => data.tests.some(FILTERS[title]));
    this.#filter.append(...offered.map((title) => new Option(title)));
    this.#search.oninput = this.#filter.onchange = () => this.#query();
    this.#previous.onclick = () => this.#turn(this.#page - 1);
    this.#next.onclick = () => this.#turn(this.#page + 1);
    this.#compare.onclick = () => location.assign(address(...this.#picked));
    this.#query();
  }

  /** @param {Field} field */
  #header(field) {
    const onclick = () => {
      this.#sort = { field, falling: field === this.#sort.field ? !this.#sort.falling : !!field.fallingFirst };
      this.#query();
    };
    return element("th", { className: field.style, scope: "col" }, element("button", { onclick }, field.title));
  }

  #query() {
    const words = this.#search.value.toLowerCase().split(/\s+/);
    const found = (/** @type {string} */ name) => words.every((word) => name.includes(word));
    const { field, falling } = this.#sort;
    // Tests without a value come last in both directions.
    const rank = (/** @type {Test} */ test) =>
      falling ? -(field.key(test) ?? -Infinity) : (field.key(test) ?? Infinity);
    this.#matches = data.tests.filter(FILTERS[this.#filter.value]).filter((test) => found(test.name.toLowerCase()));
    this.#matches.sort((a, b) => rank(a) - rank(b) || a.id - b.id);
    this.#headers.forEach((header, place) => {
      header.ariaSort = this.#fields[place] !== field ? null : falling ? "descending" : "ascending";
    });
    this.#turn(0);
  }

  /** @param {number} page */
  #turn(page) {
    const total = this.#matches.length;
    const last = Math.max(0, Math.ceil(total / PAGE_ROWS) - 1);
    this.#page = Math.min(Math.max(page, 0), last);
    const first = this.#page * PAGE_ROWS;
    const shown = this.#matches.slice(first, first + PAGE_ROWS);
    this.#body.replaceChildren(...shown.map((test) => this.#row(test)));
    // A button that is really disabled would drop the keyboard's focus.
    this.#previous.ariaDisabled = String(this.#page === 0);
    this.#next.ariaDisabled = String(this.#page === last);
    const range = last > 0 ? `${number(first + 1)}–${number(first + shown.length)} of ` : "";
    byId("range", HTMLElement).textContent = total > 0 ? range + counted(total, "test") : "No listed test matches";
  }

  /** @param {Test} test */
  #row(test) {
    const box = element("input", {
      type: "checkbox",
      value: String(test.id),
      checked: this.#picked.includes(test),
      ariaLabel: `Pick ${test.name} to compare`,
    });
    box.onchange = () => this.#pick(test, box.checked);
    const cells = this.#fields.map((field) => element("td", { className: field.style }, field.cell(test)));
    return element("tr", {}, element("td", { className: "pick" }, box), cells);
  }

  /**
   * A third test takes the place of the first.
   * @param {Test} test
   * @param {boolean} picked
   */
  #pick(test, picked) {
    this.#picked = picked ? [...this.#picked, test].slice(-2) : this.#picked.filter((other) => other !== test);
    for (const box of this.#body.querySelectorAll("input")) {
      box.checked = this.#picked.some((other) => String(other.id) === box.value);
    }
    this.#compare.disabled = this.#picked.length < 2;
    const labels = ["Tick two tests to compare", "Tick one more to compare", "Compare the two"];
    this.#compare.textContent = labels[this.#picked.length];
  }
}
