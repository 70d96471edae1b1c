// Two tests side by side: where their points and their calls differ.

import { branchTeller } from "./branches.js";
import { callsView } from "./calls.js";
import { columnsOf, pointsOf } from "./data.js";
import { element, fragment, heading, note, paragraph, tag } from "./dom.js";
import { fateTag, leftOut, testLink } from "./links.js";
import { countPoints, marked, sourceView } from "./source.js";
import { duration } from "./words.js";

/** @import { Column, Evidence, Test } from "./data.js" */

/**
 * The columns that only the first has, and those that only the second has.
 * @param {Column[]} ours
 * @param {Column[]} theirs
 */
function differences(ours, theirs) {
  const inOurs = new Set(ours);
  const inTheirs = new Set(theirs);
  return [ours.filter((column) => !inTheirs.has(column)), theirs.filter((column) => !inOurs.has(column))];
}

/**
 * @param {Evidence} evidence
 * @param {Test[]} pair
 */
export async function pairView(evidence, pair) {
  const [ours, theirs] = pair.map((test) => columnsOf(evidence, test));
  const sides = element("ul", { className: "sides" }, side(pair[0], "A"), side(pair[1], "B"));
  const unjudged = pair.find((test) => test.fate === "unjudged");
  if (unjudged) {
    return fragment(
      sides,
      note(testLink(unjudged), ` was not judged (${unjudged.reason}), so there is nothing to rely on.`),
    );
  }
  const calls = await callsView(evidence, pair, [ours ?? [], theirs ?? []]);
  if (!ours || !theirs) return fragment(sides, leftOut("what one of these tests runs"), calls);

  const [onlyA, onlyB] = differences(ours, theirs).map(pointsOf);
  if (onlyA.length + onlyB.length === 0) {
    const caution = "They may still feed in other values or check other results: coverage cannot see that.";
    return fragment(
      sides,
      heading("No point differs"),
      paragraph(`Both run the same ${countPoints(pointsOf(ours))}.`),
      note(caution),
      calls,
    );
  }
  return fragment(
    sides,
    heading("What only one of them runs"),
    paragraph(
      onlyA.length > 0 ? `Only A runs ${countPoints(onlyA)}. ` : "B runs all that A runs. ",
      onlyB.length > 0 ? `Only B runs ${countPoints(onlyB)}.` : "A runs all that B runs.",
    ),
    await sourceView(
      evidence,
      [...marked(onlyA, "A"), ...marked(onlyB, "B")],
      branchTeller([ours, theirs].map(pointsOf)),
    ),
    calls,
  );
}

/**
 * @param {Test} test
 * @param {string} label
 */
function side(test, label) {
  const time = test.seconds !== undefined && element("span", { className: "remark" }, duration(test.seconds));
  return element("li", {}, tag(label, `side-${label}`), testLink(test), fateTag(test), time);
}
