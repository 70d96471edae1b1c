// The page's addresses, and how a test is shown in passing.
//
// `#test=NAME` opens a test, and two of them joined by `&` a pair. `#tests?show=kept&search=WORDS` is a view of the
// table. Both go by names, so they still hold in the report of the next measurement.

import { keyOf } from "./data.js";
import { element, note, tag } from "./dom.js";

/** @import { NamedTest, Test } from "./data.js" */

export const TABLE_ADDRESS = "#tests?";

export const FATES = {
  kept: "kept",
  unjudged: "not judged",
  dropped: "loses coverage",
  covered: "covered",
  duplicate: "duplicate",
};

/** @param {...NamedTest} tests One test, or two to compare. */
export function address(...tests) {
  return `#${new URLSearchParams(tests.map((test) => ["test", keyOf(test)]))}`;
}

/** The keys of the tests that an address names. */
export function addressed(hash = location.hash) {
  return new URLSearchParams(hash.slice(1)).getAll("test").slice(0, 2);
}

/** @param {NamedTest} test */
export function testLink(test) {
  return element("a", { className: "name", href: address(test) }, test.name);
}

/**
 * @param {NamedTest} test
 * @param {NamedTest} other
 */
export function compareLink(test, other) {
  return element("a", { href: address(test, other), ariaLabel: `Compare with ${other.name}` }, "Compare");
}

/** @param {Test} test */
export function fateTag(test) {
  return tag(FATES[test.fate], test.fate);
}

/** @param {string} what */
export function leftOut(what) {
  const command = element("code", {}, "suitecut why TEST");
  return note(`To stay small, this page leaves out ${what}. `, command, " explains any test.");
}
