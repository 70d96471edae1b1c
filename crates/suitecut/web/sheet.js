// The sheet that shows a test or a pair. It follows the address, so Back works and a view can be linked to.

import { loadEvidence, testsById } from "./data.js";
import { byId } from "./dom.js";
import { addressed, leftOut } from "./links.js";
import { pairView } from "./pair.js";
import { testView } from "./test.js";

export function startSheet() {
  const sheet = byId("sheet", HTMLDialogElement);
  // The backdrop counts as the dialog itself, which its content otherwise fills.
  sheet.onmousedown = (event) => {
    if (event.target === sheet) sheet.close();
  };
  sheet.onclose = () => {
    if (!sheet.open && addressed().length > 0) history.pushState(null, "", "#");
  };
  window.onhashchange = () => follow(sheet);
  follow(sheet);
}

/** @param {HTMLDialogElement} sheet */
async function follow(sheet) {
  const ids = addressed();
  const asked = location.hash;
  if (ids.length === 0) {
    sheet.close();
    return;
  }
  const [title, view] = await viewOf(ids);
  if (location.hash !== asked) return;
  byId("sheet-title", HTMLElement).textContent = title;
  const body = byId("sheet-body", HTMLElement);
  body.replaceChildren(view);
  if (!sheet.open) sheet.showModal();
  body.scrollTop = 0;
  body.focus();
}

/**
 * @param {number[]} ids
 * @returns {Promise<[title: string, view: Node]>}
 */
async function viewOf(ids) {
  const tests = ids.flatMap((id) => testsById.get(id) ?? []);
  if (tests.length < ids.length) return ["Not listed", leftOut(ids.length > 1 ? "one of these tests" : "this test")];
  const evidence = await loadEvidence();
  if (tests.length > 1) return ["Two tests compared", await pairView(evidence, tests)];
  return [tests[0].name, await testView(evidence, tests[0])];
}
