// Puts *probes*, which add to a counter, at the start of each function and branch of a script. No line moves.
"use strict";

/** The global function that gives a script its counters, and the script's own variable for them. */
const GIVER = "__suitecut";
const COUNTS = "__sc";
const CLOSING = "/*__sc*/";
const PROBE = /[({;]__sc\[\d+\]\+\+[,;]|__sc\.after\(\d+,|\/\*__sc\*\/[)}]/g;
/** Control gets past any other statement unless that throws or waits. */
const STRAIGHT = /^(Expression|Empty|Debugger)Statement$|Declaration$/;
const NAMED_BY_PLACE = /^(ArrowFunction|Function|Class)Expression$/;

/** @type {any} */
let acorn;

/** Node.js carries the parser for its own use. A build that lacks it has its scripts counted by V8. */
function parse(/** @type {string} */ code, /** @type {boolean} */ isBody) {
  if (!acorn) {
    const exports = {};
    const source = /** @type {any} */ (process).binding("natives")["internal/deps/acorn/acorn/dist/acorn"];
    new Function("exports", "module", source)(exports, {});
    acorn = exports;
  }
  return acorn.parse(code, { ecmaVersion: "latest", allowReturnOutsideFunction: isBody });
}

/** The statements of the one function that a runner has wrapped a module in. @returns {any[] | undefined} */
function wrappedStatements(/** @type {any} */ program) {
  const [only, ...others] = program.body.filter((/** @type {any} */ statement) => !statement.directive);
  const expression = others.length === 0 ? only?.expression : undefined;
  const wrapper = expression?.properties?.length === 1 ? expression.properties[0].value : expression;
  return wrapper?.params && !wrapper.id ? wrapper.body.body : undefined;
}

/** Whether a call can end, or return, before the first statement. */
function mayNotEnter(/** @type {any} */ { generator, params }) {
  const isInert = (/** @type {any} */ value) =>
    value.type === "Literal" || (value.properties ?? value.elements)?.length === 0;
  const isPlain = (/** @type {any} */ { type, left, right, argument }) =>
    type === "AssignmentPattern"
      ? left.type === "Identifier" && isInert(right)
      : (argument?.type ?? type) === "Identifier";
  return generator || !params.every(isPlain);
}

class Probes {
  /** @type {[number, string][]} each text with its offset */
  insertions = [];
  /** @type {[number, number][]} by counter, the code that it stands for */
  ranges = [];
  /** @type {number[]} by counter, that of its function */
  entries = [];
  /** The function that is being walked through, by its counter. */
  entry = 0;
  /** How many `await` and `yield` that function has had so far. */
  waits = 0;

  counter(/** @type {number} */ start, /** @type {number} */ end) {
    this.entries.push(this.entry);
    return this.ranges.push([start, end]) - 1;
  }

  probe(/** @type {number} */ start, /** @type {number} */ end) {
    return `${COUNTS}[${this.counter(start, end)}]++`;
  }

  /** @param {any[]} statements @param {number} offset where the probe goes if there are none @param {string} probe */
  body(statements, offset, probe) {
    const first = statements.find((statement) => !statement.directive);
    this.insertions.push([first?.start ?? statements.at(-1)?.end ?? offset, `;${probe};`]);
    this.statements(statements);
  }

  statements(/** @type {any[]} */ statements) {
    let mayLeave = false;
    for (const statement of statements) {
      if (mayLeave) this.insertions.push([statement.start, `;${this.probe(statement.start, statements.at(-1).end)};`]);
      const waits = this.waits;
      this.visit(statement);
      mayLeave = !STRAIGHT.test(statement.type) || this.waits > waits;
    }
  }

  /** A statement that may or may not run. @param {any} statement */
  branch(statement, start = statement.start) {
    const probe = this.probe(start, statement.end);
    if (statement.type === "BlockStatement") this.body(statement.body, statement.start + 1, probe);
    else this.around(statement, `{${probe};`, "}");
  }

  /** The same for an expression. @param {any} expression */
  arm(expression, start = expression.start) {
    this.around(expression, `(${this.probe(start, expression.end)},`, ")");
  }

  /** @param {any} node @param {string} opening @param {string} closing */
  around(node, opening, closing, walk = () => this.visit(node)) {
    this.insertions.push([node.start, opening]);
    walk();
    this.insertions.push([node.end, CLOSING + closing]);
  }

  /** A head that can keep a call from the body counts with the code around it. @param {any} node */
  function(node, start = node.start) {
    const { entry, waits } = this;
    this.entry = this.ranges.length;
    const probe = this.probe(mayNotEnter(node) ? node.body.start : start, node.end);
    for (const parameter of node.params) this.visit(parameter);
    if (node.expression) this.around(node.body, `(${probe},`, ")");
    else this.body(node.body.body, node.body.start + 1, probe);
    Object.assign(this, { entry, waits });
  }

  visit(/** @type {any} */ node) {
    switch (node?.type) {
      case "ArrowFunctionExpression":
      case "FunctionDeclaration":
      case "FunctionExpression":
        return this.function(node);
      case "MethodDefinition":
      case "Property":
        if (node.computed || !(node.method || node.kind !== "init")) return this.children(node);
        return this.function(node.value, node.start);
      case "PropertyDefinition":
        if (node.computed || node.static || !node.value || NAMED_BY_PLACE.test(node.value.type))
          return this.children(node);
        return this.field(node);
      case "BlockStatement":
      case "StaticBlock":
        return this.statements(node.body);
      case "IfStatement":
        this.visit(node.test);
        this.branch(node.consequent);
        return node.alternate && this.branch(node.alternate, node.consequent.end);
      case "DoWhileStatement":
      case "ForInStatement":
      case "ForOfStatement":
      case "ForStatement":
      case "WhileStatement":
        this.children(node, node.body);
        return this.branch(node.body);
      case "SwitchCase":
        this.visit(node.test);
        return this.body(node.consequent, node.end, this.probe(node.start, node.end));
      case "TryStatement":
        this.visit(node.block);
        this.visit(node.handler?.param);
        if (node.handler) this.branch(node.handler.body, node.handler.param?.name ? node.handler.start : undefined);
        return node.finalizer && this.branch(node.finalizer, (node.handler ?? node.block).end);
      case "ConditionalExpression":
        this.visit(node.test);
        this.arm(node.consequent);
        return this.arm(node.alternate);
      case "LogicalExpression":
        this.visit(node.left);
        return this.arm(node.right);
      case "AwaitExpression":
      case "YieldExpression":
        this.waits++;
        // This counter stands for no code. It shows that a call goes on in a later test.
        return this.around(node, `${COUNTS}.after(${this.counter(node.end, node.end)},`, ")", () =>
          this.children(node),
        );
      default:
        return node && this.children(node);
    }
  }

  /** Its value is worked out for each new object, like the result of a function. @param {any} node */
  field(node) {
    const outer = this.entry;
    this.entry = this.ranges.length;
    this.arm(node.value, node.start);
    this.entry = outer;
  }

  /** @param {any} node @param {any} [except] */
  children(node, except) {
    for (const key in node) {
      const value = node[key];
      if (Array.isArray(value)) for (const item of value) this.visit(item);
      else if (typeof value?.type === "string" && value !== except) this.visit(value);
    }
  }
}

/**
 * Nothing for a script that is no module's body, or that the parser does not take. Counter 0 counts its loads.
 * @param {string} code @param {boolean} isBody it is the body of a function @param {string} key asks for its counters
 */
function withProbes(code, isBody, key) {
  const probes = new Probes();
  try {
    const program = parse(code, isBody);
    const statements = isBody ? program.body : wrappedStatements(program);
    if (!statements?.length) return undefined;
    probes.body(statements, 0, `var ${COUNTS}=${GIVER}("${key}");${probes.probe(0, code.length)}`);
  } catch {
    return undefined;
  }
  // The sort is stable, so texts with one offset stay nested as they were made.
  probes.insertions.sort((a, b) => a[0] - b[0]);
  const pieces = probes.insertions.map(
    ([offset, text], index, all) => code.slice(all[index - 1]?.[0] ?? 0, offset) + text,
  );
  return {
    code: pieces.join("") + code.slice(probes.insertions.at(-1)?.[0]),
    ranges: probes.ranges,
    entries: probes.entries,
  };
}

/** The text of a function as it was written. @param {string} text */
function withoutProbes(text) {
  return text.includes(COUNTS) ? text.replace(PROBE, "") : text;
}

module.exports = { GIVER, withProbes, withoutProbes };
