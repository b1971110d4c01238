// Tables and SVG plots, for the live page and the profile report. The report embeds this file, so it
// imports nothing. Names come from users' files, so they only ever become text nodes.

const COLOURS = ["#4477aa", "#ee6677", "#228833", "#ccbb44", "#66ccee", "#aa3377", "#ee7733",
                 "#009988", "#999999", "#8866cc", "#996644", "#bbcc77"];
const colour = (index) => COLOURS[index % COLOURS.length];

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(2));
  return node;
}
export const html = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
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

function table(heads, rows) {
  const row = (tag) => (cells) =>
    html("tr", {}, cells.map((cell) => html(tag, {}, typeof cell === "string" ? cell : figure(cell))));
  return html("div", { class: "scrolls" }, html("table", {}, row("th")(heads), rows.map(row("td"))));
}

function legend(names) {
  return html("div", { class: "legend" }, names.flatMap((name, index) =>
    [html("span", {}, html("i", { style: `background: ${colour(index)}` }), name), " "]));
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

// Each row is {name, parts: [{name, value, colour}]}, and `limit` is {name, value} or null.
function bars(title, rows, limit = null, width = 500) {
  const [left, top, pitch] = [110, 18, 28];
  const bottom = top + rows.length * pitch;
  const total = (row) => row.parts.reduce((sum, part) => sum + part.value, 0);
  const x = scale({ least: 0, most: Math.max(...rows.map(total), limit?.value ?? 0) }, left, width - 50);
  const drawRow = (row, index) => {
    const y = top + index * pitch;
    let end = 0;
    const boxes = row.parts.map((part) =>
      svg("rect", { x: x(end), width: x((end += part.value)) - x(end - part.value), y: y + 4,
                    height: pitch - 8, fill: part.colour },
          svg("title", {}, `${part.name}: ${figure(part.value)}`)));
    return [label(left - 8, y + 18, "end", row.name), ...boxes,
            label(x(end) + 6, y + 18, "start", figure(end))];
  };
  return html("div", {}, html("h3", {}, title), canvas(width, bottom + 22, title,
    x.ticks.map((tick) => [rule(x(tick), top, x(tick), bottom),
                           label(x(tick), bottom + 16, "middle", figure(tick), "axis")]),
    rows.map(drawRow),
    limit ? [rule(x(limit.value), top - 2, x(limit.value), bottom, "limit"),
             label(x(limit.value), top - 6, "middle", limit.name, "axis")] : []));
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
const plane = (title, ...rest) => html("div", {}, html("h3", {}, title), grid(title, ...rest));

// A line through `points`, each of which is [across, up].
export const curve = (points, x, y) =>
  svg("polyline", { points: points.map(([across, up]) => `${x(across)},${y(up)}`).join(" "), class: "curve" });

// Each point is {name, x, y, colour}. A name moves down until it covers no other.
function scatter(title, xName, yName, points) {
  const ys = points.map((point) => point.y);
  const across = { name: xName, least: 0, most: Math.max(...points.map((point) => point.x)) };
  const up = { name: yName, least: Math.max(0, Math.min(...ys) - 1), most: Math.min(100, Math.max(...ys) + 1) };
  const taken = [];
  return plane(title, across, up, (x, y) => points.map((point) => {
    const spot = { x: x(point.x) + 9, y: y(point.y) + 4 };
    const covers = (other) => Math.abs(other.x - spot.x) < 60 && Math.abs(other.y - spot.y) < 13;
    while (taken.some(covers)) spot.y += 4;
    taken.push(spot);
    return [svg("circle", { cx: x(point.x), cy: y(point.y), r: 5, fill: point.colour },
                svg("title", {}, `${point.name}: ${figure(point.x)}, ${figure(point.y)}`)),
            label(spot.x, spot.y, "start", point.name)];
  }));
}
