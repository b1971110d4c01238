// What the page knows of one flight: the records of its log so far.

import { requestBytes, requestJson } from "./station.js";

/**
 * @typedef {object} Finding The record of an alert or a detection.
 * @property {"alert" | "detection"} product
 * @property {string} [name]
 * @property {number} line
 * @property {number} sample
 * @property {number} score
 * @property {number} unix_s
 * @property {number} [pixels]
 * @property {Object<string, number | string>} [properties]
 * @property {number} [latitude_deg]
 * @property {number} [longitude_deg]
 *
 * @typedef {{flight: Flight, line: number, sample: number, finding?: Finding}} Pixel
 */

// How many records of a product are kept, the latest. Gaps are found from all tiles of classes.
const MOST_RECORDS = { classes: Infinity, pause: Infinity, health: 3000, event: 2000, alert: 5000, detection: 5000 };
const MOST_OTHER_RECORDS = 500;
const MOST_LOG_BYTES = 4 << 20;
const MOST_LOCATED = 256;

// The station marks each block of raw pixels in this raster.
const RECEIVED = { name: "received", type: "labels", legend: [{ name: "Raw pixels received", rgb: [40, 170, 90] }] };

const bySequence = (a, b) => a.sequence - b.sequence;

// Adds lines to a list of spans in order, joining them to the last span if they continue it.
function extend(spans, from, to, tier) {
  const last = spans.at(-1);
  if (last && last.to >= from && last.tier === tier) last.to = Math.max(last.to, to);
  else if (to > from) spans.push({ from, to, tier });
}

// The parts of `spans` that lie outside all of `holes`. Both are in order.
function without(spans, holes) {
  const rest = [];
  for (const { from, to } of spans) {
    let at = from;
    for (const hole of holes.filter((each) => each.to > from && each.from < to)) {
      extend(rest, at, hole.from);
      at = Math.max(at, hole.to);
    }
    extend(rest, at, to);
  }
  return rest;
}

// One record for each tile, in order of line. A tile that was mapped again has the later tier, and
// lacks only the lines that both lacked.
function latestTiles(records) {
  const tiles = new Map();
  for (const record of records) {
    const earlier = record.remapped && tiles.get(record.first_line);
    const stillAbsent = (lines = []) => lines.filter((line) => record.lost_lines.includes(line));
    tiles.set(record.first_line, !earlier ? record : {
      ...record,
      lost_lines: stillAbsent(earlier.lost_lines),
      paused_lines: stillAbsent(earlier.paused_lines),
    });
  }
  return [...tiles.values()].sort((a, b) => a.first_line - b.first_line);
}

export class Flight {
  #records = new Map();
  #bytesRead = 0;
  #decoder = new TextDecoder();
  #unfinishedLine = "";
  #rasterLines = 0;

  /** The last record of each raster, by its name. */
  rasters = new Map();
  /** Whether the last read stopped short of the log's end. */
  hasMore = false;
  isInProgress = false;
  lines = 0;
  samples = 0;
  gaps = [];
  degraded = [];
  paused = [];

  // The station raises the revision when it has to rewrite a log.
  constructor(id, revision) {
    Object.assign(this, { id, revision });
  }

  // The records of one product, such as "health".
  all(product) {
    if (!this.#records.has(product)) this.#records.set(product, []);
    return this.#records.get(product);
  }

  // Likewise in the vehicle's order, which holds even when its clock is set.
  inOrder(product) {
    return [...this.all(product)].sort(bySequence);
  }

  get manifest() {
    return this.inOrder("manifest").at(-1);
  }

  // From each `paused` event to the next `resumed`. One that goes on reaches to infinity.
  get pauses() {
    const pauses = [];
    for (const { kind, line, reason } of this.inOrder("pause")) {
      const goesOn = pauses.at(-1)?.to === Infinity;
      if (kind === "paused" && !goesOn) pauses.push({ from: line, to: Infinity });
      if (kind === "paused") pauses.at(-1).reason = reason;
      if (kind === "resumed" && goesOn) pauses.at(-1).to = line;
    }
    return pauses;
  }

  /** @returns {Finding[]} */
  get findings() {
    return [...this.all("alert"), ...this.all("detection")];
  }

  /**
   * Asks the station where pixels lie.
   * @param {{line: number, sample: number}[]} pixels
   * @returns {Promise<Array<?[number, number]>>} Each one's latitude and longitude, or null.
   */
  async centresOf(pixels) {
    const centres = [];
    for (let first = 0; first < pixels.length; first += MOST_LOCATED) {
      const list = pixels.slice(first, first + MOST_LOCATED).map(({ line, sample }) => [line, sample]);
      centres.push(...(await requestJson(`flights/${this.id}/geo/centres?pixels=${list}`)).centres);
    }
    return centres;
  }

  tierName(tier) {
    return this.manifest?.tiers[tier] ?? `tier ${tier}`;
  }

  // Reads on in the log, and gives the new records.
  async read() {
    const bytes = await requestBytes(`flights/${this.id}/log?from=${this.#bytesRead}`);
    this.hasMore = bytes.byteLength >= MOST_LOG_BYTES;
    this.#bytesRead += bytes.byteLength;
    const text = this.#unfinishedLine + this.#decoder.decode(bytes, { stream: true });
    const lines = text.split("\n");
    this.#unfinishedLine = lines.pop();
    const records = lines.map((line) => JSON.parse(line));
    for (const record of records) this.#keep(record);
    for (const [product, kept] of this.#records) {
      const excess = kept.length - (MOST_RECORDS[product] ?? MOST_OTHER_RECORDS);
      if (excess > 0) kept.sort(bySequence).splice(0, excess);
    }
    if (records.some(({ product }) => product !== "health")) this.#survey();
    return records;
  }

  #keep(record) {
    const { product, kind, name, first_line: first, lines } = record;
    delete record.spectrum;
    if (kind === "paused" || kind === "resumed") this.all("pause").push(record);
    if (product === "block") this.rasters.set((record.name = RECEIVED.name), RECEIVED);
    if (product !== "raster") return this.all(product).push(record);
    this.rasters.set(name, record);
    this.#rasterLines = Math.max(this.#rasterLines, first + lines);
  }

  #survey() {
    const tiles = latestTiles(this.inOrder("classes"));
    this.samples = (tiles[0] ?? [...this.rasters.values()][0])?.samples ?? 0;
    this.gaps = [];
    this.degraded = [];
    const absent = [];
    const paused = [];
    let covered = 0;
    for (const { first_line: first, lines, lost_lines: lost, paused_lines: skipped = [], tier } of tiles) {
      extend(absent, covered, first);
      for (const line of skipped) extend(paused, first + line, first + line + 1);
      for (const line of lost) extend(this.gaps, first + line, first + line + 1);
      if (tier > 0) extend(this.degraded, first, first + lines, tier);
      covered = Math.max(covered, first + lines);
    }
    this.lines = Math.max(covered, this.all("end").at(-1)?.lines ?? 0);
    extend(absent, covered, this.lines);
    // A tile that was wholly paused is never sent.
    const missing = without(absent, this.pauses);
    this.paused = [...paused, ...without(absent, missing)].sort((a, b) => a.from - b.from);
    this.gaps = this.gaps.concat(missing);
    this.lines = Math.max(this.lines, this.#rasterLines);
  }
}
