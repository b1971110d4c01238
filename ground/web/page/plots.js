// SVG plots, for the live page and the profile report. The report embeds this file, so it
// imports nothing. Names come from users' files, so they only ever become text nodes.

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(2));
  return node;
}
export const html = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);
export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const label = (x, y, anchor, text, kind = "") =>
  svg("text", { x, y, "text-anchor": anchor, class: kind }, text);
const rule = (x1, y1, x2, y2, kind = "grid") => svg("line", { x1, y1, x2, y2, class: kind });
const canvas = (width, height, title, ...parts) =>
  svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title }, ...parts);

function figure(value) {
  if (value === null) return "–";
  const digits = Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  return value.toLocaleString("en", digits);
}

// The smallest of 1, 2, 5, 10, 20 and so on that is at least `value`.
export function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((factor) => factor * power >= value) ?? 10);
}

// Maps the values from `least` to `most`, widened to round ticks, onto the pixels `from` to `to`.
function scale({ least, most, steps = 5 }, from, to) {
  const step = roundUp((most - least || 1) / steps);
  const first = Math.floor(least / step);
  const last = Math.max(Math.ceil(most / step), first + 1);
  const place = (value) => from + ((value / step - first) / (last - first)) * (to - from);
  place.ticks = Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step);
  return place;
}

// `draw(x, y)` gives what lies on the grid. Each axis is {least, most}, and may have a `name`, a
// number of `steps`, and across a `format` for its ticks.
export function grid(title, across, up, draw, width = 500, height = 270) {
  const [left, right, top, bottom] = [48, width - 50, up.name ? 26 : 10, height - (across.name ? 40 : 20)];
  const x = scale(across, left, right);
  const y = scale(up, bottom, top);
  return canvas(width, height, title,
    x.ticks.map((tick) => [rule(x(tick), top, x(tick), bottom),
                           label(x(tick), bottom + 16, "middle", (across.format ?? figure)(tick), "axis")]),
    y.ticks.map((tick) => [rule(left, y(tick), right, y(tick)),
                           label(left - 6, y(tick) + 4, "end", figure(tick), "axis")]),
    label((left + right) / 2, height - 4, "middle", across.name ?? "", "axis"),
    label(left, top - 12, "start", up.name ?? "", "axis"),
    draw(x, y));
}

// A line through `points`, each of which is [across, up].
export const curve = (points, x, y) =>
  svg("polyline", { points: points.map(([across, up]) => `${x(across)},${y(up)}`).join(" "), class: "curve" });

// A column for each of `bins`, which is [from, to, height].
export const columns = (bins, x, y) =>
  bins.map(([from, to, height]) =>
    svg("rect", { x: x(from), y: y(height), width: x(to) - x(from), height: y(0) - y(height), class: "column" }));
