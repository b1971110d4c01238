// The two views of a flight, the choice between them, and the choice of a layer.

import { button, byId, count } from "./draw.js";
import { GeoView, loadLeaflet } from "./geo_view.js";
import { coverageLayer, layersOf } from "./layers.js";
import { LineView } from "./line_view.js";
import { showLegend } from "./panels.js";

/** @typedef {import("./flight.js").Flight} Flight */
/** @typedef {import("./flight.js").Pixel} Pixel */

const NO_LEAFLET = "The geographic view needs Leaflet, which the station's machine lacks. Install the package libjs-leaflet there.";
const BAD_LEAFLET = "The geographic view is off, because Leaflet could not be loaded. Reload the page to try again.";
const NOT_PLACED = "Nothing places this flight on the map so far. It needs poses and camera.field_of_view_deg, or a cube with a place.";

export class MapPanel {
  /** @type {?GeoView} */
  geo = null;
  /** @type {?Flight} */
  #flight = null;
  #station = null;
  #hasLeafletFailed = false;
  #chosenLayer = "classes";
  /** Until the user chooses, it is the map if the flight is on it. */
  #chosenView = null;

  /** @param {(pixel: ?Pixel) => void} onPick */
  constructor(onPick) {
    this.onPick = onPick;
    this.lines = new LineView(onPick);
    for (const view of ["geo", "lines"]) {
      byId(`view-${view}`).onclick = () => {
        this.#chosenView = view;
        this.#showChoices();
      };
    }
    byId("coverage").addEventListener("change", () => this.#showChoices());
    this.#showChoices();
  }

  get showsGeo() {
    const hasMap = this.geo?.hasFlight || (!(this.#flight?.lines > 0) && Boolean(this.#station?.underlay_bounds));
    return this.geo !== null && (this.#chosenView ? this.#chosenView === "geo" : hasMap);
  }

  /** @param {object} station What it says of itself. */
  async noteStation(station) {
    this.#station = station;
    if (station.has_leaflet && !this.geo && !this.#hasLeafletFailed) {
      try {
        await loadLeaflet();
        this.geo = new GeoView(this.onPick);
      } catch (error) {
        console.warn(error);
        this.#hasLeafletFailed = true;
      }
    }
    this.geo?.setUnderlay(station.underlay_bounds);
  }

  /**
   * @param {?Flight} flight
   * @param {Map<Flight, object[]>} news It and the day's other flights, the latest last, each with
   *     its new records.
   */
  show(flight, news) {
    this.#flight = flight;
    this.geo?.show(flight, news);
    this.#showChoices(news.get(flight));
  }

  /** @param {import("./teaching.js").Mark[]} marks */
  showMarks(marks) {
    this.lines.showMarks(marks);
    this.geo?.marks.show(marks).catch(console.warn);
  }

  /** @param {Pixel} pixel */
  reveal(pixel) {
    if (this.showsGeo) this.geo.reveal(pixel).catch(console.warn);
    else this.lines.reveal(pixel);
  }

  frame() {
    return this.showsGeo && this.geo.outline?.bounds ? this.geo.frame() : this.lines.frame();
  }

  #note() {
    if (this.#station && !this.#station.has_leaflet && !this.geo) return NO_LEAFLET;
    if (this.#hasLeafletFailed) return BAD_LEAFLET;
    const { placed_by: placedBy, lines_unplaced: unplaced } = this.geo?.outline ?? {};
    if (placedBy && unplaced > 0) {
      const cause = placedBy === "poses" ? "their pose is missing or stale, jumps, or does not look at the ground" : "their place is not on it";
      return `${count(unplaced)} lines are not on the map: ${cause}.`;
    }
    return this.showsGeo && this.#flight?.lines > 0 && placedBy === "" ? NOT_PLACED : "";
  }

  #showChoices(records = []) {
    const [flight, showsGeo] = [this.#flight, this.showsGeo];
    byId("map-panel").className = showsGeo ? "shows-geo" : "shows-lines";
    byId("view-geo").disabled = !this.geo;
    byId("view-geo").setAttribute("aria-pressed", showsGeo);
    byId("view-lines").setAttribute("aria-pressed", !showsGeo);
    if (byId("map-note").textContent !== this.#note()) byId("map-note").textContent = this.#note();
    if (!flight) return;

    const layers = layersOf(flight);
    const layer = layers.find(({ name }) => name === this.#chosenLayer) ?? layers[0];
    this.#offerLayers(layers, layer);
    const legend = showsGeo && byId("coverage").checked ? coverageLayer(true).legend : (layer?.legend ?? []);
    showLegend(legend, showsGeo, flight.paused.length > 0);
    this.lines.show(flight, flight.samples > 0 ? layer : null, records);
    if (layer) this.geo?.setLayer(layer.name);
  }

  #offerLayers(layers, shown) {
    // Drawing them anew would take a button from under a finger.
    const names = [shown, ...layers].map((layer) => layer?.name).join();
    if (byId("layers").dataset.shown === names) return;
    byId("layers").dataset.shown = names;
    const choose = ({ name }) => {
      this.#chosenLayer = name;
      byId("coverage").checked = false;
      this.#showChoices();
    };
    const buttons = layers.map((layer) => button(layer.title, () => choose(layer), layer === shown));
    byId("layers").replaceChildren(...(layers.length > 1 ? buttons : []));
  }
}
