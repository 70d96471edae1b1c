// The data that `suitecut report` embeds. The Rust structs of the same names say what each field means.

import { byId } from "./dom.js";

/**
 * @typedef {{ id: number, name: string, key?: string }} NamedTest
 * @typedef {NamedTest & {
 *   fate: "kept" | "duplicate" | "covered" | "dropped" | "unjudged",
 *   outcome: string,
 *   seconds?: number,
 *   points?: number,
 *   unique?: number,
 *   cluster?: number,
 *   reason?: string,
 *   duplicateOf?: NamedTest,
 *   otherOutput?: boolean,
 *   subsumedBy?: NamedTest,
 *   affected?: boolean,
 *   revealing?: boolean,
 *   isNew?: boolean,
 *   noise?: string[],
 *   calls?: number,
 * }} Test
 * @typedef {[kind: string, file: number | null, line: number, name: string]} Point
 * @typedef {{ tests: number, kept: number, points: Point[] }} Column
 * @typedef {{ row: number, replacements: number[] }} Profile
 * @typedef {{
 *   files: string[], columns: Column[], rows: number[][], profiles: Record<number, Profile | undefined>
 * }} Evidence
 * @typedef {{ symbols: string[], strands: { length: number, digest: number[], head: number[] }[] }} CallSequence
 * @typedef {{ tests: (NamedTest & { cluster: string, shares: number[] })[], rows: string[], unit: string }} HeatMap
 * @typedef {Record<number, string | undefined>} PackedParts
 * @typedef {{ title: string, file: string, packed: string }} List
 * @typedef {{ x: number, y: number, text: string }} Reading
 * @typedef {{
 *   tests: Test[],
 *   wholeNames: Record<number, string | undefined>,
 *   lists: List[],
 *   curve: Reading[],
 *   heatMap: HeatMap,
 *   evidence: string,
 *   sources: PackedParts,
 *   calls: PackedParts,
 * }} Data
 */

/** @type {Data} */
export const data = JSON.parse(byId("data", HTMLScriptElement).text);

export const testsById = new Map(data.tests.map((test) => [test.id, test]));
export const testsByKey = new Map(data.tests.map((test) => [keyOf(test), test]));

/**
 * What an address calls a test.
 * @param {NamedTest} test
 */
export function keyOf(test) {
  return test.key ?? test.name;
}

/** @type {Map<string, Promise<any>>} */
const unpacked = new Map();

/**
 * Reads gzipped JSON in Base64. The large parts wait in that form until a test is opened.
 * @param {string} packed
 */
function unpack(packed) {
  if (!unpacked.has(packed)) {
    const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
    unpacked.set(packed, new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json());
  }
  return /** @type {Promise<any>} */ (unpacked.get(packed));
}

/** @returns {Promise<Evidence>} */
export function loadEvidence() {
  return unpack(data.evidence);
}

/**
 * @param {List} list
 * @returns {Promise<string>}
 */
export function loadList(list) {
  return unpack(list.packed);
}

/**
 * @param {number} file
 * @returns {Promise<string[] | undefined>}
 */
export async function loadSource(file) {
  const packed = data.sources[file];
  return packed && unpack(packed);
}

/**
 * @param {number} sequence
 * @returns {Promise<CallSequence | undefined>}
 */
export async function loadCalls(sequence) {
  const packed = data.calls[sequence];
  return packed && unpack(packed);
}

/**
 * The columns that a test runs, or nothing if the page lacks its profile. A row holds the gaps between their places.
 * @param {Evidence} evidence
 * @param {NamedTest} test
 */
export function columnsOf(evidence, test) {
  const profile = evidence.profiles[test.id];
  let place = 0;
  return profile && evidence.rows[profile.row].map((gap) => evidence.columns[(place += gap)]);
}

/** @param {Column[]} columns */
export function pointsOf(columns) {
  return columns.flatMap((column) => column.points);
}
