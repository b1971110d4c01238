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

function classOf(flight, label) {
  if (label === 0) return { name: "No data", rgb: null };
  if (label === UNKNOWN) return { name: "Unknown", rgb: WHITE };
  // Tiles may come before the manifest.
  return flight.manifest?.legend[label - 1] ?? {
    name: `Class ${label}`,
    rgb: [97, 57, 139].map((step) => 60 + ((label * step) % 180)),
  };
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
];
