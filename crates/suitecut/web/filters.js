// Which tests the table shows: its filters, and the search.

import { data, keyOf, testsByKey } from "./data.js";

/** @import { Test } from "./data.js" */

/**
 * A link in the findings can narrow a filter to one group, reason or cluster: `holdsFor` and `titleFor` then apply.
 * @typedef {{
 *   title?: string,
 *   holds?: (test: Test) => unknown,
 *   titleFor?: (of: string) => string,
 *   holdsFor?: (test: Test, of: string) => unknown,
 * }} Filter
 */

/** @param {Test} test */
const isKept = (test) => test.fate === "kept" || test.fate === "unjudged";
/** @param {Test} test */
const losesCoverage = (test) => test.fate === "dropped";

/** @type {Map<string, Filter>} */
const FILTERS = new Map(
  Object.entries(
    /** @type {Record<string, Filter>} */ ({
      all: { title: "All tests", holds: () => true },
      kept: { title: "Kept", holds: isKept },
      "left-out": { title: data.tests.some(losesCoverage) ? "Left out" : "Can go", holds: (test) => !isKept(test) },
      "loses-coverage": { title: "Left out, and loses coverage", holds: losesCoverage },
      "other-output": { title: "Left out, with other output", holds: (test) => test.otherOutput && !isKept(test) },
      duplicate: {
        title: "Repeats another",
        holds: (test) => test.duplicateOf,
        titleFor: (key) => `Repeats ${testsByKey.get(key)?.name ?? key}`,
        holdsFor: (test, key) => test.duplicateOf && keyOf(test.duplicateOf) === key,
      },
      subsumed: { title: "Subsumed by another", holds: (test) => test.subsumedBy },
      unique: { title: "Sole cover of a point", holds: (test) => test.unique },
      unjudged: {
        title: "Not judged",
        holds: (test) => test.fate === "unjudged",
        titleFor: (reason) => `Not judged: ${reason}`,
        holdsFor: (test, reason) => test.fate === "unjudged" && test.reason === reason,
      },
      noisy: {
        title: "Noisy",
        holds: (test) => test.noise,
        titleFor: (sign) => sign,
        holdsFor: (test, sign) => test.noise?.includes(sign),
      },
      affected: { title: "Affected by the change", holds: (test) => test.affected },
      revealing: { title: "Revealing the change", holds: (test) => test.revealing },
      new: { title: "New", holds: (test) => test.isNew },
      cluster: { titleFor: (number) => `Cluster ${number}`, holdsFor: (test, number) => `${test.cluster}` === number },
    }),
  ),
);

/**
 * A filter with its tests. One that the page does not know gives all tests.
 * @param {string} show
 * @param {string} of
 * @returns {{ show: string, of: string, title: string, tests: Test[] }}
 */
export function filtered(show, of = "") {
  const { title, holds, titleFor, holdsFor } = FILTERS.get(show) ?? {};
  if (of && titleFor && holdsFor) {
    return { show, of, title: titleFor(of), tests: data.tests.filter((test) => holdsFor(test, of)) };
  }
  return title && holds ? { show, of: "", title, tests: data.tests.filter(holds) } : filtered("all");
}

/** The filters that some test passes. */
export function usefulFilters() {
  const offered = [...FILTERS].filter(([, filter]) => filter.holds);
  return offered.map(([show]) => filtered(show)).filter(({ tests }) => tests.length > 0);
}

/**
 * An accent can be typed as one character or as two, and both must match.
 * @param {string} text
 */
function fold(text) {
  return text.normalize("NFKC").toLowerCase();
}

/**
 * The tests whose names hold every word of the search.
 * @param {Test[]} tests
 * @param {string} search
 */
export function searched(tests, search) {
  const words = fold(search).split(/\s+/);
  return tests.filter((test) => {
    const name = fold(`${test.name} ${data.wholeNames[test.id] ?? ""}`);
    return words.every((word) => name.includes(word));
  });
}
