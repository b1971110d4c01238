// The report's tables and charts. It is embedded after web/page/plots.js, in the same module.

const COLOURS = ["#4477aa", "#ee6677", "#228833", "#ccbb44", "#66ccee", "#aa3377", "#ee7733", "#999999",
                 "#5533bb", "#00bb99", "#884411", "#ffaacc", "#aadd44", "#cc1111", "#bb99ff", "#115555",
                 "#ffcc88", "#dd44ee", "#667700", "#1144ff", "#aaeecc", "#554466", "#ffee00", "#bb8877"];

// Beyond the list, each hue lies the golden angle from the last, so that none comes twice.
function colour(index) {
  return COLOURS[index] ?? `hsl(${((index * 137.508) % 360).toFixed(1)} 60% ${35 + 15 * (index % 3)}%)`;
}

const ruler = Object.assign(document.createElement("canvas").getContext("2d"),
                            { font: "12px system-ui, sans-serif" });
const widthOf = (text) => ruler.measureText(text).width;
const widest = (texts) => Math.max(...texts.map(widthOf));

function shortened(text, width) {
  if (widthOf(text) <= width) return text;
  const letters = [...text].slice(0, 80);
  while (widthOf(`${letters.join("")}…`) > width) letters.pop();
  return `${letters.join("")}…`;
}

function table(heads, rows) {
  const row = (tag) => (cells) =>
    html("tr", {}, cells.map((cell) => html(tag, {}, typeof cell === "string" ? cell : figure(cell))));
  return html("div", { class: "scrolls" }, html("table", {}, row("th")(heads), rows.map(row("td"))));
}

// Each entry is {name, colour}.
function legend(entries) {
  return html("div", { class: "legend" }, entries.flatMap((entry) =>
    [html("span", {}, html("i", { style: `background: ${entry.colour}` }), entry.name), " "]));
}

// Each row is {name, parts: [{name, value, colour}]}, and `limit` is {name, value} or null. Names and
// totals have columns of their own, where no bar or line reaches.
function bars(title, rows, limit = null, width = 500) {
  const [top, pitch] = [18, 28];
  const bottom = top + rows.length * pitch;
  const totals = rows.map((row) => row.parts.reduce((sum, part) => sum + part.value, 0));
  const names = rows.map((row) => shortened(row.name, 150));
  const most = Math.max(...totals, limit?.value ?? 0);
  const tickWidth = Math.max(widthOf(figure(2 * most)), widthOf(figure(most / 7))) + 16;
  const left = widest(names) + 10;
  const right = width - Math.max(widest(totals.map(figure)) + 12, tickWidth / 2);
  const x = scale({ least: 0, most, steps: Math.min(5, Math.floor((right - left) / tickWidth)) }, left, right);
  const drawRow = (row, index) => {
    const y = top + index * pitch;
    let end = 0;
    const boxes = row.parts.map((part) =>
      svg("rect", { x: x(end), width: x((end += part.value)) - x(end - part.value), y: y + 4,
                    height: pitch - 8, fill: part.colour },
          svg("title", {}, `${part.name}: ${figure(part.value)}`)));
    return [label(left - 8, y + 18, "end", names[index]), ...boxes,
            label(width, y + 18, "end", figure(totals[index]))];
  };
  const drawLimit = ({ name, value }) =>
    [rule(x(value), top - 2, x(value), bottom, "limit"),
     label(x(value), top - 6, x(value) > width / 2 ? "end" : "start", name, "axis")];
  return html("div", {}, html("h3", {}, title), canvas(width, bottom + 22, title,
    x.ticks.map((tick) => [rule(x(tick), top, x(tick), bottom),
                           label(x(tick), bottom + 16, "middle", figure(tick), "axis")]),
    rows.map(drawRow),
    limit ? drawLimit(limit) : []));
}

const plane = (title, ...rest) => html("div", {}, html("h3", {}, title), grid(title, ...rest));

// Each point is {name, x, y, colour}. Points may lie close together, so a legend has their names.
function scatter(title, xName, yName, points) {
  const ys = points.map((point) => point.y);
  const across = { name: xName, least: 0, most: Math.max(...points.map((point) => point.x)) };
  const up = { name: yName, least: Math.max(0, Math.min(...ys) - 1), most: Math.min(100, Math.max(...ys) + 1) };
  const plot = plane(title, across, up, (x, y) => points.map((point) =>
    svg("circle", { cx: x(point.x), cy: y(point.y), r: 5, fill: point.colour },
        svg("title", {}, `${point.name}: ${figure(point.x)}, ${figure(point.y)}`))));
  plot.append(legend(points));
  return plot;
}
