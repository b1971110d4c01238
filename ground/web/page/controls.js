// The buttons that start and stop capture and pin a tier.

import { forget, give } from "./commands.js";
import { button, byId } from "./draw.js";

let shown = null;

/**
 * @param {import("./flight.js").Flight} flight
 * @param {boolean} isInProgress
 */
export function showControls(flight, isInProgress) {
  for (const group of document.querySelectorAll(".in-flight")) group.disabled = !isInProgress;
  const tiers = ["auto", ...(flight.manifest?.tiers ?? [])];
  if (shown?.id === flight.id && shown.tiers === JSON.stringify(tiers)) return;
  if (shown?.id !== flight.id) {
    for (const id of ["capture-status", "tier-status", "exposure-status"]) forget(byId(id));
  }
  shown = { id: flight.id, tiers: JSON.stringify(tiers) };

  for (const command of ["start", "stop"]) {
    byId(command).onclick = () => give({ flight: flight.id, command }, byId("capture-status"));
  }
  const pin = (tier) => give({ flight: flight.id, command: "tier", arguments: [tier] }, byId("tier-status"));
  byId("tiers").replaceChildren(...tiers.map((tier) => button(tier, () => pin(tier))));
}
