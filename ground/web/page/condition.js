// The top of the page: what is wrong with the vehicle or the station, the worst first, and below
// that every part's state and what has become of the lines.

import { byId, count, element } from "./draw.js";

const WORST_FIRST = ["failed", "degraded", "paused", "unknown", "good"];
const PART_EVENT = /^(.+)_(good|degraded|failed)$/;
const PART_TITLES = new Map([["gpu", "GPU"], ["fix", "Position fix"]]);
const USUAL_HEALTH_EVERY_S = 10;
const LEAST_PATIENCE_S = 10;
const MISSED_REPORTS = 2.5;

const titleOf = (part) => PART_TITLES.get(part) ?? part.charAt(0).toUpperCase() + part.slice(1);
const spoken = (reason) => reason.replaceAll("_", " ");
const duration = (seconds) => (seconds < 120 ? `${Math.round(seconds)} s` : `${count(Math.round(seconds / 60))} min`);
const notice = (state, title, text = "") => ({ state, title, text });

// By name. An event tells of a change seconds before the next health report does.
function partsOf(flight, health) {
  const parts = new Map(Object.entries(health?.parts ?? {}));
  for (const { sequence, kind, reason, text } of flight.inOrder("event")) {
    const [, part, state] = PART_EVENT.exec(kind) ?? [];
    if (part && sequence > (health?.sequence ?? -1)) parts.set(part, { state, reason, text });
  }
  return parts;
}

// How old health may be before it says nothing about now. Missions send it at different rates.
function patience(reports) {
  const times = reports.slice(-6).map((report) => report.unix_s);
  const steps = times.slice(1).map((time, i) => time - times[i]).sort((a, b) => a - b);
  const usual = steps.length >= 3 ? steps[steps.length >> 1] : USUAL_HEALTH_EVERY_S;
  return Math.max(MISSED_REPORTS * usual, LEAST_PATIENCE_S);
}

// Nothing while the vehicle's reports are fresh, or once it has nothing more to send.
function silenceNotice(listed, reports) {
  const { silent_s: silence, health_age_s: age, messages_missing: missing } = listed;
  const limit = patience(reports);
  const isSilent = silence === null || silence > limit;
  const since = silence === null ? "since the station started" : `for ${duration(silence)}`;
  if (listed.ended) {
    if (!isSilent || missing === 0) return null;
    return notice("degraded", "Flight incomplete", `${count(missing)} of its messages have not arrived.`);
  }
  const unknown = "The parts may have changed since their last report.";
  if (isSilent) return notice("degraded", `Nothing heard from the vehicle ${since}`, unknown);
  if (reports.length === 0 || (age !== null && age <= limit)) return null;
  return notice("degraded", age === null ? "No recent health report" : `No health report for ${duration(age)}`, unknown);
}

function captureNotice(flight, listed, health) {
  if (listed.ended) return null;
  const pause = flight.pauses.at(-1);
  if (pause?.to === Infinity) {
    const remedy = pause.reason === "command" ? 'The command "start" resumes it.' : "The flight's plan resumes it.";
    return notice("paused", "Paused", `Capture was stopped at line ${count(pause.from)}. ${remedy}`);
  }
  const hasResumed = flight.all("event").some(({ kind, sequence }) => kind === "resumed" && sequence > health?.sequence);
  return health?.capturing === false && !hasResumed ? notice("paused", "Not capturing") : null;
}

// What to say when no part is known to be in trouble.
function calmNotice(listed, health, parts) {
  if (!health) return notice("unknown", "No health report", "The state of the vehicle's parts is unknown.");
  if (Object.keys(health.parts ?? {}).length === 0 && parts.size === 0) {
    return notice("unknown", "Parts not reported", "This vehicle's firmware does not send the state of its parts.");
  }
  if (listed.ended) return notice("unknown", "Flight ended", "All parts were good at their last report.");
  return notice("good", "All parts good");
}

function partNotices(parts, isStale) {
  return [...parts].filter(([, { state }]) => state !== "good").map(([name, { state, reason, text }]) =>
    notice(state, `${titleOf(name)} ${state}${isStale ? " when last heard" : ""}`, text || spoken(reason)));
}

// The page shows one flight, and another vehicle's trouble must not go unseen meanwhile.
function otherVehiclesNotices(flights, listed) {
  const isFlying = ({ ended, health_age_s: age }) => !ended && age !== null && age <= MISSED_REPORTS * USUAL_HEALTH_EVERY_S;
  return flights.filter((other) => other.vehicle !== listed.vehicle && isFlying(other)).flatMap(({ vehicle, health }) =>
    partNotices(Object.entries(health.parts), false).map((each) => ({ ...each, title: `${vehicle}: ${each.title}` })));
}

// The end of a flight has the final count. The first release counts only what is seen and lost.
function accountOf(flight, health) {
  const end = flight.all("end").at(-1);
  const { lines_lost: lost, lines_paused: paused, losses = {} } = end ?? health ?? {};
  if (lost === undefined) return [];
  const reasons = Object.entries(losses).map(([reason, lines]) => `${spoken(reason)} ${count(lines)}`).join(", ");
  const entries = [
    [end ? end.lines : health.lines_seen, "lines seen"],
    [end ? end.lines - lost - (paused ?? 0) : health.lines_mapped, "mapped"],
    [end ? null : health.lines_waiting, "waiting"],
    [paused, "paused", "paused"],
    [lost, reasons ? `lost (${reasons})` : "lost", "failed"],
  ];
  return entries.filter(([lines]) => typeof lines === "number").map(([lines, word, state]) =>
    ({ state: lines > 0 ? state : undefined, text: `${count(lines)} ${word}` }));
}

// Drawing a list anew would undo a selection, and have a screen reader say it again.
function showList(id, items) {
  const list = byId(id);
  const shown = JSON.stringify(items);
  if (list.dataset.shown === shown) return;
  list.dataset.shown = shown;
  list.replaceChildren(...items.map(({ state = "", title, text }) =>
    Object.assign(element("li", ...(title ? [element("b", title)] : []), text), { className: state })));
}

function showNotices(notices) {
  const rank = ({ state }) => WORST_FIRST.indexOf(state);
  showList("notices", notices.filter(Boolean).sort((a, b) => rank(a) - rank(b)));
}

export function showCondition({ station, flights }, flight, listed) {
  const troubles = station.troubles.map(({ state, reason, text }) => notice(state, `Station: ${spoken(reason)}`, text));
  if (!flight) {
    showNotices(troubles);
    showList("parts", []);
    showList("account", []);
    return;
  }
  const reports = flight.inOrder("health");
  const health = reports.at(-1);
  const parts = partsOf(flight, health);
  const silence = silenceNotice(listed, reports);
  const isStale = silence !== null || listed.ended;
  const faults = partNotices(parts, isStale);
  const calm = faults.length === 0 && !silence ? calmNotice(listed, health, parts) : null;
  const others = otherVehiclesNotices(flights, listed);
  showNotices([silence, ...faults, ...troubles, ...others, captureNotice(flight, listed, health), calm]);

  const backend = health?.backend ? [{ state: "unknown", text: `On ${health.backend.toUpperCase()}` }] : [];
  const inOrder = [...parts].sort(([a], [b]) => a.localeCompare(b));
  byId("parts").classList.toggle("stale", isStale);
  showList("parts", inOrder.map(([name, { state }]) => ({ state, text: `${titleOf(name)} ${state}` })));
  showList("account", [...accountOf(flight, health), ...backend]);
}

export function showNoStation() {
  showNotices([notice("failed", "The station does not answer", "What this page shows is out of date.")]);
  byId("parts").classList.add("stale");
}
