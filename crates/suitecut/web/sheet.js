// The sheet that shows a test or a pair. It follows the address, so Back works and a view can be linked to.

import { loadEvidence, testsByKey } from "./data.js";
import { byId, element, fragment, note, paragraph } from "./dom.js";
import { addressed } from "./links.js";
import { pairView } from "./pair.js";
import { testView } from "./test.js";

export function startSheet() {
  const sheet = byId("sheet", HTMLDialogElement);
  // The backdrop counts as the dialog itself, which its content otherwise fills.
  sheet.onmousedown = (event) => {
    if (event.target === sheet) sheet.close();
  };
  // The address to which closing the sheet returns.
  let behind = "#";
  sheet.onclose = () => {
    if (!sheet.open && addressed().length > 0) history.pushState(null, "", behind);
  };
  window.addEventListener("hashchange", ({ oldURL }) => {
    const { hash } = new URL(oldURL);
    if (addressed(hash).length === 0) behind = hash || "#";
    follow(sheet);
  });
  follow(sheet);
}

/** @param {HTMLDialogElement} sheet */
async function follow(sheet) {
  const keys = addressed();
  const asked = location.hash;
  if (keys.length === 0) {
    sheet.close();
    return;
  }
  const [title, view] = await viewOf(keys);
  if (location.hash !== asked) return;
  byId("sheet-title", HTMLElement).textContent = title;
  const body = byId("sheet-body", HTMLElement);
  body.replaceChildren(view);
  if (!sheet.open) sheet.showModal();
  body.scrollTop = 0;
  body.focus();
}

/**
 * @param {string[]} keys
 * @returns {Promise<[title: string, view: Node]>}
 */
async function viewOf(keys) {
  const missing = keys.find((key) => !testsByKey.has(key));
  if (missing !== undefined) return ["Not in this page", missingView(missing)];
  const tests = keys.flatMap((key) => testsByKey.get(key) ?? []);
  const evidence = await loadEvidence();
  if (tests.length > 1) return ["Two tests compared", await pairView(evidence, tests)];
  return [tests[0].name, await testView(evidence, tests[0])];
}

/** @param {string} key */
function missingView(key) {
  return fragment(
    paragraph("This page lists no test ", element("code", {}, key), "."),
    note(
      "It was renamed or removed, or the suite is too large to list in full. ",
      element("code", {}, "suitecut why TEST"),
      " explains any test.",
    ),
  );
}
