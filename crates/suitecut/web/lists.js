// Takes a list of tests out of the page, through the clipboard or as a file.

import { data, loadList } from "./data.js";
import { byId, element } from "./dom.js";

export function startLists() {
  if (data.lists.length === 0) return;
  const choice = byId("list", HTMLSelectElement);
  const status = byId("list-status", HTMLElement);

  choice.onchange = () => status.replaceChildren();
  byId("copy", HTMLButtonElement).onclick = async () => {
    const list = data.lists[choice.selectedIndex];
    try {
      await navigator.clipboard.writeText(await loadList(list));
      status.textContent = "Copied.";
    } catch {
      // A page that is served without HTTPS has no clipboard.
      status.textContent = "The browser does not allow copying here. Use Download.";
    }
  };
  byId("download", HTMLButtonElement).onclick = async () => {
    const list = data.lists[choice.selectedIndex];
    const href = URL.createObjectURL(new Blob([await loadList(list)], { type: "text/plain" }));
    element("a", { href, download: list.file }).click();
    status.textContent = `Downloading ${list.file}.`;
  };
}
