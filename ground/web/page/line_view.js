// A flight's lines as the camera took them, which scroll as they arrive, and an overview beside them.

import { byId, clamp, color, count, fresh } from "./draw.js";
import { findingColor } from "./layers.js";
import { roundUp } from "./plots.js";
import { Strips } from "./strips.js";

const MARGIN = 72;
const LARGEST_ZOOM = 8;
const RING_RADIUS = 12;
// A press that moves less than this is a tap, and one this near a ring is on it.
const SLIP_PIXELS = 8;
const FINGER_PIXELS = 22;
const FRAME_SIDE = 640;
const MARK_COLORS = { selected: [255, 230, 0], suggested: [255, 255, 255], labelled: [80, 255, 120] };
const KEY_STEPS = { ArrowUp: -0.1, ArrowDown: 0.1, PageUp: -0.9, PageDown: 0.9 };

function hatching(pen) {
  const cell = new OffscreenCanvas(8, 8).getContext("2d");
  cell.fillStyle = color("page");
  cell.fillRect(0, 0, 8, 8);
  cell.fillStyle = color("gap");
  for (let i = 0; i < 8; ++i) cell.fillRect(i, 7 - i, 1, 1);
  return pen.createPattern(cell.canvas, "repeat");
}

// `place(line, sample)` is a point [x, y] on the canvas.
function drawRings(pen, pixels, place, colorOf) {
  pen.save();
  for (const pixel of pixels) {
    const [x, y] = place(pixel.line + 0.5, pixel.sample + 0.5);
    if (y < -RING_RADIUS || y > pen.canvas.clientHeight + RING_RADIUS) continue;
    pen.beginPath();
    pen.arc(x, y, RING_RADIUS, 0, 2 * Math.PI);
    // A dark edge shows the ring on any colour.
    Object.assign(pen, { strokeStyle: "black", lineWidth: 6 }).stroke();
    Object.assign(pen, { strokeStyle: `rgb(${colorOf(pixel)})`, lineWidth: 3 }).stroke();
  }
  pen.restore();
}

export class LineView {
  #canvas = byId("map");
  #overview = byId("overview");
  #follow = byId("follow");
  #strips = null;
  #top = 0; // The line at the top edge, which glides to the one wanted.
  #wantedTop = 0;
  #drawPending = false;
  #marks = [];
  #press = null;

  /** @param {(pixel: ?import("./flight.js").Pixel) => void} onPick */
  constructor(onPick) {
    this.onPick = onPick;
    new ResizeObserver(() => this.redraw()).observe(this.#canvas);
    this.#follow.onchange = () => this.redraw();
    this.#canvas.onpointerdown = (event) => (this.#press = { y: event.offsetY, top: this.#top, hasMoved: false });
    this.#canvas.onpointermove = (event) => (event.buttons === 1 ? this.#pull(event) : this.#point(event));
    this.#canvas.onclick = (event) => this.#pick(event);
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
    if (layer && layer.look !== this.#strips.layer.look) this.#strips.refresh(0, Infinity);
    if (layer) this.#strips.layer = layer;
    for (const { product, name = product, first_line: first, lines } of records) {
      if (name === layer?.name) this.#strips.refresh(first, first + lines);
    }
    this.redraw();
  }

  /** @param {import("./teaching.js").Mark[]} marks */
  showMarks(marks) {
    this.#marks = marks;
    this.redraw();
  }

  reveal({ line }) {
    const isInView = line >= this.#top && line < this.#top + this.#linesInView;
    this.#moveTo(isInView ? this.#top : line - this.#linesInView / 2);
    this.#follow.checked = false;
  }

  /** @returns {import("./comparison.js").Frame} The lines in view. */
  frame() {
    const flight = this.#flight;
    const step = Math.ceil(Math.max(flight.samples, this.#linesInView) / FRAME_SIDE);
    const line = Math.floor(Math.min(this.#top, this.#lastTop));
    const rows = Math.ceil(Math.min(this.#linesInView, flight.lines) / step);
    const path = `flights/${flight.id}/classes?line=${line}&rows=${rows}&step=${step}`;
    return { flight, path, rows, columns: Math.ceil(flight.samples / step) };
  }

  redraw() {
    if (this.#drawPending || this.#canvas.clientWidth === 0) return;
    this.#drawPending = true;
    requestAnimationFrame(() => {
      this.#drawPending = false;
      this.#draw();
    });
  }

  get #flight() {
    return this.#strips.flight;
  }

  get #ownMarks() {
    return this.#marks.filter(({ flight }) => flight === this.#flight);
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

  #pull(event) {
    if (!this.#strips || !this.#press) return;
    const pulled = event.offsetY - this.#press.y;
    this.#press.hasMoved ||= Math.abs(pulled) > SLIP_PIXELS;
    if (this.#press.hasMoved) this.#moveTo(this.#press.top - pulled / this.#zoom);
  }

  #pixelAt({ offsetX, offsetY }) {
    const line = Math.floor(this.#top + offsetY / this.#zoom);
    const sample = Math.floor((offsetX - MARGIN) / this.#zoom);
    return line < this.#flight.lines && sample >= 0 && sample < this.#flight.samples ? { line, sample } : null;
  }

  #point(event) {
    const pixel = this.#strips && this.#pixelAt(event);
    byId("pointed").textContent = pixel
      ? `${this.#strips.describe(pixel.line, pixel.sample)} · line ${count(pixel.line)}, sample ${count(pixel.sample)}`
      : "";
  }

  #pick(event) {
    if (!this.#strips || this.#press?.hasMoved) return;
    const pixel = this.#pixelAt(event);
    if (!pixel) return this.onPick(null);
    const distance = ({ line, sample }) => Math.hypot(line - pixel.line, sample - pixel.sample) * this.#zoom;
    const rings = [...this.#flight.findings, ...this.#ownMarks.filter(({ kind }) => kind !== "selected")];
    const [ring] = rings.filter((each) => distance(each) <= FINGER_PIXELS).sort((a, b) => distance(a) - distance(b));
    const { line, sample } = ring ?? pixel;
    this.onPick({ flight: this.#flight, line, sample, finding: ring?.product && ring });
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
    drawRings(pen, this.#flight.findings, place, findingColor);
    drawRings(pen, this.#ownMarks, place, ({ kind }) => MARK_COLORS[kind]);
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
    paint("flown", [{ from: 0, to: this.#flight.lines }]);
    paint("degraded", this.#flight.degraded);
    paint("paused", this.#flight.paused);
    paint("gap", this.#flight.gaps);
    pen.strokeStyle = color("text");
    pen.strokeRect(0.5, top * scale + 0.5, width - 1, Math.max((bottom - top) * scale - 1, 2));
  }
}
