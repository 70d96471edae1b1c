// A cursor on the coverage curve, for the pointer and for the arrow keys.

import { data } from "./data.js";
import { byId } from "./dom.js";

/** @type {Record<string, number | undefined>} */
const CURVE_STEPS = {
  ArrowLeft: -1,
  ArrowDown: -1,
  ArrowRight: 1,
  ArrowUp: 1,
  PageDown: -10,
  PageUp: 10,
  Home: -Infinity,
  End: Infinity,
};

export function startCurve() {
  const readings = data.curve;
  if (readings.length === 0) return;
  const curve = Object.assign(byId("curve", HTMLElement), {
    tabIndex: 0,
    role: "slider",
    ariaLabel: "Place on the coverage curve",
    ariaValueMax: String(readings.length - 1),
    ariaValueNow: "0",
  });

  const moveTo = (/** @type {number} */ wanted) => {
    const step = Math.min(Math.max(wanted, 0), readings.length - 1);
    const { x, y, text } = readings[step];
    curve.style.setProperty("--x", `${x}%`);
    curve.style.setProperty("--y", `${y}%`);
    curve.ariaValueNow = String(step);
    curve.ariaValueText = byId("curve-reading", HTMLElement).textContent = text;
  };

  curve.onfocus = () => moveTo(Number(curve.ariaValueNow));
  curve.onpointerdown = curve.onpointermove = (event) => {
    const { left, width } = curve.getBoundingClientRect();
    const distances = readings.map(({ x }) => Math.abs(left + (x * width) / 100 - event.clientX));
    moveTo(distances.indexOf(Math.min(...distances)));
  };
  curve.onkeydown = (event) => {
    const step = CURVE_STEPS[event.key];
    if (!step) return;
    moveTo(Number(curve.ariaValueNow) + step);
    event.preventDefault();
  };
}
