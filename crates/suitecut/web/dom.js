// Builds elements. Strings only ever become text nodes, so no name or source line can become markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Child | Child[])} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(fragment(...children));
  return node;
}

/**
 * Children that are `false` or missing are left out.
 * @param {...(Child | Child[])} children
 */
export function fragment(...children) {
  const nodes = document.createDocumentFragment();
  for (const child of children.flat()) {
    if (child) nodes.append(child);
  }
  return nodes;
}

/**
 * An element that the page's template always has.
 * @template {Element} Type
 * @param {string} id
 * @param {new () => Type} type
 */
export function byId(id, type) {
  const node = document.getElementById(id);
  if (!(node instanceof type)) throw new Error(`the page has no #${id}`);
  return node;
}

/** @param {...(Child | Child[])} children */
export function paragraph(...children) {
  return element("p", {}, ...children);
}

/** @param {...(Child | Child[])} children */
export function note(...children) {
  return element("p", { className: "note" }, ...children);
}

/** @param {string} text */
export function heading(text) {
  return element("h3", {}, text);
}

/**
 * @param {string} text
 * @param {string} style
 */
export function tag(text, style) {
  return element("span", { className: `tag ${style}` }, text);
}

/**
 * @param {string[]} titles A title that starts with `>` marks a column of numbers.
 * @param {Child[][]} rows
 */
export function grid(titles, rows) {
  const styles = titles.map((title) => ({ className: title.startsWith(">") ? "number" : "" }));
  const head = titles.map((title, place) => element("th", styles[place], title.replace(/^>/, "")));
  const body = rows.map((row) => element("tr", {}, ...row.map((cell, place) => element("td", styles[place], cell))));
  return element("table", {}, element("thead", {}, element("tr", {}, head)), element("tbody", {}, body));
}
