// The addresses of a test and of a pair, and how a test is shown in passing.

import { element, note, tag } from "./dom.js";

/** @import { NamedTest, Test } from "./data.js" */

export const FATES = {
  kept: "kept",
  unjudged: "not judged",
  dropped: "loses coverage",
  covered: "covered",
  duplicate: "duplicate",
};

/** @param {...NamedTest} tests One test, or two to compare. */
export function address(...tests) {
  return `#test-${tests.map((test) => test.id).join("-")}`;
}

/** The ids of the tests that the page's address names. */
export function addressed() {
  return /^#test-(\d+)(?:-(\d+))?$/.exec(location.hash)?.slice(1).filter(Boolean).map(Number) ?? [];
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
