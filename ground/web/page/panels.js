// The parts of the page that are text.

import { byId, clock, count, element, measure, swatch } from "./draw.js";
import { html } from "./plots.js";

const MOST_EVENTS = 500;
const MOST_LEGEND_ENTRIES = 256;
const SILENCE_S = 10;

const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);

export function showState(name, text) {
  byId("state").className = name;
  if (byId("state").textContent !== text) byId("state").textContent = text;
}

export function showFlightState({ complete, silent_s: silence }) {
  if (complete) showState("complete", "Complete");
  else if (silence === null) showState("silent", "Unfinished");
  else if (silence < SILENCE_S) showState("receiving", "Receiving");
  else showState("silent", `Silent for ${count(Math.round(silence))} s`);
}

export function showFigures(flight, health) {
  const figures = {
    Lines: count(flight.lines),
    Missing: count(sum(flight.gaps, ({ from, to }) => to - from)),
    Degraded: count(sum(flight.degraded, ({ from, to }) => to - from)),
    Tier: health && flight.tierName(health.tier),
    Outbox: health && `${measure(health.outbox_bytes / 1024)} KiB`,
    Heat: typeof health?.temperature_c === "number" && `${measure(health.temperature_c)} °C`,
  };
  const figure = ([name, text]) => element("div", element("dt", name), element("dd", text || "–"));
  byId("figures").replaceChildren(...Object.entries(figures).map(figure));
}

export function showTab(shown) {
  for (const tab of ["flight", "pixel"]) {
    byId(`${tab}-tab`).hidden = tab !== shown;
    byId(`tab-${tab}`).setAttribute("aria-pressed", tab === shown);
  }
}

const legendEntry = ({ name, rgb, mark }) =>
  element("li", mark ? html("i", { class: `swatch ${mark}` }) : swatch(rgb), name);

const GEO_MARKS = [{ name: "Gap", mark: "hole" }, { name: "Alert", mark: "alert" }, { name: "Detection", mark: "detection" }];
const LINE_MARKS = [{ name: "Missing lines", mark: "gap" }, { name: "Lower tier", mark: "degraded" }];

export function showLegend(entries, isGeo, hasPause) {
  const marks = isGeo ? GEO_MARKS : [...LINE_MARKS, ...(hasPause ? [{ name: "Paused", mark: "paused" }] : [])];
  const shown = JSON.stringify([entries, marks]);
  if (byId("legend").dataset.shown === shown) return;
  byId("legend").dataset.shown = shown;
  const hidden = entries.length - MOST_LEGEND_ENTRIES;
  byId("legend").replaceChildren(
    ...entries.slice(0, MOST_LEGEND_ENTRIES).map(legendEntry),
    ...(hidden > 0 ? [element("li", `and ${count(hidden)} more`)] : []),
    ...marks.map(legendEntry),
  );
}

// The products that the event log lists, each as a heading and a text.
const EVENTS = {
  manifest: ({ samples, bands }) => ["start", `${samples} samples, ${bands} bands`],
  event: ({ kind, text }) => [kind, text],
  alert: ({ line, sample, pixels, score }) => [
    "alert",
    `line ${count(line)}, sample ${count(sample)}: score ${measure(score)}, ${count(pixels)} px`,
  ],
  detection: ({ name, line, sample, score, properties }) => [
    name,
    [`line ${count(line)}, sample ${count(sample)}: score ${measure(score)}`,
     ...Object.entries(properties).map(([key, value]) => `${key} ${value}`)].join(", "),
  ],
  dropped: ({ reason, runs }) => ["dropped", `${count(sum(runs, (run) => run.messages))} messages (${reason})`],
  result: ({ done, text }) => [done ? "command" : "command failed", text],
  end: ({ lines, lines_lost: lost, lines_paused: paused }) => [
    "end",
    `${count(lines)} lines, ${count(lost)} lost${paused > 0 ? `, ${count(paused)} paused` : ""}`,
  ],
};

function eventEntry(record) {
  const [heading, text] = EVENTS[record.product](record);
  const time = element("time", record.unix_s === undefined ? "" : clock(record.unix_s));
  return element("li", time, element("span", element("b", heading), text));
}

export function showEvents(flight) {
  const records = Object.keys(EVENTS).flatMap((product) => flight.all(product));
  // Drawing them anew would undo a selection.
  const shown = `${flight.id} ${flight.revision} ${records.length} ${sum(records, ({ sequence }) => sequence)}`;
  if (byId("events").dataset.shown === shown) return;
  byId("events").dataset.shown = shown;
  records.sort((a, b) => b.sequence - a.sequence);
  byId("events").replaceChildren(...records.slice(0, MOST_EVENTS).map(eventEntry));
}
