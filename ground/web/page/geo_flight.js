// One flight on the map: its layer, its track, its gaps, its findings and its vehicle.

import { GeoFindings } from "./geo_findings.js";
import { GeoTiles } from "./geo_tiles.js";
import { svg } from "./plots.js";
import { requestJson } from "./station.js";

/**
 * @typedef {[number, number]} Place A latitude and a longitude.
 *
 * @typedef {object} Outline What the station says of where a flight lies.
 * @property {"poses" | "place" | ""} placed_by
 * @property {number} lines_unplaced
 * @property {?Place[]} bounds
 * @property {number} first_line What follows is about the lines from this one on.
 * @property {?Place[]} changed
 * @property {[number, number, number][]} track Lines, each with the vehicle's place.
 * @property {{from: number, to: number, corners: Place[]}[]} gaps
 * @property {?{at: Place, yaw_deg: number}} vehicle
 */

const MOST_GAPS = 1000;
const GAP_STYLE = { color: "#ff2030", weight: 2, fillOpacity: 0.3, interactive: false };

function vehicleIcon(yawDegrees) {
  const arrow = svg("polygon", { points: "0,-14 10,12 0,6 -10,12", transform: `rotate(${yawDegrees})` });
  const picture = svg("svg", { viewBox: "-18 -18 36 36", role: "img", "aria-label": "The vehicle" }, arrow);
  const holder = document.createElement("div");
  holder.append(picture);
  return L.divIcon({ html: holder, className: "vehicle", iconSize: [36, 36] });
}

// A pause is meant, and no gap. What else is absent was lost, is late, or has no usable pose.
function isPause({ from, to }, paused) {
  const lines = paused.reduce((sum, span) => sum + Math.max(Math.min(span.to, to) - Math.max(span.from, from), 0), 0);
  return lines === to - from;
}

export class GeoFlight {
  /** @type {?L.LatLngBounds} */
  bounds = null;
  /** @type {?Outline} */
  outline = null;
  group = L.layerGroup();

  #tiles = null;
  #track = [];
  #gaps = [];
  #changedFrom = 0;
  #hasNews = true;
  #vehicle = L.marker([0, 0], { interactive: false, keyboard: false });

  /**
   * @param {import("./flight.js").Flight} flight
   * @param {boolean} isMain The other flights' tracks are fainter.
   */
  constructor(flight, isMain) {
    this.flight = flight;
    const line = (color, weight) => L.polyline([], { color, weight, opacity: isMain ? 1 : 0.5, interactive: false, pane: "track" });
    this.trackLines = isMain ? [line("black", 4), line("white", 2)] : [line("black", 1)];
    this.gapAreas = L.polygon([], { ...GAP_STYLE, fillRule: "nonzero", pane: "track" });
    this.findings = new GeoFindings(flight);
    for (const part of [this.gapAreas, ...this.trackLines, this.findings.group]) this.group.addLayer(part);
  }

  /** With the findings, which on a slow link come long before their tiles. It may be invalid. */
  get reach() {
    return L.latLngBounds([]).extend(this.bounds).extend(this.findings.bounds);
  }

  /** @param {object[]} records Those that have come since the last call. */
  note(records) {
    this.#hasNews ||= records.some(({ product }) => product !== "health");
    for (const { product, name = product, first_line: first } of records) {
      const isDrawn = name === "classes" || name === this.#tiles?.layer.name;
      if (isDrawn && first !== undefined) this.#changedFrom = Math.min(this.#changedFrom, first);
      if (product === "manifest" && !this.bounds) this.#changedFrom = 0;
    }
  }

  /**
   * @param {import("./layers.js").Layer} [layer]
   * @param {number} rank A flight of higher rank lies on top.
   */
  setLayer(layer, rank) {
    if (this.#tiles && this.#tiles.layer.name !== layer?.name) {
      this.group.removeLayer(this.#tiles.grid);
      this.#tiles = null;
    }
    if (!layer) return;
    const isRecoloured = layer.look !== this.#tiles?.layer.look;
    if (!this.#tiles) this.group.addLayer((this.#tiles = new GeoTiles(this.flight, layer)).grid);
    this.#tiles.layer = layer;
    this.#tiles.grid.setZIndex(rank);
    if (isRecoloured && this.bounds) this.#tiles.refresh(this.bounds, 0);
  }

  async update() {
    if (this.#hasNews) {
      const from = this.#changedFrom;
      [this.#hasNews, this.#changedFrom] = [false, Infinity];
      try {
        if (from < Infinity) this.#take(await requestJson(`flights/${this.flight.id}/geo/outline?from=${from}`));
        this.gapAreas.setLatLngs(this.#gaps.filter((gap) => !isPause(gap, this.flight.paused)).map(({ corners }) => [corners]));
        await this.findings.update(this.bounds);
      } catch (error) {
        [this.#hasNews, this.#changedFrom] = [true, Math.min(this.#changedFrom, from)];
        throw error;
      }
    }
    if (this.outline?.vehicle && this.flight.isInProgress) this.group.addLayer(this.#vehicle);
    else this.group.removeLayer(this.#vehicle);
  }

  /** @param {Outline} outline */
  #take(outline) {
    const { bounds, changed, first_line: first, vehicle } = outline;
    if (first > 0 && outline.placed_by !== this.outline?.placed_by) [this.#hasNews, this.#changedFrom] = [true, 0];
    this.outline = outline;
    this.bounds = bounds && L.latLngBounds(bounds);
    if (changed) this.#tiles?.refresh(L.latLngBounds(changed), first);

    this.#track = [...this.#track.filter(([line]) => line < first), ...outline.track];
    const places = [...this.#track.map(([, ...place]) => place), ...(vehicle ? [vehicle.at] : [])];
    for (const line of this.trackLines) line.setLatLngs(places);
    if (vehicle) this.#vehicle.setLatLng(vehicle.at).setIcon(vehicleIcon(vehicle.yaw_deg));

    const gaps = [...this.#gaps.filter(({ to }) => to < first), ...outline.gaps];
    this.#gaps = gaps.sort((a, b) => b.to - b.from - (a.to - a.from)).slice(0, MOST_GAPS);
  }
}
