// Switches mutants in JavaScript; switch/board.rs describes the board. Each mutated module has its own copy of this.
// Node.js cannot map a file into memory, so the board is read once and written only when there is news.

const [ACTIVE, RECORDING, STEPS, MOST_STEPS, ATTACHED, RAN_AWAY] = [0, 1, 2, 3, 5, 6];
const HEADER_BYTES = 64;
const COMPARING = 2;
const STEPS_AT_A_TIME = 1024;

// Taken now, since a test may mock them.
const { closeSync, openSync, readSync, writeSync } = process.getBuiltinModule("node:fs");
const board = process.env.SUITECUT_BOARD || "@BOARD@";

/** @param {any} transfer `readSync` or `writeSync` @param {ArrayBufferView} bytes @param {number} place */
function use(transfer, bytes, place) {
  const file = openSync(board, "r+");
  transfer(file, bytes, 0, bytes.byteLength, place);
  closeSync(file);
}

function get(/** @type {number} */ place) {
  const number = new BigUint64Array(1);
  use(readSync, number, 8 * place);
  return Number(number[0]);
}

function put(/** @type {number} */ place, /** @type {number} */ value) {
  use(writeSync, BigUint64Array.of(BigInt(value)), 8 * place);
}

const marks = new Set();

function mark(/** @type {number} */ place) {
  if (marks.has(place)) return;
  marks.add(place);
  use(writeSync, Uint8Array.of(1), HEADER_BYTES + place);
}

const [active, recording, mostSteps] = [ACTIVE, RECORDING, MOST_STEPS].map(get);
let stepsLeft = STEPS_AT_A_TIME;
let ranAway = false;

/** Ending the process would cost a new start of the tool. The board tells of the error even if the test catches it. */
function countSteps() {
  if (!ranAway) {
    const steps = get(STEPS) + STEPS_AT_A_TIME;
    put(STEPS, steps);
    ranAway = steps > mostSteps;
    if (ranAway) put(RAN_AWAY, 1);
  }
  if (ranAway) throw new Error("the mutant does not come to an end");
  stepsLeft = STEPS_AT_A_TIME;
}

exports.on = (/** @type {number} */ mutant) => {
  if (--stepsLeft <= 0) countSteps();
  if (recording) mark(2 * mutant);
  return mutant === active;
};

exports.compares = recording === COMPARING;

exports.note = (/** @type {number} */ mutant, /** @type {() => unknown} */ differs) => {
  try {
    if (!marks.has(2 * mutant + 1) && differs()) mark(2 * mutant + 1);
  } catch {
    mark(2 * mutant + 1);
  }
  return false;
};

exports.same = (/** @type {unknown} */ value) => value;

put(ATTACHED, 1);
