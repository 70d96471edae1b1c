// Which way each of two tests went at a branch.
//
// Most formats only number a branch's outcomes, and the numbers do not say which is "true". The next line that each
// test ran does.

/** @import { Point } from "./data.js" */

/**
 * What one test ran at a line, and after it.
 * @param {Point[]} points The test's points in the line's file.
 * @param {number} line
 */
function pathAt(points, line) {
  const firstAfter = (/** @type {string} */ wanted) =>
    points.reduce((first, [kind, , at]) => (kind === wanted && at > line ? Math.min(first, at) : first), Infinity);
  const next = firstAfter("line");
  return {
    outcomes: points.filter(([kind, , at]) => kind === "branch" && at === line).map(([, , , name]) => name),
    next: next < firstAfter("function") ? `on to line ${next}` : "no further down the function",
  };
}

/**
 * A function that says how two tests part at a line. It gives nothing unless both branch there, and differently.
 * @param {Point[][]} pair All that each of the two runs.
 * @returns {(file: number, line: number) => string | undefined}
 */
export function branchTeller(pair) {
  const byFile = pair.map((points) => Map.groupBy(points, ([, file]) => file));
  const hasLines = pair.every((points) => points.some(([kind]) => kind === "line"));
  return (file, line) => {
    const [a, b] = byFile.map((files) => pathAt(files.get(file) ?? [], line));
    const onlyA = a.outcomes.some((outcome) => !b.outcomes.includes(outcome));
    const onlyB = b.outcomes.some((outcome) => !a.outcomes.includes(outcome));
    if (!hasLines || a.outcomes.length === 0 || b.outcomes.length === 0 || !(onlyA || onlyB)) return undefined;
    if (a.next !== b.next)
      return `A ${onlyB ? "" : "sometimes "}goes ${a.next}. B ${onlyA ? "" : "sometimes "}goes ${b.next}.`;
    if (onlyA && onlyB) return `Both go ${a.next}, by different ways through this line.`;
    return `Both go ${a.next}. Only ${onlyA ? "A" : "B"} also takes another way here.`;
  };
}
