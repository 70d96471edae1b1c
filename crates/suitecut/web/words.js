// Numbers and times, worded as in the rest of the page.

/** @param {number} count */
export function number(count) {
  return count.toLocaleString("en-US");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  if (count === 1) return `1 ${noun}`;
  return `${number(count)} ${noun}${noun.endsWith("ch") ? "es" : "s"}`;
}

/** @param {number | undefined} seconds */
export function duration(seconds) {
  if (seconds === undefined) return "–";
  if (seconds < 1) return `${(seconds * 1000).toFixed(seconds < 0.01 ? 1 : 0)} ms`;
  if (seconds < 120) return `${seconds.toFixed(1)} s`;
  return seconds < 7200 ? `${(seconds / 60).toFixed(1)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** @param {string[]} items */
export function series(items) {
  return new Intl.ListFormat("en-GB").format(items);
}
