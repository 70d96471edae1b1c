// The table of tests. One view says what it shows; the controls, the rows and the page's address all follow that.

import { data } from "./data.js";
import { byId, element, tag } from "./dom.js";
import { filtered, searched, usefulFilters } from "./filters.js";
import { FATES, TABLE_ADDRESS, fateTag, testLink } from "./links.js";
import { Picks } from "./picks.js";
import { counted, duration, number } from "./words.js";

/** @import { Test } from "./data.js" */
/** @import { Child } from "./dom.js" */

/**
 * A column without a key for any test is not shown.
 * @typedef {{ title: string, key: (test: Test) => number | undefined, cell: (test: Test) => Child | Child[],
 *   style: string, fallingFirst?: boolean }} Field
 * @typedef {typeof FIRST_VIEW} View
 */

const PAGE_ROWS = 20;
/** All are text, as in the address. */
const FIRST_VIEW = { show: "all", of: "", search: "", sort: "Test", order: "ascending", page: "1" };

const collator = new Intl.Collator("en", { numeric: true });
const byName = data.tests.toSorted((a, b) => collator.compare(a.name, b.name) || a.id - b.id);
const nameRanks = new Map(byName.map((test, rank) => [test, rank]));
/** @param {Test} test */
const nameRank = (test) => nameRanks.get(test) ?? 0;

/** @type {Field[]} */
const FIELDS = [
  { title: "Test", key: nameRank, cell: testLink, style: "test" },
  { title: "Verdict", key: (test) => Object.keys(FATES).indexOf(test.fate), cell: verdict, style: "verdict" },
  { ...figure("Time", (test) => test.seconds), cell: (test) => duration(test.seconds) },
  figure("Points", (test) => test.points),
  figure("Unique", (test) => test.unique),
  { ...figure("Cluster", (test) => test.cluster), fallingFirst: false },
];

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
    test.noise && tag("noisy", "caution"),
    test.revealing ? tag("revealing", "outline") : test.affected && tag("affected", "outline"),
    remark && element("span", { className: "remark" }, remark),
  ];
}

export class TestTable {
  #search = byId("search", HTMLInputElement);
  #filter = byId("filter", HTMLSelectElement);
  #previous = byId("previous", HTMLButtonElement);
  #next = byId("next-page", HTMLButtonElement);
  #filters = usefulFilters();
  #fields = FIELDS.filter((field) => data.tests.some((test) => field.key(test) !== undefined));
  #headers = this.#fields.map((field) => this.#header(field));
  #picks = new Picks();
  #view = { ...FIRST_VIEW };

