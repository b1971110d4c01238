// The picked, suggested and labelled pixels on the map.

/** @typedef {import("./teaching.js").Mark} Mark */

const SIDE = 44;

export class GeoMarks {
  group = L.layerGroup();
  /** @type {Mark[]} */
  #marks = [];

  /** @param {(pixel: import("./flight.js").Pixel) => void} onPick */
  constructor(onPick) {
    this.onPick = onPick;
  }

  /** @param {Mark[]} marks */
  async show(marks) {
    this.#marks = marks;
    const markers = [];
    for (const flight of new Set(marks.map((mark) => mark.flight))) {
      const own = marks.filter((mark) => mark.flight === flight);
      const centres = await flight.centresOf(own);
      markers.push(...own.flatMap((mark, i) => (centres[i] ? [this.#marker(mark, centres[i])] : [])));
    }
    if (this.#marks !== marks) return;
    this.group.clearLayers();
    for (const marker of markers) this.group.addLayer(marker);
  }

  #marker({ kind, flight, line, sample }, at) {
    const icon = L.divIcon({ html: "<span></span>", className: `mark ${kind}`, iconSize: [SIDE, SIDE] });
    const interactive = kind !== "selected";
    const options = { icon, interactive, keyboard: interactive, zIndexOffset: interactive ? 0 : 1000 };
    return L.marker(at, options).on("click", () => this.onPick({ flight, line, sample }));
  }
}
