// Joins the process in which `node --test` runs one file of tests.
//
// Its runner has no plugins. Each test is an asynchronous resource, and the first one leads to their classes.
"use strict";

const { createHook } = require("node:async_hooks");
const { setImmediate } = require("node:timers");
const { fileFilter, readRequest } = require("./exchange.cjs");

/** @returns {any[]} the groups around a test or a group, outermost first, without the file's own */
function groupsAround(/** @type {any} */ member) {
  return member.parent?.parent ? [...groupsAround(member.parent), member.parent] : [];
}

const isGroup = (/** @type {any} */ member) => member.constructor.name === "Suite";
/** A subtest belongs to the test that starts it. */
const isListed = (/** @type {any} */ member) => Boolean(member.parent) && groupsAround(member).every(isGroup);

class Run {
  /** @type {any[]} the tests and groups that have no names yet */
  unnamed = [];
  /** @type {Map<object, object[]>} the tests within each group */
  within = new Map();
  /** @type {[any, () => void][]} the tests and groups that wait to start in the order of the request */
  waiting = [];
  hasTests = false;
  hasFailure = false;

  /** @param {import("./test-file.cjs").TestFile} file */
  constructor(file) {
    this.file = file;
  }

  /** Tests can be defined at any time, so this takes those so far. */
  choose() {
    const tests = this.unnamed.splice(0).filter((one) => one.constructor.name === "Test" && isListed(one));
    if (tests.length === 0) return;
    this.hasTests = true;
    const titles = (/** @type {any} */ test) => [...groupsAround(test), test].map(({ name }) => String(name));
    this.file.choose(tests.map((test) => [test, titles(test)]));
    for (const test of tests) {
      for (const group of groupsAround(test)) this.testsIn(group).push(test);
    }
  }

  /** @returns {object[]} */
  testsIn(/** @type {any} */ member) {
    if (!this.within.has(member)) this.within.set(member, isGroup(member) ? [] : [member]);
    return this.within.get(member) ?? [];
  }

  /** @param {any} member @param {() => void} start */
  startInOrder(member, start) {
    if (this.waiting.push([member, start]) > 1) return;
    setImmediate(() => {
      this.choose();
      const waiting = this.waiting.splice(0);
      this.file.order(waiting, ([one]) => this.testsIn(one));
      for (const [, proceed] of waiting) proceed();
    });
  }

  /** @param {any} test */
  begin(test) {
    this.choose();
    if (this.file.start(test)) return;
    test.skip();
    test.fn = () => {};
  }

  /** The next may start before this one has its result. @param {any} member a test or a group */
  stop(member) {
    // A hook that fails ends tests that never began.
    this.choose();
    this.file.stop(member);
    if (member.parent.hooks.after.length > 0) this.file.beginHooks(this.testsIn(member.parent));
  }

  /** @param {any} member a test or a group that has ended */
  end(member) {
    const outcome = member.skipped || member.isTodo ? "skipped" : member.passed ? "passed" : "failed";
    const errors = member.error ? [member.error.cause ?? member.error] : [];
    this.hasFailure ||= outcome === "failed";
    this.file.result(member, outcome, Number(member.endTime - (member.startTime ?? member.endTime)) / 1e6, errors);
  }

  /** A file without tests is one itself, which passes by its exit code. @param {number} code */
  exit(code) {
    const whole = {};
    if (!this.hasTests) this.file.choose([[whole, ["(file)"]]], true);
    this.file.result(whole, code === 0 ? "passed" : "failed", process.uptime() * 1000, []);
    if (this.hasTests && code !== 0 && !this.hasFailure) this.file.broken([`The process ended with code ${code}.`]);
    this.file.end();
  }
}

/** @param {any} owner @param {string} name @param {(member: any, proceed: () => any) => any} wrapper */
function around(owner, name, wrapper) {
  const plain = owner[name];
  owner[name] = function (/** @type {any[]} */ ...parts) {
    return wrapper(this, () => plain.apply(this, parts));
  };
}

/** @param {Run} run @param {any} tests the prototype of tests, from which those of groups and hooks derive */
function follow(run, tests) {
  const isTest = (/** @type {any} */ member) => member.constructor.name === "Test" && isListed(member);
  around(tests, "run", (member, proceed) => {
    if (isTest(member)) run.begin(member);
    return proceed();
  });
  around(tests, "postRun", (member, proceed) => {
    const isOurs = isTest(member) || (isGroup(member) && isListed(member));
    if (isOurs) run.stop(member);
    const result = proceed();
    if (isOurs) run.end(member);
    return result;
  });
  const { is_ordered } = readRequest();
  around(tests, "start", (member, proceed) => {
    if (!is_ordered || !isListed(member)) return proceed();
    return new Promise((resolve) => run.startInOrder(member, () => resolve(proceed())));
  });
}

/** @param {string} script */
function join(script) {
  if (!fileFilter()(script)) process.exit(0);
  const { TestFile } = require("./test-file.cjs");
  const run = new Run(new TestFile(script));
  process.on("exit", (code) => run.exit(Number(process.exitCode ?? code)));

  // Listening to every resource would slow each promise, so it ends with the first test.
  const hook = createHook({
    init(_, type, __, resource) {
      if (type !== "Test") return;
      hook.disable();
      const tests = Object.getPrototypeOf(resource);
      follow(run, tests);
      around(tests, "createSubtest", (_parent, proceed) => {
        const member = proceed();
        run.unnamed.push(member);
        return member;
      });
    },
  }).enable();
}

module.exports = { join };
