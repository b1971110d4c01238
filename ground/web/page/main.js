// Asks the station for news twice a second, and shows it.

import { Comparison } from "./comparison.js";
import { showCondition, showNoStation } from "./condition.js";
import { showControls } from "./controls.js";
import { byId } from "./draw.js";
import { showExposure } from "./exposure.js";
import { Flight } from "./flight.js";
import { showHealth } from "./health.js";
import { MapPanel } from "./map_panel.js";
import { OtherFlights } from "./other_flights.js";
import { showEvents, showFigures, showFlightState, showState, showTab } from "./panels.js";
import { refreshPixel, showPixel } from "./pixel_panel.js";
import { pause, requestJson } from "./station.js";
import { Teaching } from "./teaching.js";
import { offerSunlight } from "./theme.js";
import { noteNoStation, noteStation, offerUnlocking } from "./token.js";

const PAUSE_MS = 500;

// Exported for the tests, which ask it where a place is on the screen.
export const mapPanel = new MapPanel(pick);
const comparison = new Comparison(() => mapPanel.frame());
const teaching = new Teaching(comparison, goTo, (marks) => mapPanel.showMarks(marks));
let otherFlights = new OtherFlights();
/** @type {?Flight} */
let flight = null;

/** @param {?import("./flight.js").Pixel} pixel */
function pick(pixel) {
  showPixel(pixel);
  teaching.pick(pixel);
  if (!pixel) return;
  showTab("pixel");
  comparison.close();
}

function goTo(pixel) {
  pick(pixel);
  mapPanel.reveal(pixel);
}

// The address names the flight that the user chose. Without one, the page follows the latest.
const chosenFlight = () => location.hash.slice(1);

function offerFlights(flights) {
  const list = byId("flights");
  const ids = flights.map((listed) => listed.flight).join();
  if (list.dataset.ids !== ids) {
    list.dataset.ids = ids;
    const name = (listed) => `${listed.vehicle} · ${listed.flight}`;
    list.replaceChildren(
      new Option(flights.length > 0 ? `Latest: ${name(flights[0])}` : "Latest flight", ""),
      ...flights.map((listed) => new Option(name(listed), listed.flight)),
    );
  }
  const chosen = flights.find((listed) => listed.flight === chosenFlight());
  if (list.value !== (chosen?.flight ?? "")) list.value = chosen?.flight ?? "";
  return chosen ?? flights[0];
}

function showFlight(records) {
  const health = flight.inOrder("health").at(-1);
  showFigures(flight, health);
  showExposure(flight, health);
  showHealth([...flight.all("health")].sort((a, b) => a.unix_s - b.unix_s));
  showEvents(flight);
  teaching.show(flight);
  refreshPixel(flight, records);
}

async function showMap({ flights, station }, listed, records) {
  if (!byId("others").checked) otherFlights = new OtherFlights();
  const wantsOthers = mapPanel.showsGeo && byId("others").checked;
  // The chosen flight's records must reach the map even if this fails.
  const others = wantsOthers && (await otherFlights.read(flights, listed, station.log_revision).catch(console.warn));
  const byName = new Map([...(others || []), [flight.id, [flight, records]]]);
  mapPanel.show(flight, new Map(flights.map((each) => byName.get(each.flight)).filter(Boolean).reverse()));
  comparison.show(flight, records);
}

async function update() {
  const news = await requestJson("flights");
  noteStation(news.station.takes_commands);
  await mapPanel.noteStation(news.station);
  const listed = offerFlights(news.flights);
  if (!listed) {
    mapPanel.show(null, new Map());
    showCondition(news);
    return showState("silent", "Waiting for a vehicle");
  }
  const revision = news.station.log_revision;
  const isNew = flight?.id !== listed.flight || flight.revision !== revision;
  if (isNew) {
    flight = new Flight(listed.flight, revision);
    pick(null);
  }
  flight.isInProgress = listed.in_progress;
  const records = await flight.read();
  await showMap(news, listed, records);
  if (isNew || records.length > 0) showFlight(records);
  showControls(flight, listed.in_progress);
  document.title = `${listed.vehicle} · Swathe`;
  showFlightState(listed);
  showCondition(news, flight, listed);
}

async function keepUpdating() {
  for (;;) {
    try {
      await update();
    } catch (error) {
      console.warn(error);
      showState("offline", "The station does not answer");
      showNoStation();
      noteNoStation();
      // It may come back with another folder, so the logs are read from their start.
      flight &&= new Flight(null);
      otherFlights = new OtherFlights();
    }
    await pause(PAUSE_MS);
  }
}

byId("flights").onchange = (event) => (location.hash = event.target.value);
for (const tab of ["flight", "pixel"]) byId(`tab-${tab}`).onclick = () => showTab(tab);
offerSunlight(() => mapPanel.lines.redraw());
offerUnlocking();
showHealth([]);
keepUpdating();
