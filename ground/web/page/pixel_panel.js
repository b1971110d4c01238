// What is known of the pixel that the operator has picked, and its spectrum from the vehicle.

import { forget, give } from "./commands.js";
import { button, byId, coordinates, count, pairs, showStatus } from "./draw.js";
import { findingCard } from "./findings.js";
import { layersOf } from "./layers.js";
import { curve, grid } from "./plots.js";
import { requestBytes } from "./station.js";
import { canCommand } from "./token.js";

/** @typedef {import("./flight.js").Pixel} Pixel */

/** @type {?Pixel} */
let shown = null;

function drawSpectrum({ wavelengths_nm: wavelengths, values }) {
  const points = values.map((value, band) => [wavelengths[band] ?? band + 1, value]);
  const known = points.filter(([, value]) => value !== null);
  const span = (axis) => ({
    least: known.reduce((least, point) => Math.min(least, point[axis]), axis === 0 ? Infinity : 0),
    most: known.reduce((most, point) => Math.max(most, point[axis]), -Infinity),
  });
  const across = { ...span(0), name: wavelengths.length > 0 ? "nm" : "band" };
  const up = { ...span(1), steps: 3, name: "As recorded" };
  return grid("The pixel's spectrum", across, up, (x, y) => curve(known, x, y), 400, 160);
}

/** @param {Pixel} pixel */
async function fetchSpectrum({ flight, line, sample }) {
  const status = byId("spectrum-status");
  byId("spectrum").replaceChildren();
  const command = { flight: flight.id, command: "pixels", arguments: [`${line},${sample},1,1`] };
  const outcome = await give(command, status, "spectrum");
  if (!outcome) return;
  // A line that was not recorded comes as zeros.
  if (outcome.spectrum.values.some(Boolean)) byId("spectrum").replaceChildren(drawSpectrum(outcome.spectrum));
  else showStatus(status, "refused", "The vehicle's recording has no data at this pixel.");
}

/** @param {Pixel} pixel */
async function showValues(pixel) {
  const { flight, line, sample, finding } = pixel;
  const [at] = await flight.centresOf([pixel]);
  const facts = at && !finding ? [["Place", coordinates(at)]] : [];
  for (const layer of layersOf(flight)) {
    const row = await requestBytes(`flights/${flight.id}/${layer.name}?line=${line}&rows=1&step=1`);
    facts.push([layer.title, layer.describe(new layer.Values(row)[sample])]);
  }
  if (shown !== pixel) return;
  byId("pixel-values").replaceChildren(...pairs(facts));
  if (finding && !byId("pixel-finding").hasChildNodes()) byId("pixel-finding").append(findingCard(flight, finding, at));
}

/** @param {?Pixel} pixel */
export function showPixel(pixel) {
  shown = pixel;
  forget(byId("spectrum-status"));
  for (const id of ["pixel-finding", "pixel-values", "spectrum"]) byId(id).replaceChildren();
  byId("pixel-name").textContent = pixel
    ? `line ${count(pixel.line)}, sample ${count(pixel.sample)}`
    : "Click or tap the map";
  if (!pixel) return;
  showValues(pixel).catch(console.warn);
  if (!canCommand()) showStatus(byId("spectrum-status"), "waiting", "Fetching its spectrum needs commands.");
  else if (pixel.flight.isInProgress) fetchSpectrum(pixel);
  // The vehicle may be off, and every click would leave a command waiting for it.
  else byId("spectrum").append(button("Fetch its spectrum", () => fetchSpectrum(pixel)));
}

/**
 * @param {import("./flight.js").Flight} flight
 * @param {object[]} records Those of it that have just come, which may have changed the pixel.
 */
export function refreshPixel(flight, records) {
  const covers = ({ first_line: first, lines, samples }) => samples && shown.line >= first && shown.line < first + lines;
  if (shown?.flight === flight && records.some(covers)) showValues(shown).catch(console.warn);
}
