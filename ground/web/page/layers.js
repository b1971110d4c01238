// What the map can show. A layer is offered once the flight has a record of its product.
//
// A layer of pixels has
//   Values                       the typed array that holds them
//   color(flight, values, i)     pixel i as [red, green, blue], or null for nothing
//   describe(flight, values, i)  pixel i in words
//   legend(flight)               a list of { name, rgb }
// A layer of marks, drawn over any of those, has instead
//   mark(pen, flight, place)     where place(line, sample) is a point [x, y] on the canvas

const UNKNOWN = 65535;
const WHITE = [255, 255, 255];
const ALERT_COLOR = [255, 64, 255];
const ALERT_RADIUS = 12;

function classOf(flight, label) {
  if (label === 0) return { name: "No data", rgb: null };
  if (label === UNKNOWN) return { name: "Unknown", rgb: WHITE };
  // Tiles may come before the manifest.
  return flight.manifest?.legend[label - 1] ?? {
    name: `Class ${label}`,
    rgb: [97, 57, 139].map((step) => 60 + ((label * step) % 180)),
  };
}

// As in confidence.png.
const confidenceColor = (percent) =>
  [[70, 250], [20, 230], [110, 80]].map(([low, high]) => Math.round(low + ((high - low) * percent) / 100));

// Tiles may come before the codebook.
const codeColor = (flight, code) => flight.all("codebook").at(-1)?.colors[code - 1] ?? [code, code, code];

function markAlerts(pen, flight, place) {
  pen.save();
  pen.beginPath();
  for (const { line, sample } of flight.all("alert")) {
    const [x, y] = place(line + 0.5, sample + 0.5);
    if (y < -ALERT_RADIUS || y > pen.canvas.clientHeight + ALERT_RADIUS) continue;
    pen.moveTo(x + ALERT_RADIUS, y);
    pen.arc(x, y, ALERT_RADIUS, 0, 2 * Math.PI);
  }
  // A dark edge shows the ring on any colour.
  Object.assign(pen, { strokeStyle: "black", lineWidth: 6 }).stroke();
  Object.assign(pen, { strokeStyle: `rgb(${ALERT_COLOR})`, lineWidth: 3 }).stroke();
  pen.restore();
}

export const LAYERS = [
  {
    product: "classes",
    title: "Classes",
    Values: Uint16Array,
    color: (flight, labels, i) => classOf(flight, labels[i]).rgb,
    describe: (flight, labels, i) => classOf(flight, labels[i]).name,
    legend: (flight) => [...(flight.manifest?.legend ?? []), classOf(flight, UNKNOWN)],
  },
  {
    product: "confidence",
    title: "Confidence",
    Values: Uint8Array,
    color: (flight, percents, i) => (percents[i] === 0 ? null : confidenceColor(percents[i])),
    describe: (flight, percents, i) => (percents[i] === 0 ? "No data" : `Confidence ${percents[i]}%`),
    legend: () => [1, 50, 100].map((percent) => ({ name: `${percent}%`, rgb: confidenceColor(percent) })),
  },
  {
    product: "preview",
    title: "Preview",
    Values: Uint16Array,
    color: (flight, codes, i) => (codes[i] === 0 ? null : codeColor(flight, codes[i])),
    describe: (flight, codes, i) => (codes[i] === 0 ? "No data" : `Code ${codes[i]}`),
    legend: () => [],
  },
  { product: "alert", mark: markAlerts },
];
