// The map, which scrolls as lines arrive, and the overview of the whole flight beside it.

import { byId, clamp, color, count, fresh } from "./draw.js";
import { markFindings } from "./layers.js";
import { roundUp } from "./plots.js";
import { Strips } from "./strips.js";

const MARGIN = 72;
const LARGEST_ZOOM = 8;
const KEY_STEPS = { ArrowUp: -0.1, ArrowDown: 0.1, PageUp: -0.9, PageDown: 0.9 };

function hatching(pen) {
  const cell = new OffscreenCanvas(8, 8).getContext("2d");
  cell.fillStyle = color("page");
  cell.fillRect(0, 0, 8, 8);
  cell.fillStyle = color("gap");
  for (let i = 0; i < 8; ++i) cell.fillRect(i, 7 - i, 1, 1);
  return pen.createPattern(cell.canvas, "repeat");
}

export class MapView {
  #canvas = byId("map");
  #overview = byId("overview");
  #follow = byId("follow");
  #strips = null;
  #top = 0; // The line at the top edge, which glides to the one wanted.
  #wantedTop = 0;
  #drawPending = false;

  constructor() {
    new ResizeObserver(() => this.redraw()).observe(this.#canvas);
    this.#follow.onchange = () => this.redraw();
    this.#canvas.onpointermove = (event) => this.#point(event);
    this.#canvas.onpointerleave = () => byId("pointed").replaceChildren();
    this.#canvas.onwheel = (event) => this.#scroll(event, event.deltaY / this.#canvas.clientHeight);
    this.#canvas.onkeydown = (event) => this.#scroll(event, KEY_STEPS[event.key]);
    this.#overview.onpointerdown = this.#overview.onpointermove = (event) => this.#drag(event);
  }

  // `records` are those that have come since the last call.
  show(flight, layer, records) {
    if (this.#strips?.flight !== flight) {
      this.#follow.checked = true;
      this.#top = Infinity;
    }
    if (this.#strips?.flight !== flight || this.#strips.layer.name !== layer?.name) {
      this.#strips = layer ? new Strips(flight, layer, () => this.redraw()) : null;
    }
    // Its legend or ramp may have changed.
    if (layer && JSON.stringify(layer.legend) !== JSON.stringify(this.#strips.layer.legend)) {
      this.#strips.refresh(0, Infinity);
    }
    if (layer) this.#strips.layer = layer;
    for (const { product, name = product, first_line: first, lines } of records) {
      if (product === "codebook") this.#strips?.refresh(0, Infinity);
      if (name === layer?.name) this.#strips.refresh(first, first + lines);
    }
    this.redraw();
  }

  redraw() {
    if (this.#drawPending) return;
    this.#drawPending = true;
    requestAnimationFrame(() => {
      this.#drawPending = false;
      this.#draw();
    });
  }

  get #flight() {
    return this.#strips.flight;
  }

  get #zoom() {
    const width = Math.max(this.#canvas.clientWidth - MARGIN, 1);
    return Math.min(width / this.#flight.samples, LARGEST_ZOOM);
  }

  get #linesInView() {
    return this.#canvas.clientHeight / this.#zoom;
  }

  get #lastTop() {
    return Math.max(this.#flight.lines - this.#linesInView, 0);
  }

  #moveTo(top) {
    this.#wantedTop = clamp(top, 0, this.#lastTop);
    this.#follow.checked = this.#wantedTop === this.#lastTop;
    this.redraw();
  }

  #scroll(event, views) {
    if (!this.#strips || !views || event.ctrlKey) return;
    event.preventDefault();
    this.#moveTo(this.#wantedTop + views * this.#linesInView);
  }

  #drag(event) {
    if (!this.#strips || event.buttons !== 1) return;
    this.#overview.setPointerCapture(event.pointerId);
    const line = (event.offsetY / this.#overview.clientHeight) * this.#overviewLines;
    this.#moveTo(line - this.#linesInView / 2);
  }

  #point(event) {
    if (!this.#strips) return;
    const line = Math.floor(this.#top + event.offsetY / this.#zoom);
    const sample = Math.floor((event.offsetX - MARGIN) / this.#zoom);
    const inside = line < this.#flight.lines && sample >= 0 && sample < this.#flight.samples;
    byId("pointed").textContent = inside
      ? `${this.#strips.describe(line, sample)} · line ${count(line)}, sample ${count(sample)}`
      : "";
  }

  #glide() {
    if (this.#follow.checked) this.#wantedTop = this.#lastTop;
    const distance = this.#wantedTop - this.#top;
    const jumps = Math.abs(distance) * this.#zoom < 1 || Math.abs(distance) > this.#linesInView;
    this.#top = jumps ? this.#wantedTop : this.#top + distance * 0.2;
    if (!jumps) this.redraw();
  }

  #draw() {
    const { pen, width, height } = fresh(this.#canvas);
    const overview = fresh(this.#overview);
    if (!this.#strips) {
      Object.assign(pen, { fillStyle: color("quiet"), textAlign: "center" });
      pen.fillText("No tile has arrived yet", width / 2, height / 2);
      return;
    }
    this.#glide();
    const [top, zoom] = [this.#top, this.#zoom];
    const bottom = Math.min(top + this.#linesInView, this.#flight.lines);
    const place = (line, sample = 0) => [MARGIN + sample * zoom, Math.round((line - top) * zoom)];
    const view = { pen, top, bottom, place, width: this.#flight.samples * zoom };
    this.#drawPixels(view);
    this.#drawMarks(view);
    this.#drawLineNumbers(view);
    markFindings(pen, this.#flight, place);
    this.#drawOverview(overview, top, bottom);
  }

  #drawPixels({ pen, top, bottom, place, width }) {
    pen.imageSmoothingEnabled = false;
    for (const { first, picture } of this.#strips.covering(top, bottom)) {
      const [x, y] = place(first);
      if (picture) pen.drawImage(picture, x, y, width, place(first + this.#strips.stripLines)[1] - y);
    }
  }

  #drawMarks({ pen, top, bottom, place, width }) {
    const visible = (spans) => spans.filter(({ from, to }) => to > top && from < bottom).map((span) => {
      const y = place(Math.max(span.from, top))[1];
      return { ...span, y, height: Math.max(place(Math.min(span.to, bottom))[1] - y, 1) };
    });
    for (const { y, height, tier } of visible(this.#flight.degraded)) {
      const name = this.#flight.tierName(tier);
      pen.fillStyle = color("degraded");
      pen.fillRect(MARGIN - 8, y, 5, height);
      if (height < 18) continue;
      pen.fillRect(MARGIN - 8, y, pen.measureText(name).width + 18, 18);
      pen.fillStyle = color("page");
      pen.fillText(name, MARGIN + 2, y + 10);
    }
    for (const { y, height } of visible(this.#flight.paused)) {
      pen.fillStyle = color("paused");
      pen.fillRect(MARGIN - 8, y, 5, height);
      if (height >= 18) pen.fillText("Paused", MARGIN + 2, y + 10);
    }
    const hatch = hatching(pen);
    for (const { y, height } of visible(this.#flight.gaps)) {
      pen.fillStyle = hatch;
      pen.fillRect(MARGIN, y, width, height);
      pen.fillStyle = color("gap");
      pen.fillRect(MARGIN - 8, y, 5, height);
    }
  }

  #drawLineNumbers({ pen, top, bottom, place }) {
    const step = roundUp(Math.max(80 / this.#zoom, 1));
    pen.save();
    Object.assign(pen, { fillStyle: color("quiet"), textAlign: "right" });
    for (let line = Math.ceil(top / step) * step; line < bottom; line += step) {
      pen.fillText(count(line), MARGIN - 14, Math.max(place(line)[1], 6), MARGIN - 16);
    }
    pen.restore();
  }

  get #overviewLines() {
    return Math.max(this.#flight.lines, this.#flight.manifest?.expected_lines ?? 0);
  }

  #drawOverview({ pen, width, height }, top, bottom) {
    const scale = height / this.#overviewLines;
    const paint = (name, spans) => {
      pen.fillStyle = color(name);
      for (const { from, to } of spans) {
        pen.fillRect(3, from * scale, width - 6, Math.max((to - from) * scale, 1));
      }
    };
    paint("page", [{ from: 0, to: this.#overviewLines }]);
    paint("rule", [{ from: 0, to: this.#flight.lines }]);
    paint("degraded", this.#flight.degraded);
    paint("paused", this.#flight.paused);
    paint("gap", this.#flight.gaps);
    pen.strokeStyle = color("text");
    pen.strokeRect(0.5, top * scale + 0.5, width - 1, Math.max((bottom - top) * scale - 1, 2));
  }
}
