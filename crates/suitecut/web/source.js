// Shows points on the source: by file, with a few lines around each.

import { loadSource } from "./data.js";
import { element, fragment, note, paragraph, tag } from "./dom.js";
import { counted, number, series } from "./words.js";

/** @import { Evidence, Point } from "./data.js" */

/**
 * Whose point it is, where two tests are compared.
 * @typedef {{ point: Point, side: "A" | "B" | "" }} Mark
 */

/**
 * What to say under a line that has a marked branch.
 * @typedef {(file: number, line: number) => string | undefined} Remarks
 */

/** The page holds no source further than this from a point. */
const CONTEXT_LINES = 2;
const MARKS_AT_FIRST = 80;
/** The elements that each show a line, or a point without one. */
const ENTRIES = ".line, p.tags > .tag";
const KINDS = ["function", "line", "branch", "requirement", "mutant"];

/**
 * `1 function, 12 lines and 3 branches`.
 * @param {Point[]} points
 */
export function countPoints(points) {
  const kinds = Map.groupBy(points, ([kind]) => kind);
  return series(KINDS.filter((kind) => kinds.has(kind)).map((kind) => counted(kinds.get(kind)?.length ?? 0, kind)));
}

/**
 * @param {Point[]} points
 * @param {Mark["side"]} side
 * @returns {Mark[]}
 */
export function marked(points, side = "") {
  return points.map((point) => ({ point, side }));
}

/**
 * The first marks, and a button for more.
 * @param {Evidence} evidence
 * @param {Mark[]} marks
 * @param {Remarks} remarks
 * @returns {Promise<HTMLElement>}
 */
export async function sourceView(evidence, marks, remarks = () => undefined, limit = MARKS_AT_FIRST) {
  // Files are numbered in the order of their paths.
  const sorted = marks.toSorted(({ point: a }, { point: b }) => (a[1] ?? -1) - (b[1] ?? -1) || a[2] - b[2]);
  const files = Map.groupBy(sorted.slice(0, lineEnd(sorted, limit)), ({ point }) => point[1]);
  const views = [...files].map(([file, own]) =>
    file === null ? nameList(own) : fileView(evidence, file, own, remarks),
  );
  const view = element("div", { className: "points" }, await Promise.all(views));
  const hidden = marks.length - lineEnd(sorted, limit);
  const onclick = async () => {
    const longer = await sourceView(evidence, sorted, remarks, limit * 4);
    const firstNew = longer.querySelectorAll(ENTRIES)[view.querySelectorAll(ENTRIES).length] ?? longer;
    view.replaceWith(longer);
    // Reading goes on where it stopped, by eye and by keyboard.
    if (firstNew instanceof HTMLElement) Object.assign(firstNew, { tabIndex: -1 }).focus({ preventScroll: true });
  };
  if (hidden > 0) view.append(element("button", { onclick }, `Show more (${number(hidden)} left)`));
  return view;
}

/**
 * The first place from `limit` on that does not part the marks of one line.
 * @param {Mark[]} marks
 * @param {number} limit
 */
function lineEnd(marks, limit) {
  const [, file, line] = marks[limit - 1]?.point ?? [];
  const end = marks.findIndex(
    ({ point }, place) => place >= limit && (!line || point[1] !== file || point[2] !== line),
  );
  return end < 0 ? marks.length : end;
}

/** @param {Mark} mark */
function markTag({ point: [kind, , line, name], side }) {
  return tag(`${side && `${side}: `}${kind} ${name || line}`, `side-${side}`);
}

/** @param {Mark[]} marks */
function nameList(marks) {
  return element("p", { className: "tags" }, marks.map(markTag));
}

/**
 * @param {Evidence} evidence
 * @param {number} file
 * @param {Mark[]} marks
 * @param {Remarks} remarks
 */
async function fileView(evidence, file, marks, remarks) {
  const source = await loadSource(file);
  const caption = element("figcaption", { className: "name" }, evidence.files[file]);
  const view = element("figure", { className: "source" }, caption);
  const byLine = Map.groupBy(marks, ({ point }) => point[2]);
  const remarkAt = (/** @type {number} */ line) =>
    byLine.get(line)?.some(({ point }) => point[0] === "branch") && remarks(file, line);
  if (!source) {
    const ways = [...byLine.keys()].map((line) => {
      const remark = remarkAt(line);
      return remark && paragraph(`At line ${line}: ${remark}`);
    });
    view.append(
      element("p", { className: "tags" }, marks.map(placedTag)),
      fragment(ways),
      note("The page lacks this file's text."),
    );
    return view;
  }
  // Some formats do not say on which line a function starts.
  const unplaced = byLine.get(0);
  if (unplaced) view.append(nameList(unplaced));
  byLine.delete(0);
  let previous = 0;
  for (const centre of byLine.keys()) {
    const last = Math.max(centre, Math.min(centre + CONTEXT_LINES, source.length));
    for (let line = Math.max(previous + 1, centre - CONTEXT_LINES); line <= last; line++) {
      const row = sourceLine(line, source[line - 1] ?? "", byLine.get(line) ?? []);
      row.classList.toggle("after-gap", previous > 0 && line > previous + 1);
      const remark = remarkAt(line);
      if (remark) row.append(element("span", { className: "way" }, remark));
      view.append(row);
      previous = line;
    }
  }
  return view;
}

/** @param {Mark} mark */
function placedTag(mark) {
  const node = markTag(mark);
  const [kind, , line] = mark.point;
  if (kind !== "line" && line > 0) node.append(` at line ${line}`);
  return node;
}

/**
 * A line that is itself a mark is tinted. Functions and branches are named beside their line.
 * @param {number} line
 * @param {string} text
 * @param {Mark[]} marks
 */
function sourceLine(line, text, marks) {
  const whole = marks.find(({ point }) => point[0] === "line");
  return element(
    "div",
    { className: whole ? `line side-${whole.side}` : "line" },
    element("span", { className: "line-number" }, String(line)),
    element("b", {}, whole && (whole.side || "•")),
    element("code", {}, text),
    element("span", { className: "tags" }, marks.filter((mark) => mark !== whole).map(markTag)),
  );
}
