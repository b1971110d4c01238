// The other flights of the day, which the map shows beside the chosen one.

import { Flight } from "./flight.js";

const DAY_REACH_S = 12 * 3600;
const MOST_FLIGHTS = 32;

export class OtherFlights {
  /** Each flight by its id, with when the station had last heard of it as its log was read out. */
  #known = new Map();

  /**
   * Reads on in at most one log, so that the chosen flight's news is not held up.
   * @param {object[]} flights As the station lists them, the latest first.
   * @param {object} chosen One of them.
   * @param {number} revision Of the station's logs.
   * @returns {Promise<Map<string, [Flight, object[]]>>} By id, each flight and its new records.
   */
  async read(flights, chosen, revision) {
    const apart = (listed) => Math.abs(listed.last_arrival_unix_s - chosen.last_arrival_unix_s);
    const others = flights.filter((listed) => listed !== chosen && listed.lines > 0 && apart(listed) <= DAY_REACH_S);
    this.#known = new Map(others.slice(0, MOST_FLIGHTS).map((listed) => {
      const known = this.#known.get(listed.flight);
      const entry = known?.flight.revision === revision ? known : { flight: new Flight(listed.flight, revision), turn: 0 };
      entry.flight.isInProgress = listed.in_progress;
      return [listed.flight, Object.assign(entry, { arrival: listed.last_arrival_unix_s })];
    }));

    const behind = [...this.#known.values()].filter(({ arrival, readUpTo }) => arrival !== readUpTo);
    const next = behind.sort((a, b) => a.turn - b.turn)[0];
    const records = (await next?.flight.read()) ?? [];
    if (next) Object.assign(next, { turn: performance.now(), readUpTo: next.flight.hasMore ? null : next.arrival });
    return new Map([...this.#known].map(([id, entry]) => [id, [entry.flight, entry === next ? records : []]]));
  }
}
