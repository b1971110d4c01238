// Helpers for elements, canvases and numbers.

export const byId = (id) => document.getElementById(id);

// Strings among the children become text, never markup. All names reach the page this way.
export function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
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

// The smallest of 1, 2, 5, 10, 20 and so on that is at least `value`.
export function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((factor) => factor * power >= value) ?? 10);
}

export const count = (value) => value.toLocaleString("en");
export const measure = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });
export const clock = (unixSeconds) => new Date(unixSeconds * 1000).toISOString().slice(-13, -5);
