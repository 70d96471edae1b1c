// Where the call sequences of two tests part.

import { loadCalls, pointsOf } from "./data.js";
import { element, fragment, grid, heading, note, paragraph } from "./dom.js";
import { leftOut } from "./links.js";
import { marked, sourceView } from "./source.js";
import { counted, number } from "./words.js";

/** @import { CallSequence, Column, Evidence, Test } from "./data.js" */

const CALLS_BEFORE = 3;
const CALLS_AFTER = 5;

/**
 * Nothing where neither test has a call sequence.
 * @param {Evidence} evidence
 * @param {Test[]} pair
 * @param {Column[][]} columns What each of the two runs.
 */
export async function callsView(evidence, [a, b], columns) {
  if (a.calls === undefined && b.calls === undefined) return null;
  const title = heading("Call sequences");
  if (a.calls === undefined || b.calls === undefined) return fragment(title, note("Only one of the two has one."));
  if (a.calls === b.calls) return fragment(title, paragraph("Both make the same calls in the same order."));
  const [ours, theirs] = await Promise.all([loadCalls(a.calls), loadCalls(b.calls)]);
  if (!ours || !theirs) return fragment(title, paragraph("They differ."), leftOut("these sequences"));

  const { strand, names, shared } = parting(ours, theirs);
  const where = strand > 0 ? ` of thread or process ${strand + 1}` : "";
  if (names.every((calls) => calls.length === shared)) {
    return fragment(title, paragraph(`They part after call ${number(shared)}${where}, the last that is kept by name.`));
  }
  const lengths = [ours, theirs].map((sequence) => sequence.strands[strand]?.length ?? 0);
  const functions = columns.map((own, side) =>
    pointsOf(own).filter(
      ([kind, file, , name]) => kind === "function" && file !== null && name === names[side][shared],
    ),
  );
  return fragment(
    title,
    paragraph(
      `They part at call ${number(shared + 1)}${where}. `,
      `A makes ${counted(lengths[0], "call")} and B ${number(lengths[1])}.`,
    ),
    callTable(names, lengths, shared),
    await sourceView(evidence, [...marked(functions[0], "A"), ...marked(functions[1], "B")]),
  );
}

/**
 * The first thread or process that differs, its calls on each side, and how many of them are the same.
 * @param {CallSequence} ours
 * @param {CallSequence} theirs
 */
function parting(ours, theirs) {
  const identity = (/** @type {CallSequence} */ side) => side.strands.map((it) => `${it.length} ${it.digest}`);
  const strand = sharedStart(identity(ours), identity(theirs));
  const names = [ours, theirs].map((side) => (side.strands[strand]?.head ?? []).map((place) => side.symbols[place]));
  return { strand, names, shared: sharedStart(names[0], names[1]) };
}

/**
 * @param {string[]} ours
 * @param {string[]} theirs
 */
function sharedStart(ours, theirs) {
  const place = ours.findIndex((item, index) => item !== theirs[index]);
  return place < 0 ? ours.length : place;
}

/**
 * @param {string[][]} names
 * @param {number[]} lengths
 * @param {number} shared
 */
function callTable(names, lengths, shared) {
  const rows = [];
  const end = Math.min(shared + CALLS_AFTER, Math.max(names[0].length, names[1].length));
  for (let call = Math.max(0, shared - CALLS_BEFORE); call < end; call++) {
    const cells = ["A", "B"].map((label, side) => {
      const text = names[side][call] ?? (call === lengths[side] ? "(the end)" : "");
      return element("span", { className: call === shared ? `name tag side-${label}` : "name" }, text);
    });
    rows.push([number(call + 1), ...cells]);
  }
  return Object.assign(grid([">Call", "A", "B"], rows), { className: "calls" });
}
