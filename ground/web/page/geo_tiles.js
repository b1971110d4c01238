// One flight's layer on the map. The station lays the pixels on each tile, and the page colours them.

import { paint } from "./layers.js";
import { pause, requestBytes } from "./station.js";

const SIDE = 256;
// A browser opens six connections to a host, and commands and news must not wait behind tiles.
const MOST_LOADING = 3;
const RETRY_MS = 2000;

/** @type {Set<() => Promise<void>>} */
const waiting = new Set();
let loading = 0;

async function loadInTurn(load) {
  waiting.add(load);
  if (loading === MOST_LOADING) return;
  ++loading;
  for (const next of waiting) {
    waiting.delete(next);
    await next();
  }
  --loading;
}

/** The path of a layer's values in a rectangle of the map's pixels at `zoom`, from a line on. */
export const windowPath = (flight, name, zoom, { x, y }, columns, rows, from = 0) =>
  `flights/${flight.id}/geo/window?${new URLSearchParams({ layer: name, zoom, x, y, columns, rows, from })}`;

export class GeoTiles {
  /** Each canvas on the map, with the first line that it has yet to show, or Infinity. */
  #tiles = new Map();
  #bounds = null;

  /**
   * @param {import("./flight.js").Flight} flight
   * @param {import("./layers.js").Layer} layer
   */
  constructor(flight, layer) {
    Object.assign(this, { flight, layer });
    this.grid = new L.GridLayer({ tileSize: SIDE, maxZoom: Infinity, noWrap: true, keepBuffer: 1, updateWhenZooming: false });
    this.grid.createTile = (place, done) => this.#create(place, done);
    this.grid.on("tileunload", ({ tile }) => this.#tiles.delete(tile));
  }

  /**
   * Draws the lines from `from` on over the tiles that they touch.
   * @param {L.LatLngBounds} changed Where those lie.
   * @param {number} from
   */
  refresh(changed, from) {
    this.#bounds = (this.#bounds ?? L.latLngBounds([])).extend(changed);
    for (const tile of this.#tiles.values()) {
      if (tile.bounds.intersects(changed)) this.#want(tile, from);
    }
  }

  #create({ x, y, z: zoom }, done) {
    const canvas = Object.assign(document.createElement("canvas"), { width: 0, height: 0 });
    const corner = L.point(x, y).multiplyBy(SIDE);
    const bounds = L.latLngBounds([corner, corner.add([SIDE, SIDE])].map((point) => L.CRS.EPSG3857.pointToLatLng(point, zoom)));
    const tile = { canvas, corner, zoom, bounds, from: Infinity, isLoading: false, done };
    this.#tiles.set(canvas, tile);
    // Leaflet must have the canvas before it is told that it is done.
    queueMicrotask(() => (this.#bounds?.intersects(bounds) ? this.#want(tile, 0) : this.#finish(tile)));
    return canvas;
  }

  #finish(tile) {
    tile.done?.(null, tile.canvas);
    tile.done = null;
  }

  #want(tile, from) {
    tile.from = Math.min(tile.from, from);
    if (tile.isLoading) return;
    tile.isLoading = true;
    loadInTurn(async () => {
      if (this.#tiles.has(tile.canvas)) await this.#load(tile);
      tile.isLoading = false;
      if (tile.from < Infinity && this.#tiles.has(tile.canvas)) this.#want(tile, tile.from);
    });
  }

  async #load(tile) {
    const { canvas, corner, zoom, from } = tile;
    tile.from = Infinity;
    try {
      const bytes = await requestBytes(windowPath(this.flight, this.layer.name, zoom, corner, SIDE, SIDE, from));
      const picture = bytes.byteLength > 0 && (await createImageBitmap(paint(this.layer, new this.layer.Values(bytes), SIDE, SIDE)));
      // Giving a canvas its size clears it. One with nothing on it takes no memory.
      if (from === 0 || (picture && canvas.width === 0)) canvas.width = canvas.height = picture ? SIDE : 0;
      if (picture) {
        canvas.getContext("2d").drawImage(picture, 0, 0);
        picture.close();
      }
      this.#finish(tile);
    } catch {
      tile.from = Math.min(tile.from, from);
      await pause(RETRY_MS);
    }
  }
}
