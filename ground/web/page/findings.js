// The card that tells of an alert or a detection, on the map and beside it.

import { give } from "./commands.js";
import { button, clock, coordinates, count, element, measure, pairs } from "./draw.js";
import { html } from "./plots.js";

/** @typedef {import("./flight.js").Flight} Flight */
/** @typedef {import("./flight.js").Finding} Finding */

/** @param {Finding} finding */
const targetOf = ({ name, properties }) => (name === "targets" ? properties.target : undefined);

/**
 * @param {Flight} flight
 * @param {Finding} finding
 */
function targetForm(flight, finding) {
  const { line, sample } = finding;
  const status = html("p", { role: "status" });
  const send = (command, ...words) => give({ flight: flight.id, command, arguments: words }, status);
  const name = html("input", { "aria-label": "A name for what to find", maxlength: 50, pattern: ".*\\S.*", required: "" });
  // A name of its own, so that one tap is enough and no earlier target is touched.
  name.value = `like-${line}-${sample}`;
  const target = targetOf(finding);
  const form = html("form", { class: "commanding row" }, name, element("button", "Find more like this"),
    target === undefined ? [] : button("Stop finding these", () => send("remove-target", target)), status);
  form.onsubmit = (event) => {
    event.preventDefault();
    send("more-like", `${line},${sample}`, name.value.trim());
  };
  return form;
}

/**
 * @param {Flight} flight
 * @param {Finding} finding
 * @param {?[number, number]} at Its latitude and longitude.
 */
export function findingCard(flight, finding, at) {
  const { name = "Alert", line, sample, score, pixels, properties = {}, unix_s: time } = finding;
  const facts = [
    ...(at ? [["Place", coordinates(at)]] : []),
    ["Time", `${clock(time)} UTC`],
    ["Pixel", `line ${count(line)}, sample ${count(sample)}`],
    ["Score", measure(score)],
    ...(pixels === undefined ? [] : [["Pixels", count(pixels)]]),
    ...Object.entries(properties).map(([key, value]) => [key, String(value)]),
  ];
  return html("div", { class: "finding" },
    element("b", String(targetOf(finding) ?? name)), element("dl", ...pairs(facts)), targetForm(flight, finding));
}
