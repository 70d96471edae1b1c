// One test: its verdict, what replaces it, what only it covers, and the tests most like it.

import { columnsOf, data, pointsOf, testsById } from "./data.js";
import { element, fragment, grid, heading, note, paragraph } from "./dom.js";
import { compareLink, fateTag, leftOut, testLink } from "./links.js";
import { countPoints, marked, sourceView } from "./source.js";
import { counted, duration, number } from "./words.js";

/** @import { Column, Evidence, NamedTest, Profile, Test } from "./data.js" */

const NEAREST_SHOWN = 5;
const REPLACEMENTS_IN_VIEW = 10;

/**
 * @param {Evidence} evidence
 * @param {Test} test
 */
export async function testView(evidence, test) {
  const facts = [
    test.outcome !== "unknown" && test.outcome,
    test.seconds !== undefined && duration(test.seconds),
    test.points !== undefined && counted(test.points, "point"),
    test.cluster && `cluster ${test.cluster}`,
    test.affected && "affected by the change",
    test.revealing && "its output or exit status changed",
  ];
  const top = [
    paragraph(fateTag(test), element("span", { className: "remark" }, facts.filter(Boolean).join(" · "))),
    test.noise && element("p", { className: "callout" }, `This test is noisy. ${test.noise.join(". ")}.`),
  ];
  if (test.fate === "unjudged") {
    return fragment(top, paragraph(`Not judged: ${test.reason}. It stays, and it stands in for no other test.`));
  }
  const profile = evidence.profiles[test.id];
  const columns = columnsOf(evidence, test);
  if (!profile || !columns) return fragment(top, relations(test), leftOut("what this test runs"));
  return fragment(
    top,
    relations(test),
    test.fate !== "kept" && replacements(test, profile),
    await ownPoints(evidence, test, columns),
    nearest(evidence, test, columns),
  );
}

/** @param {Test} test */
function relations(test) {
  const { duplicateOf, subsumedBy } = test;
  const warning =
    "It prints something other than that test does, so it may check something else. Look before you drop it.";
  return [
    duplicateOf && paragraph("It runs exactly what ", testLink(duplicateOf), " runs. ", compareLink(test, duplicateOf)),
    test.otherOutput && element("p", { className: "callout" }, warning),
    subsumedBy && paragraph("It runs nothing beyond ", testLink(subsumedBy), ". ", compareLink(test, subsumedBy)),
    test.reason && note(`Left out of the search for duplicates: ${test.reason}.`),
  ];
}

/**
 * @param {Test} test
 * @param {Profile} profile
 */
function replacements(test, { replacements: ids }) {
  if (ids.length === 0) return null;
  const listed = ids.flatMap((id) => testsById.get(id) ?? []);
  const row = (/** @type {NamedTest} */ other) => [testLink(other), compareLink(test, other)];
  const table = (/** @type {Test[]} */ tests) => grid(["Kept test", ">Differences"], tests.map(row));
  const folded = listed.slice(REPLACEMENTS_IN_VIEW);
  return fragment(
    heading(`What replaces it: ${counted(ids.length, "kept test")}`),
    table(listed.slice(0, REPLACEMENTS_IN_VIEW)),
    folded.length > 0 &&
      element("details", {}, element("summary", {}, counted(folded.length, "more test")), table(folded)),
    listed.length < ids.length && leftOut(`${number(ids.length - listed.length)} of them`),
  );
}

/**
 * @param {Evidence} evidence
 * @param {Test} test
 * @param {Column[]} columns
 */
async function ownPoints(evidence, test, columns) {
  const section = async (/** @type {string} */ title, /** @type {Column[]} */ own) => {
    const points = pointsOf(own);
    return (
      points.length > 0 &&
      fragment(heading(`${title}: ${countPoints(points)}`), await sourceView(evidence, marked(points)))
    );
  };
  const shared = columns.filter((column) => column.tests > 1);
  const unique = await section(
    "What only it covers",
    columns.filter((column) => column.tests === 1),
  );
  return fragment(
    unique || fragment(heading("What only it covers: nothing"), paragraph("Another test runs each of its points too.")),
    test.fate === "kept"
      ? await section(
          `What ${unique ? "else " : ""}no other kept test covers`,
          shared.filter((column) => column.kept === 1),
        )
      : await section(
          `What ${unique ? "else " : ""}is lost without it`,
          shared.filter((column) => column.kept === 0),
        ),
  );
}

/**
 * The tests that differ from this one in the fewest points, one for each profile.
 * @param {Evidence} evidence
 * @param {Test} test
 * @param {Column[]} columns
 */
function nearest(evidence, test, columns) {
  const weigh = (/** @type {Column[]} */ some) => some.reduce((sum, column) => sum + column.points.length, 0);
  const others = data.tests.filter((other) => other !== test && evidence.profiles[other.id]);
  const profiles = Map.groupBy(others, (other) => evidence.profiles[other.id]?.row);
  const own = new Set(columns);
  const weight = weigh(columns);
  const measured = [...profiles.values()].map(([other]) => {
    const shared = weigh(columnsOf(evidence, other)?.filter((column) => own.has(column)) ?? []);
    return { other, apart: weight + (other.points ?? 0) - 2 * shared };
  });
  measured.sort((a, b) => a.apart - b.apart || a.other.id - b.other.id);
  const rows = measured.slice(0, NEAREST_SHOWN).map(({ other, apart }) => {
    return [testLink(other), fateTag(other), number(apart), compareLink(test, other)];
  });
  return (
    rows.length > 0 &&
    fragment(
      heading("The most similar tests in this page"),
      grid(["Test", "Verdict", ">Points apart", ">Differences"], rows),
    )
  );
}
