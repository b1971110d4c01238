// Asks the station for news twice a second, and shows it.

import { showCondition, showNoStation } from "./condition.js";
import { byId, element } from "./draw.js";
import { Flight, request } from "./flight.js";
import { showHealth } from "./health.js";
import { layersOf } from "./layers.js";
import { MapView } from "./map.js";
import { showEvents, showFigures, showFlightState, showLegend, showState } from "./panels.js";

const PAUSE_MS = 500;

const map = new MapView();
let flight = null;
let chosenLayer = "classes";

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

function layerButton(layer, pressed) {
  const button = element("button", layer.title);
  button.setAttribute("aria-pressed", pressed);
  button.onclick = () => {
    chosenLayer = layer.name;
    showMap([]);
  };
  return button;
}

function showMap(records) {
  const layers = layersOf(flight);
  const layer = layers.find(({ name }) => name === chosenLayer) ?? layers[0];
  const buttons = layers.length > 1 ? layers.map((each) => layerButton(each, each === layer)) : [];
  byId("layers").replaceChildren(...buttons);
  showLegend(layer?.legend ?? [], flight.paused.length > 0);
  map.show(flight, flight.samples > 0 ? layer : null, records);
}

function showFlight(records) {
  const health = flight.all("health").sort((a, b) => a.unix_s - b.unix_s);
  showMap(records);
  showFigures(flight, flight.inOrder("health").at(-1));
  showHealth(health);
  showEvents(flight);
}

async function update() {
  const news = await (await request("flights")).json();
  const listed = offerFlights(news.flights);
  if (!listed) {
    showCondition(news);
    return showState("silent", "Waiting for a vehicle");
  }
  const revision = news.station.log_revision;
  const isNew = flight?.id !== listed.flight || flight.revision !== revision;
  if (isNew) flight = new Flight(listed.flight, revision);
  const records = await flight.read();
  if (isNew || records.length > 0) showFlight(records);
  document.title = `${listed.vehicle} · Swathe`;
  showFlightState(listed);
  showCondition(news, flight, listed);
}

byId("flights").onchange = (event) => (location.hash = event.target.value);

showHealth([]);
for (;;) {
  try {
    await update();
  } catch (error) {
    console.warn(error);
    showState("offline", "The station does not answer");
    showNoStation();
    // It may come back with another folder, so the log is read from its start.
    flight &&= new Flight(null);
  }
  await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
}
