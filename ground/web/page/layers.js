// What the map can show.

/**
 * @typedef {object} Layer
 * @property {string} name In the station.
 * @property {string} title On its button.
 * @property {Function} Values The typed array that holds its pixels.
 * @property {(value: number) => ?number[]} color A pixel's red, green and blue, or null for nothing.
 * @property {(value: number) => string} describe A pixel in words.
 * @property {{name: string, rgb: number[]}[]} legend
 * @property {string} look Changes when its colours do.
 */

import { clamp } from "./draw.js";

const UNKNOWN = 65535;
const WHITE = [255, 255, 255];
const ALERT_COLOR = [255, 64, 255];
const DETECTION_COLOR = [64, 255, 255];
const COVERAGE_LEGEND = [
  { name: "This flight", rgb: [20, 60, 150] },
  { name: "Other flights", rgb: [90, 130, 200] },
  { name: "Not covered", rgb: [255, 214, 102] },
];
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

/** @returns {Layer[]} Those of which the flight has a tile. */
export function layersOf(flight) {
  const colors = flight.all("codebook").at(-1)?.colors ?? [];
  const preview = labelLayer([], (code) => ({ name: `Code ${code}`, rgb: colors[code - 1] ?? [code, code, code] }));
  const confidence = rampLayer(CONFIDENCE_RAMP, (percent) => `${percent}%`, Uint8Array, 0);
  const percents = [1, 50, 100].map((percent) => ({ name: `${percent}%`, rgb: confidence.color(percent) }));
  const builtIn = [
    { ...labelLayer(flight.manifest?.legend ?? []), name: "classes", title: "Classes" },
    { ...confidence, name: "confidence", title: "Confidence", legend: percents },
    { ...preview, name: "preview", title: "Preview", legend: [] },
  ];
  const described = [...flight.rasters.keys()].sort().map((name) => rasterLayer(flight.rasters.get(name)));
  return [...builtIn.filter(({ name }) => flight.all(name).length > 0), ...described].map((layer) =>
    ({ ...layer, look: JSON.stringify(layer.name === "preview" ? colors : layer.legend) }));
}

/**
 * The classes in one colour, so that the ground between strips stands out.
 * @param {boolean} isMain
 * @returns {Layer}
 */
export function coverageLayer(isMain) {
  const { rgb } = COVERAGE_LEGEND[isMain ? 0 : 1];
  return { ...labelLayer([]), color: (label) => (label === 0 ? null : rgb), name: "classes", legend: COVERAGE_LEGEND, look: `${rgb}` };
}

/** @param {import("./flight.js").Finding} finding */
export const findingColor = ({ product }) => (product === "alert" ? ALERT_COLOR : DETECTION_COLOR);

/**
 * @param {Layer} layer
 * @param {ArrayLike<number>} values Row by row. What they lack at the end is clear.
 */
export function paint(layer, values, columns, rows) {
  const image = new ImageData(columns, rows);
  const { data } = image;
  for (let i = 0, rgb = null; i < Math.min(values.length, columns * rows); ++i) {
    if (values[i] !== values[i - 1]) rgb = layer.color(values[i]);
    if (!rgb) continue;
    for (let channel = 0; channel < 3; ++channel) data[4 * i + channel] = rgb[channel];
    data[4 * i + 3] = 255;
  }
  return image;
}
