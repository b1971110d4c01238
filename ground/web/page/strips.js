// One layer's pixels, fetched in strips. Only the strips in view are kept.

import { paint } from "./layers.js";
import { requestBytes } from "./station.js";

const ROWS = 128;
const MOST_COLUMNS = 2048;

export class Strips {
  #strips = new Map();

  constructor(flight, layer, onLoaded) {
    Object.assign(this, { flight, layer, onLoaded });
    // A very wide map shows every second pixel, or third, and so on.
    this.step = Math.ceil(flight.samples / MOST_COLUMNS);
    this.columns = Math.ceil(flight.samples / this.step);
    this.stripLines = ROWS * this.step;
  }

  // Has the strips that show any of these lines fetched again.
  refresh(from, to) {
    for (const strip of this.#strips.values()) {
      if (strip.first < to && strip.first + this.stripLines > from) strip.stale = true;
    }
  }

  // Each strip has its `first` line and, once it has come, a `picture`.
  covering(from, to) {
    const wanted = new Map();
    for (let index = Math.floor(from / this.stripLines); index * this.stripLines < to; ++index) {
      const strip = this.#strips.get(index) ?? { first: index * this.stripLines, stale: true };
      if (strip.stale && !strip.loading) this.#load(strip);
      wanted.set(index, strip);
    }
    this.#strips = wanted;
    return wanted.values();
  }

  describe(line, sample) {
    const strip = this.#strips.get(Math.floor(line / this.stripLines));
    if (!strip?.values) return "";
    const row = Math.floor((line - strip.first) / this.step);
    const pixel = row * this.columns + Math.floor(sample / this.step);
    return this.layer.describe(strip.values[pixel]);
  }

  async #load(strip) {
    Object.assign(strip, { stale: false, loading: true });
    try {
      const window = `line=${strip.first}&rows=${ROWS}&step=${this.step}`;
      const bytes = await requestBytes(`flights/${this.flight.id}/${this.layer.name}?${window}`);
      strip.values = new this.layer.Values(bytes);
      strip.picture = await createImageBitmap(paint(this.layer, strip.values, this.columns, ROWS));
      this.onLoaded();
    } catch {
      // It is asked for again at the next drawing.
      strip.stale = true;
    }
    strip.loading = false;
  }
}
