// The report. It is embedded after charts.js, in the same module.

const profile = JSON.parse(document.getElementById("figures").textContent);
const mebibytes = (bytes) => (bytes / 2 ** 20).toFixed(2);
const percent = (share) => (share === null ? null : 100 * share);
const limitOf = (name, value) => (value === null ? null : { name: `${name} ${figure(value)}`, value });

function describePower({ source, meter, mode, idle_watts }, board) {
  if (source === "absent") return "Energy is absent: no meter and no model.";
  const origin = source === "measured" ? `measured by ${meter}` : `modelled for a ${board} board, not measured`;
  return `Energy is ${origin}${mode ? `, in mode ${mode}` : ""}. Idling takes ${figure(idle_watts)} W.`;
}

function tierTable(tiers) {
  return table(
    ["Tier", "Accuracy, %", "Lines/s", "p50, ms", "p99, ms", "Watts", "J/megapixel", "Above idle", "Energy"],
    tiers.map(({ name, accuracy, lines_per_second, latency_ms, energy }) =>
      [name, percent(accuracy), lines_per_second, latency_ms.p50, latency_ms.p99, energy.watts,
       energy.joules_per_megapixel, energy.joules_per_megapixel_above_idle, energy.source]));
}

function tierBars(title, tiers, valueOf, limit = null) {
  const row = (tier, index) =>
    ({ name: tier.name, parts: [{ name: tier.name, value: valueOf(tier), colour: colour(index) }] });
  return bars(title, tiers.map(row), limit);
}

function accuracyPlot(tiers, source) {
  const title = "Accuracy against energy";
  const points = tiers
    .map((tier, index) => ({ name: tier.name, x: tier.energy.joules_per_megapixel,
                             y: percent(tier.accuracy), colour: colour(index) }))
    .filter((point) => point.x !== null && point.y !== null);
  if (points.length > 0) {
    return scatter(title, `joules per megapixel, ${source}`, "% right, on held-out pixels", points);
  }
  return html("div", {}, html("h3", {}, title),
              html("p", {}, "This needs watts, and a model trained on enough labels to hold some out."));
}

function powerPlot({ samples }, tiers) {
  const budget = profile.mission.power_w;
  if (samples.length < 2) {
    if (tiers[0].energy.source === "absent") return [];
    return tierBars(`Joules per megapixel, ${tiers[0].energy.source}`, tiers,
                    (tier) => tier.energy.joules_per_megapixel);
  }
  const most = samples.reduce((highest, sample) => Math.max(highest, sample.watts), budget ?? 0);
  const end = samples.at(-1).seconds;
  return plane("Power while idle, and then on each tier in turn", { name: "seconds", least: 0, most: end },
    { name: "watts, measured", least: 0, most }, (x, y) => [
      curve(samples.map(({ seconds, watts }) => [seconds, watts]), x, y),
      budget === null ? [] : rule(x(0), y(budget), x(end), y(budget), "limit")]);
}

// A colour means one thing on the whole page: first come the tiers, and then the stages.
const stageNames = [...new Set(profile.backends.flatMap((backend) =>
  backend.tiers.flatMap((tier) => tier.stages.map((stage) => stage.name))))];

function stagePlot(tiers) {
  const coloured = (name) => ({ name, colour: colour(tiers.length + stageNames.indexOf(name)) });
  const rows = tiers.map((tier) =>
    ({ name: tier.name, parts: tier.stages.map(({ name, tile_ms }) => ({ ...coloured(name), value: tile_ms })) }));
  const shown = new Set(rows.flatMap((row) => row.parts.map((part) => part.name)));
  return [bars("Milliseconds a tile, by stage", rows, null, 1040), legend([...shown].map(coloured))];
}

function verdict({ go, objection, tier, findings }) {
  if (go === null) return html("p", {}, `There is no verdict: ${objection}`);
  return html("div", { class: `verdict ${go ? "go" : "no-go"}` },
    html("strong", {}, go ? `Go, starting on ${tier}` : "No-go"),
    findings.map(({ severity, text }) => html("p", {}, `${severity === "warning" ? "Warning" : "Fault"}: ${text}.`)));
}

function stageTable(tier, index) {
  return html("details", index === 0 ? { open: "" } : {}, html("summary", {}, `Stages of ${tier.name}`),
    table(["Stage", "ms a tile", "Model, MiB", "Outputs, MiB", "Scratch, MiB", "J/megapixel, modelled"],
      tier.stages.map((stage) =>
        [stage.name, stage.tile_ms, mebibytes(stage.model_bytes), mebibytes(stage.output_bytes),
         mebibytes(stage.scratch_bytes), stage.energy.joules_per_megapixel])));
}

function memoryTable({ items }) {
  return [html("h3", {}, "Memory for the stages, all tiers together"),
          table(["For", "Host, MiB", "Device, MiB"],
                items.map((item) => [item.name, mebibytes(item.host_bytes), mebibytes(item.device_bytes)])),
          html("p", {}, "swathed --check adds the tile ring, the queues and the program itself.")];
}

function section({ backend, device, threads, board, power, tiers, memory, ...checked }) {
  const { line_rate_hz, latency_ms } = profile.mission;
  return html("section", {},
    html("h2", {}, backend === "cpu" ? `CPU: ${threads} thread${threads === 1 ? "" : "s"}` : `CUDA: ${device}`),
    verdict(checked),
    html("p", {}, describePower(power, board)),
    tierTable(tiers),
    html("div", { class: "pair" },
      accuracyPlot(tiers, tiers[0].energy.source),
      powerPlot(power, tiers),
      tierBars("Highest sustainable lines a second", tiers, (tier) => tier.lines_per_second,
               limitOf("sensor", line_rate_hz)),
      tierBars("Latency in milliseconds, p99", tiers, (tier) => tier.latency_ms.p99,
               limitOf("budget", latency_ms))),
    stagePlot(tiers),
    html("h3", {}, "Time, memory and energy by stage"),
    tiers.map(stageTable),
    memoryTable(memory));
}

const { lines, samples, bands } = profile.tile;
document.getElementById("workload").textContent =
  `Lines: ${profile.source}. Model: ${profile.model}. ` +
  `A tile is ${lines} lines × ${samples} samples × ${bands} bands.`;
document.querySelector("main").append(...profile.backends.map(section));
