// The switch between the dark page and a light one for sunlight. The browser remembers it.

import { byId } from "./draw.js";
import { lasting } from "./storage.js";

/** @param {() => void} onChange Redraws what took its colours from the theme. */
export function offerSunlight(onChange) {
  const apply = (isOn) => {
    document.documentElement.classList.toggle("sunlight", isOn);
    byId("sunlight").setAttribute("aria-pressed", isOn);
  };
  apply(lasting.getItem("theme") === "sunlight");
  byId("sunlight").onclick = () => {
    const isOn = !document.documentElement.classList.contains("sunlight");
    apply(isOn);
    onChange();
    lasting.setItem("theme", isOn ? "sunlight" : "dark");
  };
}
