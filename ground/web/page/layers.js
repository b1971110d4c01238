// What the map can show. A layer of pixels has
//   name, title       its name in the station, and on its button
//   Values            the typed array that holds the pixels
//   color(value)      a pixel as [red, green, blue], or null for nothing
//   describe(value)   a pixel in words
//   legend            a list of { name, rgb }

import { clamp } from "./draw.js";

const UNKNOWN = 65535;
const WHITE = [255, 255, 255];
const ALERT_COLOR = [255, 64, 255];
const DETECTION_COLOR = [64, 255, 255];
const MARK_RADIUS = 12;
const CONFIDENCE_RAMP = [{ value: 0, rgb: [70, 20, 110] }, { value: 100, rgb: [250, 230, 80] }];

// Tiles may come before their legend, so `unlisted` describes a label that it lacks.
function labelLayer(legend, unlisted = numberedClass) {
  const unknown = { name: "Unknown", rgb: WHITE };
  const classOf = (label) => (label === UNKNOWN ? unknown : (legend[label - 1] ?? unlisted(label)));
  return {
    Values: Uint16Array,
    color: (label) => (label === 0 ? null : classOf(label).rgb),
    describe: (label) => (label === 0 ? "No data" : classOf(label).name),
    legend: [...legend, unknown],
  };
}

function numberedClass(label) {
  return { name: `Class ${label}`, rgb: [97, 57, 139].map((step) => 60 + ((label * step) % 180)) };
}

// The colours are those of the layer's PNG.
function rampLayer(ramp, inWords, Values, noData) {
  const color = (value) => {
    if (Object.is(value, noData)) return null;
    const next = ramp.findIndex((stop, i) => i > 0 && (stop.value >= value || i === ramp.length - 1));
    const [low, high] = [ramp[next - 1], ramp[next]];
    const share = clamp((value - low.value) / (high.value - low.value), 0, 1);
    return low.rgb.map((level, channel) => Math.round(level + share * (high.rgb[channel] - level)));
  };
  const describe = (value) => (Object.is(value, noData) ? "No data" : inWords(value));
  return { Values, color, describe, legend: ramp.map(({ value, rgb }) => ({ name: inWords(value), rgb })) };
}

function rasterLayer({ name, type, unit, legend, ramp }) {
  const inWords = (value) => `${Number(value.toPrecision(6))} ${unit}`.trim();
  const layer = type === "labels" ? labelLayer(legend) : rampLayer(ramp, inWords, Float32Array, NaN);
  return { ...layer, name, title: name };
}

// The layers of which the flight has a tile.
export function layersOf(flight) {
  const colors = flight.all("codebook").at(-1)?.colors ?? [];
  const preview = labelLayer([], (code) => ({ name: `Code ${code}`, rgb: colors[code - 1] ?? [code, code, code] }));
  const confidence = rampLayer(CONFIDENCE_RAMP, (percent) => `Confidence ${percent}%`, Uint8Array, 0);
  const percents = [1, 50, 100].map((percent) => ({ name: `${percent}%`, rgb: confidence.color(percent) }));
  const builtIn = [
    { ...labelLayer(flight.manifest?.legend ?? []), name: "classes", title: "Classes" },
    { ...confidence, name: "confidence", title: "Confidence", legend: percents },
    { ...preview, name: "preview", title: "Preview", legend: [] },
  ];
  const latestTiles = new Map(flight.all("raster").map((record) => [record.name, record]));
  const described = [...latestTiles.keys()].sort().map((name) => rasterLayer(latestTiles.get(name)));
  return [...builtIn.filter(({ name }) => flight.all(name).length > 0), ...described];
}

// Draws a ring around each record's pixel. `place(line, sample)` is a point [x, y] on the canvas.
function mark(pen, records, place, rgb) {
  pen.save();
  pen.beginPath();
  for (const { line, sample } of records) {
    const [x, y] = place(line + 0.5, sample + 0.5);
    if (y < -MARK_RADIUS || y > pen.canvas.clientHeight + MARK_RADIUS) continue;
    pen.moveTo(x + MARK_RADIUS, y);
    pen.arc(x, y, MARK_RADIUS, 0, 2 * Math.PI);
  }
  // A dark edge shows the ring on any colour.
  Object.assign(pen, { strokeStyle: "black", lineWidth: 6 }).stroke();
  Object.assign(pen, { strokeStyle: `rgb(${rgb})`, lineWidth: 3 }).stroke();
  pen.restore();
}

export function markFindings(pen, flight, place) {
  mark(pen, flight.all("alert"), place, ALERT_COLOR);
  mark(pen, flight.all("detection"), place, DETECTION_COLOR);
}
