// Gives a command, and shows what becomes of it.

import { showStatus } from "./draw.js";
import { pause, requestJson } from "./station.js";
import { post } from "./token.js";

/**
 * @typedef {object} Command
 * @property {string} flight Its id, which also says which vehicle is meant.
 * @property {string} command
 * @property {string[]} [arguments]
 * @property {{line: number, sample: number, class: number | string}[]} [labels] For "teach".
 *
 * @typedef {object} Outcome
 * @property {"queued" | "delivered" | "done" | "refused" | "withdrawn"} state
 * @property {string} [text]
 * @property {?string} warning
 * @property {{wavelengths_nm: number[], values: ?number[]}} [spectrum] For "pixels".
 * @property {{line: number, sample: number}[]} [pixels] For "suggest".
 */

const WAITING = {
  queued: "Waiting for the vehicle. The command stays queued until it gets there.",
  delivered: "The vehicle is working on it.",
  done: "The answer is on its way.",
};
const LONGEST_PAUSE_MS = 2000;

/** The command that each element tells of. A later one takes its place. */
const shownIn = new WeakMap();

/** Stops following the command that an element tells of. */
export function forget(status) {
  shownIn.delete(status);
  showStatus(status, "", "");
}

/**
 * @param {Command} command
 * @param {HTMLElement} status Tells of its progress, and of a refusal.
 * @param {"spectrum" | "pixels"} [awaited] What must have come besides the result.
 * @returns {Promise<?Outcome>} Null unless it was done, and is still what `status` tells of.
 */
export async function give(command, status, awaited) {
  shownIn.set(status, command);
  const isShown = () => shownIn.get(status) === command;
  showStatus(status, "waiting", "Sending.");
  try {
    const { id } = await post("commands", command);
    for (let wait = 100; isShown(); wait = Math.min(1.5 * wait, LONGEST_PAUSE_MS)) {
      await pause(wait);
      // The command outlasts a station that restarts.
      const outcome = await requestJson(`commands/${id}`).catch(() => null);
      if (!outcome || !isShown()) continue;
      if (outcome.state === "refused") throw new Error(`The vehicle refused: ${outcome.text}`);
      if (outcome.state === "withdrawn") throw new Error("The command was withdrawn.");
      const isDone = outcome.state === "done" && (!awaited || awaited in outcome);
      const text = !isDone ? WAITING[outcome.state] : awaited ? "" : outcome.text || "Done.";
      showStatus(status, isDone ? "" : "waiting", [text, outcome.warning ?? ""].join(" ").trim());
      if (isDone) return outcome;
    }
  } catch (error) {
    if (isShown()) showStatus(status, "refused", error.message);
  }
  return null;
}
