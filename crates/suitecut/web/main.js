// Starts the parts of the page that need a script. The findings are plain HTML and read without one.
//
// The page holds all these modules as one, less their imports: keep each import on one line, and top-level names
// distinct.

import { startCurve } from "./curve.js";
import { byId } from "./dom.js";
import { startHeatMap } from "./heat.js";
import { startLists } from "./lists.js";
import { startSheet } from "./sheet.js";
import { TestTable } from "./table.js";

function startThemeSwitch() {
  const button = byId("theme", HTMLButtonElement);
  const system = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement.style;
  const isDark = () => (root.colorScheme ? root.colorScheme === "dark" : system.matches);
  const label = () => {
    button.textContent = isDark() ? "Light" : "Dark";
    button.ariaLabel = `${button.textContent} theme`;
  };
  button.onclick = () => {
    root.colorScheme = isDark() ? "light" : "dark";
    label();
  };
  system.onchange = label;
  label();
}

function startSearchKey() {
  document.onkeydown = (event) => {
    if (event.key === "/" && !(event.target instanceof HTMLInputElement)) {
      event.preventDefault();
      byId("search", HTMLInputElement).focus();
    }
  };
}

document.body.classList.add("scripted");
startThemeSwitch();
startSearchKey();
startLists();
startCurve();
startHeatMap();
new TestTable().start();
startSheet();
