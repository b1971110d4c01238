// The token that the station prints, without which it takes no command.

import { byId, showStatus } from "./draw.js";
import { forThisTab } from "./storage.js";

let stationTakesCommands = false;
let mayHaveRestarted = true;

export const canCommand = () => document.body.dataset.commands === "on";

function showLock() {
  const state = forThisTab.getItem("token") ? "on" : "locked";
  document.body.dataset.commands = stationTakesCommands ? state : "off";
}

/** @param {boolean} takesCommands What the station says of itself. */
export function noteStation(takesCommands) {
  stationTakesCommands = takesCommands;
  showLock();
  if (!mayHaveRestarted || !canCommand()) return;
  mayHaveRestarted = false;
  // The operator should learn of a new token now, and not when pressing Stop.
  post("token", {}).catch(() => (mayHaveRestarted = true));
}

export function noteNoStation() {
  mayHaveRestarted = true;
}

/**
 * Gives the station's answer, and throws its refusal.
 * @param {string} path
 * @param {object} body
 */
export async function post(path, body, token = forThisTab.getItem("token")) {
  const response = await fetch(path, {
    method: "POST",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(30000),
  }).catch(() => {
    throw new Error("The station did not answer, so it may or may not have taken this.");
  });
  if (response.ok) return response.json();
  const refusal = new Error(await response.text());
  // A station makes a new token each time that it starts.
  if (response.status === 401 && token === forThisTab.getItem("token")) {
    forThisTab.removeItem("token");
    showLock();
    showStatus(byId("unlock-status"), "refused", refusal.message);
  }
  throw refusal;
}

/** @param {string} typed In either case, and with or without its hyphens. */
async function unlock(typed) {
  const token = typed.toLowerCase().replace(/[^0-9a-z]/g, "").replace(/.{4}(?!$)/g, "$&-");
  try {
    await post("token", {}, token);
    forThisTab.setItem("token", token);
    byId("token").value = "";
    showStatus(byId("unlock-status"), "", "");
    showLock();
  } catch (error) {
    showStatus(byId("unlock-status"), "refused", error.message);
  }
}

// The token does not stay in the address, where it could be shared by mistake.
function takeTokenFromAddress() {
  const [, token] = /^#token=(.*)/.exec(location.hash) ?? [];
  if (token === undefined) return;
  history.replaceState(null, "", location.pathname);
  unlock(token);
}

export function offerUnlocking() {
  byId("unlock").onsubmit = (event) => {
    event.preventDefault();
    unlock(byId("token").value);
  };
  addEventListener("hashchange", takeTokenFromAddress);
  takeTokenFromAddress();
}
