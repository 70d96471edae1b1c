// Has V8 count the scripts of the project that get no probes, such as the ES modules that Node.js loads itself.
//
// V8 takes 8 to 30 ms to hand over its counters, so it is asked only once it has compiled such a script.
"use strict";

const inspector = require("node:inspector");
const { SIGN } = require("./probed.cjs");
const { addPoints, countsOf, noPoints, tokensOf } = require("./tokens.cjs");

class UnprobedScripts {
  /** @type {Map<string, {file: string, code: string, tokens?: import("./tokens.cjs").Token[]}>} by script id */
  scripts = new Map();
  /** @type {Map<string, import("./tokens.cjs").Token[]>} by file and text, since each test file loads its modules anew */
  tokens = new Map();
  /** @type {Map<string, {file: string, isModule?: boolean}>} those that were compiled since the last count */
  fresh = new Map();
  isCounting = false;
  session = new inspector.Session();

  /** @param {import("./recorder.cjs").Recorder} recorder */
  constructor(recorder) {
    this.recorder = recorder;
    this.session.connect();
    this.ask("Debugger.enable");
    this.ask("Debugger.setSkipAllPauses", { skip: true });
    this.session.on("Debugger.scriptParsed", ({ params }) => this.compiled(params));
  }

  /** The script has not run yet. @param {{scriptId: string, url: string, isModule?: boolean}} script */
  compiled({ scriptId, url, isModule }) {
    const file = this.recorder.projectFile(url);
    /** @type {string | undefined} */
    const code = file && this.ask("Debugger.getScriptSource", { scriptId }).scriptSource;
    if (!file || code === undefined) return;
    if (code.endsWith(SIGN)) return this.forgetTrial(file);
    if (!this.isCounting) {
      this.isCounting = true;
      this.ask("Profiler.enable");
      this.ask("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
    }
    this.scripts.set(scriptId, { file, code });
    this.fresh.set(scriptId, { file, isModule });
  }

  /** Before Node.js imports a file as CommonJS, it compiles it once just to see that it is. @param {string} file */
  forgetTrial(file) {
    for (const [id, script] of this.fresh) {
      if (script.file === file && !script.isModule && this.fresh.delete(id)) this.scripts.delete(id);
    }
  }

  /**
   * A session with the same thread answers at once.
   * @param {string} method
   * @param {object} [parameters]
   * @returns {any}
   */
  ask(method, parameters = {}) {
    let answer;
    let failure;
    this.session.post(method, parameters, (error, result) => {
      failure = error;
      answer = result;
    });
    if (failure) throw failure;
    return answer;
  }

  /** Adds what has run since the last call. @param {import("./recorder.cjs").Taken} taken */
  count(taken) {
    /** @type {inspector.Profiler.ScriptCoverage[]} */
    const covered = this.scripts.size > 0 ? this.ask("Profiler.takePreciseCoverage").result : [];
    for (const { file } of this.fresh.values()) taken.loaded.push(file);
    this.fresh.clear();
    for (const { scriptId, functions } of covered) {
      const script = this.scripts.get(scriptId);
      if (!script) continue;
      // V8 takes a script that it has compiled for one file of tests for the next as well.
      if (functions.some(isTopLevelThatRan)) taken.loaded.push(script.file);
      script.tokens ??= this.read(script.file, script.code);
      taken.resumed ||= functions.some(isResumed);
      // V8 leaves out only functions that did not run and lie in one that did not either.
      const counts = countsOf(
        script.tokens,
        functions.flatMap(({ ranges }) => ranges),
      );
      const points = addPoints(taken.ran[script.file] ?? noPoints(), script.tokens, counts);
      if (points.lines.length > 0) taken.ran[script.file] = points;
    }
  }

  /** @param {string} file @param {string} code */
  read(file, code) {
    let tokens = this.tokens.get(`${file}\n${code}`);
    if (!tokens) {
      tokens = tokensOf(code, file);
      this.tokens.set(`${file}\n${code}`, tokens);
      this.recorder.meet(file, code, addPoints(noPoints(), tokens));
    }
    return tokens;
  }
}

function isTopLevelThatRan(/** @type {inspector.Profiler.FunctionCoverage} */ { functionName, ranges: [whole] }) {
  return functionName === "" && whole.startOffset === 0 && whole.count > 0;
}

/** Whether a part of a function ran without a call, as after an `await`. */
function isResumed(/** @type {inspector.Profiler.FunctionCoverage} */ { ranges: [whole, ...parts] }) {
  return whole.count === 0 && parts.some((part) => part.count > 0);
}

module.exports = { UnprobedScripts };
