// Helpers for elements, canvases and numbers.

import { html } from "./plots.js";

export const byId = (id) => document.getElementById(id);

// Strings among the children become text, never markup. All names reach the page this way.
export const element = (tag, ...children) => html(tag, {}, children);

/** @param {boolean} [isPressed] For a button that shows a choice. */
export function button(content, onclick, isPressed) {
  const state = isPressed === undefined ? {} : { "aria-pressed": isPressed };
  return Object.assign(html("button", { type: "button", ...state }, [content]), { onclick });
}

export function swatch(rgb) {
  const patch = html("i", { class: "swatch" });
  patch.style.background = `rgb(${rgb})`;
  return patch;
}

/** The terms and descriptions of a list, from pairs of texts. */
export const pairs = (facts) => facts.flatMap(([name, text]) => [element("dt", name), element("dd", text)]);

/** @param {"" | "waiting" | "refused"} kind */
export function showStatus(status, kind, text) {
  status.className = kind;
  // A screen reader would say it again.
  if (status.textContent !== text) status.textContent = text;
}

export const color = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

export const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

// Clears a canvas, and gives a pen that counts in CSS pixels.
export function fresh(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  pen.textBaseline = "middle";
  return { pen, width, height };
}

export const count = (value) => value.toLocaleString("en");
export const measure = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });
export const coordinates = ([latitude, longitude]) =>
  `${latitude.toFixed(6)}, ${(longitude - 360 * Math.round(longitude / 360)).toFixed(6)}`;
export const clock = (unixSeconds) => new Date(unixSeconds * 1000).toISOString().slice(-13, -5);
