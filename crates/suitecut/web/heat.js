// A cursor on the heat map, for the pointer and for the arrow keys.

import { data } from "./data.js";
import { byId } from "./dom.js";
import { address } from "./links.js";

/** @type {Record<string, [across: number, down: number] | undefined>} */
const HEAT_STEPS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
  PageUp: [-20, 0],
  PageDown: [20, 0],
  Home: [-Infinity, 0],
  End: [Infinity, 0],
};

export function startHeatMap() {
  const { tests, rows, unit } = data.heatMap;
  if (tests.length === 0) return;
  const map = byId("heat-map", HTMLElement);
  let column = 0;
  let row = 0;

  const moveTo = (/** @type {number} */ x, /** @type {number} */ y) => {
    column = Math.min(Math.max(Math.floor(x), 0), tests.length - 1);
    row = Math.min(Math.max(Math.floor(y), 0), rows.length - 1);
    map.style.setProperty("--column", String(column));
    map.style.setProperty("--row", String(row));
    const { name, cluster, shares } = tests[column];
    byId("heat-reading", HTMLElement).textContent =
      `${name} (${cluster}) runs ${shares[row]} % of the covered ${unit} in ${rows[row]}`;
  };
  const point = (/** @type {MouseEvent} */ event) => {
    const { left, top, width, height } = map.getBoundingClientRect();
    moveTo(((event.clientX - left) / width) * tests.length, ((event.clientY - top) / height) * rows.length);
  };

  map.onfocus = () => moveTo(column, row);
  map.onpointermove = point;
  map.onclick = (event) => {
    point(event);
    location.assign(address(tests[column]));
  };
  map.onkeydown = (event) => {
    const step = HEAT_STEPS[event.key];
    if (step) moveTo(column + step[0], row + step[1]);
    else if (event.key === "Enter") location.assign(address(tests[column]));
    else return;
    event.preventDefault();
  };
}
