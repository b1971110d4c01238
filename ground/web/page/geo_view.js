// The geographic view: the chosen flight and the day's others on a Leaflet map.

import { byId } from "./draw.js";
import { GeoFlight } from "./geo_flight.js";
import { GeoMarks } from "./geo_marks.js";
import { windowPath } from "./geo_tiles.js";
import { coverageLayer, layersOf } from "./layers.js";
import { html } from "./plots.js";
import { requestJson } from "./station.js";

/** @typedef {import("./flight.js").Flight} Flight */
/** @typedef {import("./flight.js").Pixel} Pixel */

const MOST_ZOOM = 24;
const MOST_FITTED_ZOOM = 21;
const FINGER_PIXELS = 12;
const NEAR_SIZES = 20;
const FRAME_SIDE = 640;

/** Leaflet comes from the station's machine, which may lack it. */
export function loadLeaflet() {
  const load = (node) => new Promise((onload, onerror) => document.head.append(Object.assign(node, { onload, onerror })));
  return Promise.all([
    load(html("link", { rel: "stylesheet", href: "leaflet/leaflet.css" })),
    load(html("script", { src: "leaflet/leaflet.js" })),
  ]);
}

export class GeoView {
  /** @type {Map<Flight, GeoFlight>} The latest last. */
  #flights = new Map();
  /** @type {?GeoFlight} */
  #main = null;
  #layerName = "classes";
  #underlay = null;
  #isFitting = false;
  #isUpdating = false;

  /** @param {(pixel: ?Pixel) => void} onPick */
  constructor(onPick) {
    this.onPick = onPick;
    this.map = L.map("geo", {
      maxZoom: MOST_ZOOM,
      attributionControl: false,
      fadeAnimation: false,
      // Its own handling of taps makes each count twice on an iPad.
      tap: false,
      preferCanvas: true,
      renderer: L.canvas({ tolerance: FINGER_PIXELS }),
    }).setView([0, 0], 2);
    // Leaflet has the tiles at 200, and the findings at 400.
    for (const [pane, zIndex] of [["underlay", 100], ["track", 300]]) this.map.createPane(pane).style.zIndex = zIndex;
    L.control.scale({ imperial: false }).addTo(this.map);
    this.marks = new GeoMarks(onPick);
    this.marks.group.addTo(this.map);

    this.map.on("click", ({ latlng }) => this.#pickAt(latlng).catch(console.warn));
    this.map.on("dragstart zoomstart popupopen keydown", () => (byId("fit").checked &&= this.#isFitting));
    byId("fit").onchange = () => this.#fit();
    byId("coverage").onchange = () => this.setLayer(this.#layerName);
    new ResizeObserver(() => {
      this.map.invalidateSize({ animate: false });
      this.#fit();
    }).observe(byId("geo"));
  }

  /** @returns {?import("./geo_flight.js").Outline} The chosen flight's. */
  get outline() {
    return this.#main?.outline;
  }

  /** Whether anything of the chosen flight is on the map. */
  get hasFlight() {
    return this.#main?.reach.isValid() ?? false;
  }

  /** @param {?number[][]} bounds */
  setUnderlay(bounds) {
    if (String(bounds) === String(this.#underlay?.options.asGiven ?? null)) return;
    this.#underlay?.remove();
    this.#underlay = bounds && L.imageOverlay(`underlay.png?${bounds}`, bounds, { pane: "underlay", asGiven: bounds }).addTo(this.map);
    this.#fit();
  }

  /**
   * @param {?Flight} main
   * @param {Map<Flight, object[]>} news Every flight to show, the latest last, with its new records.
   */
  show(main, news) {
    if (this.#main?.flight.id !== main?.id) byId("fit").checked = true;
    for (const [flight, drawn] of this.#flights) {
      if (news.has(flight) && (drawn === this.#main) === (flight === main)) continue;
      drawn.group.remove();
      this.#flights.delete(flight);
    }
    this.#flights = new Map([...news].map(([flight, records]) => {
      const drawn = this.#flights.get(flight) ?? new GeoFlight(flight, flight === main);
      drawn.note(records);
      drawn.group.addTo(this.map);
      return [flight, drawn];
    }));
    this.#main = this.#flights.get(main);
    this.setLayer(this.#layerName);
    this.#update();
  }

  /** @param {string} name */
  setLayer(name) {
    this.#layerName = name;
    const showsCoverage = byId("coverage").checked;
    byId("geo").classList.toggle("coverage", showsCoverage);
    [...this.#flights.values()].forEach((drawn, rank) => {
      const layer = layersOf(drawn.flight).find((each) => each.name === (showsCoverage ? "classes" : name));
      drawn.setLayer(layer && showsCoverage ? coverageLayer(drawn === this.#main) : layer, rank + 1);
    });
  }

  /** @param {Pixel} pixel */
  async reveal(pixel) {
    const [at] = await pixel.flight.centresOf([pixel]);
    if (at && !this.map.getBounds().pad(-0.05).contains(at)) this.map.panTo(at);
  }

  /** @returns {import("./comparison.js").Frame} The part of the chosen flight that is in view. */
  frame() {
    const { flight, bounds } = this.#main;
    const inPixels = (area) => L.bounds([area.getNorthWest(), area.getSouthEast()].map((at) => this.map.project(at, 0)));
    const [whole, view] = [inPixels(bounds), inPixels(this.map.getBounds())];
    const part = !whole.overlaps(view) ? whole : L.bounds(
      [Math.max(whole.min.x, view.min.x), Math.max(whole.min.y, view.min.y)],
      [Math.min(whole.max.x, view.max.x), Math.min(whole.max.y, view.max.y)]);
    const size = part.getSize();
    const scale = Math.min(FRAME_SIDE / Math.max(size.x, size.y), 2 ** MOST_ZOOM);
    const { x: columns, y: rows } = size.multiplyBy(scale).ceil();
    return { flight, columns, rows, path: windowPath(flight, "classes", Math.log2(scale), part.min.multiplyBy(scale), columns, rows) };
  }

  // The station may take seconds over a long flight at first, and the page's news must not wait.
  async #update() {
    if (this.#isUpdating) return;
    this.#isUpdating = true;
    for (const drawn of [...this.#flights.values()].reverse()) await drawn.update().catch(console.warn);
    this.#isUpdating = false;
    this.#fit();
  }

  #fit() {
    if (!byId("fit").checked || byId("geo").clientWidth === 0) return;
    const bounds = L.latLngBounds([]);
    const near = this.#main?.bounds?.pad(NEAR_SIZES);
    // The day may have had another site, which would make this one a dot.
    for (const { reach } of this.#flights.values()) {
      if (reach.isValid() && (!near || near.intersects(reach))) bounds.extend(reach);
    }
    if (!bounds.isValid() && this.#underlay) bounds.extend(this.#underlay.getBounds());
    if (!bounds.isValid()) return;
    const zoom = Math.min(this.map.getBoundsZoom(bounds.pad(0.03)), MOST_FITTED_ZOOM);
    if (zoom === this.map.getZoom() && this.map.getBounds().contains(bounds)) return;
    this.#isFitting = true;
    this.map.setView(bounds.getCenter(), zoom, { reset: true });
    this.#isFitting = false;
  }

  async #pickAt(place) {
    for (const { flight, bounds } of [...this.#flights.values()].reverse()) {
      if (!bounds?.contains(place)) continue;
      const { pixel } = await requestJson(`flights/${flight.id}/geo/pixel?latitude=${place.lat}&longitude=${place.lng}`);
      if (pixel) return this.onPick({ ...pixel, flight });
    }
    this.onPick(null);
  }
}
