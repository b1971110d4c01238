// The operator labels pixels, suggested or picked, and teaches them to the vehicle.

import { forget, give } from "./commands.js";
import { button, byId, count, swatch } from "./draw.js";
import { forThisTab } from "./storage.js";

/** @typedef {import("./flight.js").Flight} Flight */
/** @typedef {import("./flight.js").Pixel} Pixel */
/** @typedef {Pixel & {kind: "selected" | "suggested" | "labelled"}} Mark */

const keyOf = ({ line, sample }) => `${line},${sample}`;

export class Teaching {
  /** @type {?Flight} */
  #flight = null;
  /** @type {?Pixel} */
  #picked = null;
  /** @type {Map<string, Pixel & {class?: number | string}>} A class is a label, or a new one's name. */
  #lesson = new Map();
  #status = byId("teach-status");

  /**
   * @param {import("./comparison.js").Comparison} comparison
   * @param {(pixel: Pixel) => void} goTo Picks a pixel, and brings it into view.
   * @param {(marks: Mark[]) => void} showMarks
   */
  constructor(comparison, goTo, showMarks) {
    Object.assign(this, { comparison, goTo, showMarks });
    const onSubmit = (id, action) => byId(id).addEventListener("submit", (event) => {
      event.preventDefault();
      action();
    });
    onSubmit("suggest", () => this.#suggest());
    onSubmit("new-class", () => {
      this.#label(byId("class-name").value.trim());
      byId("class-name").value = "";
    });
    byId("skip").onclick = () => this.#label(undefined);
    byId("teach").onclick = () => this.#teach();
    byId("undo").onclick = () => this.#changeModel({ command: "undo" });
    byId("clear-labels").onclick = () => {
      if (this.#labels.length > 0 && !confirm(`Clear ${count(this.#labels.length)} labels?`)) return;
      this.#lesson.clear();
      this.#save();
    };
  }

  /** @param {Flight} flight */
  show(flight) {
    if (this.#flight === flight) return this.#showClasses();
    if (this.#flight?.id !== flight.id) [this.#status, byId("remap-status")].forEach(forget);
    this.#flight = flight;
    const saved = JSON.parse(forThisTab.getItem(`lesson ${flight.id}`) ?? "[]");
    this.#lesson = new Map(saved.map((entry) => [keyOf(entry), { ...entry, flight }]));
    this.#draw();
  }

  /** @param {?Pixel} pixel */
  pick(pixel) {
    this.#picked = pixel;
    this.#draw();
  }

  get #labels() {
    return [...this.#lesson.values()].filter((entry) => entry.class !== undefined);
  }

  // Labels are the operator's work, and so outlast a reload of the page.
  #save() {
    const entries = [...this.#lesson.values()].map(({ flight, ...entry }) => entry);
    forThisTab.setItem(`lesson ${this.#flight.id}`, JSON.stringify(entries));
    this.#draw();
  }

  #goToNext() {
    const next = [...this.#lesson.values()].find((entry) => entry.class === undefined);
    if (next) this.goTo(next);
  }

  /** @param {number | string | undefined} chosen */
  #label(chosen) {
    const { flight, line, sample } = this.#picked;
    if (chosen === undefined) this.#lesson.delete(keyOf(this.#picked));
    else this.#lesson.set(keyOf(this.#picked), { flight, line, sample, class: chosen });
    this.#save();
    this.#goToNext();
  }

  // What the vehicle says is at the foot of a long panel.
  async #give(command, awaited) {
    const given = give(command, this.#status, awaited);
    this.#status.scrollIntoView({ block: "nearest" });
    const outcome = await given;
    (outcome?.pixels ? byId("pixel-panel") : this.#status).scrollIntoView({ block: "nearest" });
    return outcome;
  }

  async #suggest() {
    const command = { flight: this.#flight.id, command: "suggest", arguments: [byId("suggest-count").value] };
    const outcome = await this.#give(command, "pixels");
    if (!outcome) return;
    const suggested = outcome.pixels.map((pixel) => ({ ...pixel, flight: this.#flight }));
    this.#lesson = new Map([...suggested, ...this.#labels].map((entry) => [keyOf(entry), entry]));
    this.#save();
    this.#goToNext();
  }

  #teach() {
    const labels = this.#labels.map(({ flight, ...label }) => label);
    this.#changeModel({ command: "teach", arguments: byId("force").checked ? ["force"] : [], labels });
    byId("force").checked = false;
  }

  // Has the lines so far mapped again with the new model, and shows them beside the old.
  async #changeModel(command) {
    const flight = this.#flight;
    const before = await this.comparison.takePicture().catch(console.warn);
    if (!(await this.#give({ ...command, flight: flight.id }))) return;
    if (before) this.comparison.open(before);
    give({ flight: flight.id, command: "remap" }, byId("remap-status"));
  }

  #showClasses() {
    const legend = this.#flight.manifest?.legend ?? [];
    const isNew = (name) => typeof name === "string" && !legend.some((entry) => entry.name === name);
    const added = [...new Set(this.#labels.map((label) => label.class).filter(isNew))];
    const classes = [...legend.map((entry, i) => ({ ...entry, id: i + 1 })), ...added.map((name) => ({ name, id: name }))];
    const current = this.#picked?.flight === this.#flight && this.#lesson.get(keyOf(this.#picked))?.class;
    // Drawing them anew would take a button from under a finger.
    const shown = JSON.stringify([classes, current]);
    if (byId("classes").dataset.shown === shown) return;
    byId("classes").dataset.shown = shown;
    byId("classes").replaceChildren(...classes.map(({ name, rgb, id }) =>
      button([rgb ? swatch(rgb) : [], name], () => this.#label(id), current === id || current === name)));
  }

  #draw() {
    if (!this.#flight) return;
    const [labelled, all] = [this.#labels.length, this.#lesson.size];
    byId("lesson").textContent = all > 0 ? `${count(labelled)} of ${count(all)} labelled` : "";
    byId("labelling").disabled = this.#picked?.flight !== this.#flight;
    byId("teach").disabled = labelled === 0;
    this.#showClasses();
    this.showMarks([
      ...[...this.#lesson.values()].map((entry) => ({ ...entry, kind: entry.class === undefined ? "suggested" : "labelled" })),
      ...(this.#picked ? [{ ...this.#picked, kind: "selected" }] : []),
    ]);
  }
}