  start() {
    byId("test-head", HTMLTableRowElement).append(...this.#headers);
    this.#search.oninput = () => this.#change({ search: this.#search.value });
    this.#filter.onchange = () => this.#change({ show: this.#filter.value, of: "" });
    this.#previous.onclick = () => this.#change({ page: String(Number(this.#view.page) - 1) });
    this.#next.onclick = () => this.#change({ page: String(Number(this.#view.page) + 1) });
    this.#picks.start();
    this.#draw();

    window.addEventListener("hashchange", () => this.#followAddress());
    document.addEventListener("click", ({ target }) => {
      // The browser would jump for a plain anchor. It must do so after it has noted the place for Back.
      if (target instanceof Element && target.closest(`a[href^="${TABLE_ADDRESS}"]`)) setTimeout(goToTable);
    });
    this.#followAddress();
    if (location.hash.startsWith(TABLE_ADDRESS)) goToTable();
  }

  /** Any other address, such as that of an open test, leaves the table as it is. */
  #followAddress() {
    if (!location.hash.startsWith(TABLE_ADDRESS)) return;
    const asked = new URLSearchParams(location.hash.slice(TABLE_ADDRESS.length));
    const view = { ...FIRST_VIEW, ...Object.fromEntries(asked) };
    // New rows would take the keyboard's focus from the link that a closing sheet gives it back to.
    if (viewAddress(view) === viewAddress(this.#view)) return;
    this.#view = view;
    this.#draw();
  }

  /** @param {Partial<View>} change */
  #change(change) {
    this.#view = { ...this.#view, page: "1", ...change };
    this.#draw();
    history.replaceState(null, "", viewAddress(this.#view));
  }

  /** @param {Field} field */
  #header(field) {
    const onclick = () => {
      const falling = field.title === this.#view.sort ? this.#view.order !== "descending" : field.fallingFirst;
      this.#change({ sort: field.title, order: falling ? "descending" : "ascending" });
    };
    return element("th", { className: field.style, scope: "col" }, element("button", { onclick }, field.title));
  }

  #draw() {
    const { show, of, search, sort, order } = this.#view;
    const filter = filtered(show, of);
    this.#drawFilters(filter);
    if (this.#search.value !== search) this.#search.value = search;

    const field = this.#fields.find(({ title }) => title === sort) ?? FIELDS[0];
    const falling = order === "descending";
    this.#headers.forEach((header, place) => {
      header.ariaSort = this.#fields[place] !== field ? null : falling ? "descending" : "ascending";
    });
    // Tests without a value come last in both directions.
    const rank = (/** @type {Test} */ test) =>
      falling ? -(field.key(test) ?? -Infinity) : (field.key(test) ?? Infinity);
    this.#drawPage(searched(filter.tests, search).sort((a, b) => rank(a) - rank(b) || nameRank(a) - nameRank(b)));
  }

  /**
   * A filter that only a link can choose is offered for as long as it applies.
   * @param {ReturnType<typeof filtered>} chosen
   */
  #drawFilters(chosen) {
    const offered = this.#filters.findIndex(({ show }) => show === chosen.show && !chosen.of);
    const filters = offered < 0 ? [...this.#filters, chosen] : this.#filters;
    const options = filters.map(({ show, title, tests }) => new Option(`${title} (${number(tests.length)})`, show));
    this.#filter.replaceChildren(...options);
    this.#filter.selectedIndex = offered < 0 ? filters.length - 1 : offered;
  }

  /** @param {Test[]} matches */
  #drawPage(matches) {
    const last = Math.max(1, Math.ceil(matches.length / PAGE_ROWS));
    const page = Math.min(Math.max(parseInt(this.#view.page) || 1, 1), last);
    this.#view.page = String(page);
    const first = (page - 1) * PAGE_ROWS;
    const shown = matches.slice(first, first + PAGE_ROWS);
    byId("test-rows", HTMLElement).replaceChildren(...shown.map((test) => this.#row(test)));
    // A button that is really disabled would drop the keyboard's focus.
    this.#previous.ariaDisabled = String(page === 1);
    this.#next.ariaDisabled = String(page === last);
    const range = last > 1 ? `${number(first + 1)}–${number(first + shown.length)} of ` : "";
    byId("range", HTMLElement).textContent =
      matches.length > 0 ? range + counted(matches.length, "test") : "No listed test matches";
  }

  /** @param {Test} test */
  #row(test) {
    const cells = this.#fields.map((field) => {
      const cell = element("td", { className: field.style }, field.cell(test));
      // A narrow screen has no columns, so each figure carries its title.
      cell.dataset.title = field.title;
      return cell;
    });
    return element("tr", {}, element("td", { className: "pick" }, this.#picks.checkbox(test)), cells);
  }
}

/** @param {View} view */
function viewAddress(view) {
  const first = new URLSearchParams(FIRST_VIEW);
  const differences = Object.entries(view).filter(([key, value]) => value !== first.get(key));
  return TABLE_ADDRESS + new URLSearchParams(differences);
}

function goToTable() {
  const section = byId("tests", HTMLElement);
  section.scrollIntoView();
  section.focus({ preventScroll: true });
}
