// Helpers for elements, canvases and numbers.

import { html } from "./plots.js";

export const byId = (id) => document.getElementById(id);

// Strings among the children become text, never markup. All names reach the page this way.
export const element = (tag, ...children) => html(tag, {}, children);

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
export const clock = (unixSeconds) => new Date(unixSeconds * 1000).toISOString().slice(-13, -5);
