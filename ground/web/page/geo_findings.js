// One flight's alerts and detections on the map, each with a popup.

import { findingCard } from "./findings.js";
import { findingColor } from "./layers.js";

const RADIUS = 9;

export class GeoFindings {
  group = L.layerGroup();
  bounds = L.latLngBounds([]);
  /** @type {Map<import("./flight.js").Finding, L.Layer>} */
  #rings = new Map();

  /** @param {import("./flight.js").Flight} flight */
  constructor(flight) {
    this.flight = flight;
  }

  /** @param {?L.LatLngBounds} bounds The flight's, whose longitudes may run beyond 180 degrees. */
  async update(bounds) {
    const findings = new Set(this.flight.findings);
    for (const [finding, ring] of this.#rings) {
      if (findings.delete(finding)) continue;
      this.group.removeLayer(ring);
      this.#rings.delete(finding);
    }
    // The vehicle's own coordinates come before any tile does. The station can supply those it lacks.
    const lacking = [...findings].filter((finding) => finding.latitude_deg === undefined);
    const centres = bounds ? await this.flight.centresOf(lacking) : [];
    const supplied = new Map(lacking.map((finding, i) => [finding, centres[i]]));
    for (const finding of findings) {
      const at = supplied.has(finding) ? supplied.get(finding) : [finding.latitude_deg, finding.longitude_deg];
      if (at) this.#add(finding, at, bounds?.getCenter().lng ?? at[1]);
    }
  }

  #add(finding, at, nearLongitude) {
    const place = [at[0], at[1] + 360 * Math.round((nearLongitude - at[1]) / 360)];
    this.bounds.extend(place);
    const style = { radius: RADIUS, fillOpacity: 0, bubblingMouseEvents: false };
    const ring = L.featureGroup([
      L.circleMarker(place, { ...style, color: "black", weight: 6 }),
      L.circleMarker(place, { ...style, color: `rgb(${findingColor(finding)})`, weight: 3 }),
    ]);
    ring.on("click", ({ layer }) => {
      layer.bindPopup(findingCard(this.flight, finding, at), { minWidth: 280 }).openPopup();
    });
    this.#rings.set(finding, ring.addTo(this.group));
  }
}
