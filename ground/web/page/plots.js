// Plots of the vehicle's health over its last ten minutes.

import { byId, clock, color, element, fresh, measure, roundUp } from "./draw.js";

const WINDOW_S = 600;
const RATE_SPAN = 3;

// Averaged over a few records, since tiles leave in bursts. A restart begins the count anew.
function kilobitsPerSecond(health, i) {
  const [before, now] = [health[Math.max(i - RATE_SPAN, 0)], health[i]];
  const [bytes, seconds] = [now.bytes_sent - before.bytes_sent, now.unix_s - before.unix_s];
  return bytes >= 0 && seconds > 0 ? bytes / seconds / 125 : null;
}

const PLOTS = [
  {
    title: "Power",
    value: (health, i) => health[i].power_w,
    unit: (latest) => (latest.power_measured ? "W" : "W, modelled"),
  },
  { title: "Latency", value: (health, i) => health[i].latency_ms, unit: () => "ms" },
  { title: "Link", value: kilobitsPerSecond, unit: () => "kbit/s" },
];

// Runs of points between the readings that are missing.
function runsOf(health, plot) {
  const runs = [[]];
  health.forEach(({ unix_s: time }, i) => {
    const value = plot.value(health, i);
    if (value === null) runs.push([]);
    else runs.at(-1).push({ time, value });
  });
  return runs.filter((run) => run.length > 0);
}

function drawRun(pen, points, floor) {
  pen.beginPath();
  pen.moveTo(...points[0]);
  for (const point of points) pen.lineTo(...point);
  pen.stroke();
  pen.lineTo(points.at(-1)[0], floor);
  pen.lineTo(points[0][0], floor);
  pen.fill();
}

function draw(canvas, runs, start, end) {
  const { pen, width, height } = fresh(canvas);
  if (runs.length === 0) return;
  const [left, right, ceiling, floor] = [48, width - 12, 10, height - 20];
  const most = roundUp(runs.flat().reduce((high, { value }) => Math.max(high, value), 0) || 1);
  const x = (time) => left + ((right - left) * (time - start)) / (end - start || 1);
  const y = (value) => floor - ((floor - ceiling) * value) / most;

  pen.textAlign = "right";
  for (const value of [0, most / 2, most]) {
    pen.fillStyle = color("rule");
    pen.fillRect(left, Math.round(y(value)), right - left, 1);
    pen.fillStyle = color("quiet");
    pen.fillText(measure(value), left - 6, y(value), left - 8);
  }
  pen.fillText(`${clock(end)} UTC`, right, floor + 12);
  pen.textAlign = "left";
  pen.fillText(clock(start), left, floor + 12);

  Object.assign(pen, { lineWidth: 1.5, lineCap: "round", lineJoin: "round" });
  Object.assign(pen, { strokeStyle: color("accent"), fillStyle: `${color("accent")}22` });
  for (const run of runs) drawRun(pen, run.map(({ time, value }) => [x(time), y(value)]), floor);
}

export class Plots {
  #health = [];
  #views = PLOTS.map((plot) => ({ plot, latest: element("output"), canvas: element("canvas") }));

  constructor() {
    for (const { plot, latest, canvas } of this.#views) {
      const bar = element("div", element("h2", plot.title), latest);
      bar.className = "bar";
      byId("plots").append(bar, canvas);
    }
    new ResizeObserver(() => this.#draw()).observe(byId("plots"));
  }

  // `health` is in order of time.
  show(health) {
    this.#health = health.filter(({ unix_s: time }) => time >= health.at(-1).unix_s - WINDOW_S);
    this.#draw();
  }

  #draw() {
    const health = this.#health;
    for (const { plot, latest, canvas } of this.#views) {
      const runs = runsOf(health, plot);
      const value = runs.at(-1)?.at(-1).value;
      latest.value = value === undefined ? "no reading" : `${measure(value)} ${plot.unit(health.at(-1))}`;
      draw(canvas, runs, health[0]?.unix_s, health.at(-1)?.unix_s);
    }
  }
}
