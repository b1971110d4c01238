// The histogram of the camera's raw values, the share that is saturated, and the exposure's controls.

import { give } from "./commands.js";
import { byId, count, measure } from "./draw.js";
import { columns, grid } from "./plots.js";

/**
 * @typedef {object} Exposure As in a record of health.
 * @property {number[]} histogram Shares, in equal bins from 0 to the full scale.
 * @property {number} full_scale
 * @property {number} saturated_share
 * @property {?number} exposure_us
 */

/** What the page has last set. It is newer than health until a later report comes. */
let lastSet = null;

/** @param {Exposure} exposure */
function drawHistogram({ histogram, full_scale: fullScale }) {
  const bins = histogram.map((share, i) => [i / histogram.length, (i + 1) / histogram.length, share]);
  const across = { least: 0, most: 100, format: (percent) => `${percent}%`, name: `of the full scale, ${count(fullScale)}` };
  const up = { least: 0, most: 100 * Math.max(...histogram), steps: 2 };
  const inPercent = bins.map((bin) => bin.map((share) => 100 * share));
  return grid("Percent of the values at each level", across, up, (x, y) => columns(inPercent, x, y), 400, 120);
}

/** @param {import("./flight.js").Flight} flight */
function offerControls(flight, health) {
  const current = () => {
    const isNewer = lastSet?.flight === flight && lastSet.after >= (health?.sequence ?? -1);
    return isNewer ? lastSet.microseconds : health?.exposure?.exposure_us;
  };
  const set = async (microseconds) => {
    const command = { flight: flight.id, command: "exposure", arguments: [String(microseconds)] };
    if (!(await give(command, byId("exposure-status")))) return;
    lastSet = { flight, microseconds, after: flight.inOrder("health").at(-1)?.sequence ?? -1 };
  };
  for (const [id, factor] of [["halve", 0.5], ["double", 2]]) {
    byId(id).disabled = !current();
    byId(id).onclick = () => set(current() * factor);
  }
  byId("exposure-form").onsubmit = (event) => {
    event.preventDefault();
    set(byId("exposure").valueAsNumber);
  };
}

/**
 * @param {import("./flight.js").Flight} flight
 * @param {object} [health] Its latest record.
 */
export function showExposure(flight, health) {
  offerControls(flight, health);
  /** @type {?Exposure} */
  const exposure = health?.exposure;
  const isAlarm = health?.parts?.exposure?.reason === "overexposed";
  for (const id of ["saturation", "histogram"]) byId(id).classList.toggle("alarm", isAlarm);
  byId("histogram").replaceChildren(...(exposure ? [drawHistogram(exposure)] : []));
  const time = exposure?.exposure_us ? `${count(exposure.exposure_us)} µs · ` : "";
  byId("saturation").textContent = exposure
    ? `${time}${measure(100 * exposure.saturated_share)}% saturated`
    : "no reading";
}
