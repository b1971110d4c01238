// The classes before and after a change of model, side by side. The station keeps only the latest
// classes, so the page takes a picture of those in view beforehand.

import { byId, measure } from "./draw.js";
import { layersOf, paint } from "./layers.js";
import { requestBytes } from "./station.js";

/**
 * @typedef {object} Frame A part of a flight's classes.
 * @property {import("./flight.js").Flight} flight
 * @property {string} path Gives its labels.
 * @property {number} columns
 * @property {number} rows
 *
 * @typedef {Frame & {labels: Uint16Array}} Picture
 */

/** @param {Frame} frame */
const pictureOf = async (frame) => ({ ...frame, labels: new Uint16Array(await requestBytes(frame.path)) });

/** @param {Picture} picture */
function drawPicture(canvas, { flight, labels, columns, rows }) {
  const layer = layersOf(flight).find(({ name }) => name === "classes");
  Object.assign(canvas, { width: columns, height: rows });
  canvas.getContext("2d").putImageData(paint(layer, labels, columns, rows), 0, 0);
}

export class Comparison {
  /** @type {?Picture} */
  #before = null;
  #isStale = false;
  #isLoading = false;

  /** @param {() => Frame} frameInView */
  constructor(frameInView) {
    this.takePicture = async () => pictureOf(frameInView());
    byId("compare").onclick = () => this.open(this.#before);
    byId("close-comparison").onclick = () => this.close();
  }

  close() {
    byId("comparison").hidden = true;
  }

  /** @param {Picture} before */
  open(before) {
    this.#before = before;
    this.#isStale = true;
    byId("comparison").hidden = byId("compare").disabled = false;
    this.#refresh();
  }

  /**
   * @param {import("./flight.js").Flight} flight
   * @param {object[]} records Those that have come since the last call.
   */
  show(flight, records) {
    if (this.#before?.flight.id !== flight.id) {
      this.#before = null;
      byId("comparison").hidden = byId("compare").disabled = true;
      return;
    }
    this.#before.flight = flight;
    this.#isStale ||= records.some(({ product, remapped }) => remapped || product === "manifest");
    this.#refresh();
  }

  async #refresh() {
    if (!this.#isStale || this.#isLoading || byId("comparison").hidden) return;
    const before = this.#before;
    [this.#isStale, this.#isLoading] = [false, true];
    try {
      this.#draw(before, await pictureOf(before));
    } catch {
      this.#isStale = true;
    }
    this.#isLoading = false;
  }

  #draw(before, after) {
    // Ground that has been flown since is left out, so that the two show the same.
    after.labels = before.labels.map((label, i) => label && after.labels[i]);
    const mapped = before.labels.filter(Boolean).length;
    const changed = before.labels.filter((label, i) => label !== after.labels[i]).length;
    byId("changed").textContent = `${measure((100 * changed) / Math.max(mapped, 1))}% of this picture has changed so far.`;
    drawPicture(byId("before"), before);
    drawPicture(byId("after"), after);
  }
}
