#include "ground/profile/reports.hpp"

#include <cmath>

#include "hal/text/text.hpp"

namespace swathe::ground {
namespace {

using hal::EnergySource;
using Value = Report::Value;

struct EmbeddedFile {
  const char* name;
  std::string_view text;
};

constexpr EmbeddedFile kPageParts[] = {
#include <embedded/profile_page.inc>
};

Value or_null(const std::string& text) {
  return text.empty() ? Value() : Value(text);
}

Value unless_absent(EnergySource source, double figure) {
  return source == EnergySource::absent ? Value() : Value(figure);
}

double percentile_ms(const TierProfile& tier, double share) {
  const double rank = std::ceil(share * static_cast<double>(tier.latencies_s.size()));
  return 1000 * tier.latencies_s[static_cast<std::size_t>(rank) - 1];
}

double megapixels_per_second(const Workload& workload, const TierProfile& tier) {
  return tier.lines_per_second * static_cast<double>(workload.format.line.samples) / 1e6;
}

/// No meter is quick enough for one stage, so each gets its share of the tier's joules by time.
Report::List stage_reports(const TierProfile& tier, double joules_per_megapixel) {
  double total_s = 0;
  for (const StageProfile& stage : tier.stages) total_s += stage.tile_s;
  const EnergySource source = std::min(tier.source, EnergySource::modelled);
  Report::List stages;
  for (const auto& [memory, tile_s] : tier.stages) {
    const Value joules = unless_absent(source, joules_per_megapixel * tile_s / total_s);
    stages.emplace_back(
        Report()
            .add("name", memory.name)
            .add("tile_ms", 1000 * tile_s)
            .add("model_bytes", memory.model_bytes)
            .add("output_bytes", memory.output_bytes)
            .add("scratch_bytes", memory.scratch_bytes)
            .add("energy",
                 Report().add("joules_per_megapixel", joules).add("source", to_string(source))));
  }
  return stages;
}

Report tier_report(const Workload& workload, const BackendProfile& backend, std::size_t index) {
  const pipeline::Tier& fitted = workload.model.tiers[index];
  const TierProfile& tier = backend.tiers[index];
  const double megapixels = megapixels_per_second(workload, tier);
  const Value above_idle =
      tier.source == backend.idle_source
          ? unless_absent(tier.source, (tier.watts - backend.idle_w) / megapixels)
          : Value();
  return Report()
      .add("name", fitted.name)
      .add("accuracy", fitted.held_out_pixels > 0 ? Value(fitted.accuracy) : Value())
      .add("lines_per_second", tier.lines_per_second)
      .add("latency_ms", Report()
                             .add("p50", percentile_ms(tier, 0.5))
                             .add("p99", percentile_ms(tier, 0.99))
                             .add("max", percentile_ms(tier, 1))
                             .add("tiles", tier.latencies_s.size()))
      .add("energy",
           Report()
               .add("watts", unless_absent(tier.source, tier.watts))
               .add("joules_per_megapixel", unless_absent(tier.source, tier.watts / megapixels))
               .add("joules_per_megapixel_above_idle", above_idle)
               .add("source", to_string(tier.source)))
      .add("stages", stage_reports(tier, tier.watts / megapixels));
}

Report memory_report(const pipeline::MemoryPlan& plan) {
  Report::List items;
  for (const pipeline::MemoryItem& item : plan.items) {
    items.emplace_back(Report()
                           .add("name", item.name)
                           .add("host_bytes", item.host_bytes)
                           .add("device_bytes", item.device_bytes));
  }
  return Report().add("planned_bytes", plan.total_bytes()).add("items", items);
}

Report verdict_report(const Verdict& verdict) {
  Report::List findings;
  for (const auto& [severity, part, reason, text] : verdict.findings) {
    findings.emplace_back(Report()
                              .add("severity", severity)
                              .add("part", part)
                              .add("reason", reason)
                              .add("text", text));
  }
  return Report()
      .add("go", verdict.go)
      .add("objection", or_null(verdict.objection))
      .add("tier", verdict.tier)
      .add("findings", findings);
}

Report backend_report(const Workload& workload, const BackendProfile& backend) {
  Report::List tiers;
  for (std::size_t tier = 0; tier < backend.tiers.size(); ++tier) {
    tiers.emplace_back(tier_report(workload, backend, tier));
  }
  Report::List samples;
  for (const auto& [time_s, watts] : backend.power) {
    samples.emplace_back(Report().add("seconds", time_s).add("watts", watts));
  }
  return Report()
      .add("backend", to_string(backend.backend))
      .add("device", backend.device)
      .add("threads", backend.threads)
      .add("board", backend.meters.board)
      .add_all(verdict_report(backend.verdict))
      .add("memory", memory_report(backend.memory))
      .add("tiers", tiers)
      .add("power", Report()
                        .add("source", to_string(backend.idle_source))
                        .add("idle_watts", unless_absent(backend.idle_source, backend.idle_w))
                        .add("meter", backend.meters.meter)
                        .add("mode", or_null(backend.meters.power_mode))
                        .add("samples", samples));
}

void replace(std::string& text, const std::string& mark, std::string_view with) {
  text.replace(text.find(mark), mark.size(), with);
}

}  // namespace

Report profile_report(const Workload& workload, const config::Mission& mission,
                      std::span<const BackendProfile> backends) {
  Report::List reports;
  for (const BackendProfile& backend : backends)
    reports.emplace_back(backend_report(workload, backend));
  const pipeline::TileFormat& format = workload.format;
  const double line_rate_hz = workload.line_rate_hz;
  return Report()
      .add("go", backends.front().verdict.go)
      .add("objection", or_null(backends.front().verdict.objection))
      .add("source", workload.source)
      .add("model", workload.model_name)
      .add("tile", Report()
                       .add("lines", format.lines)
                       .add("samples", format.line.samples)
                       .add("bands", format.line.bands))
      .add("mission", Report()
                          .add("line_rate_hz", line_rate_hz > 0 ? Value(line_rate_hz) : Value())
                          .add("latency_ms", mission.budget.latency_ms)
                          .add("power_w", mission.budget.power_w))
      .add("backends", reports);
}

std::string profile_table(const Workload& workload, std::span<const BackendProfile> backends) {
  std::vector<std::vector<std::string>> rows{{"back end", "tier", "accuracy", "lines/s", "p50 ms",
                                              "p99 ms", "watts", "J/megapixel", "energy"}};
  for (const BackendProfile& backend : backends) {
    for (std::size_t index = 0; index < backend.tiers.size(); ++index) {
      const pipeline::Tier& fitted = workload.model.tiers[index];
      const TierProfile& tier = backend.tiers[index];
      const bool absent = tier.source == EnergySource::absent;
      rows.push_back({std::string(to_string(backend.backend)), hal::printable(fitted.name),
                      fitted.held_out_pixels > 0 ? fixed(fitted.accuracy, 3) : "-",
                      fixed(tier.lines_per_second, 0), fixed(percentile_ms(tier, 0.5), 1),
                      fixed(percentile_ms(tier, 0.99), 1), absent ? "-" : fixed(tier.watts, 1),
                      absent ? "-" : fixed(tier.watts / megapixels_per_second(workload, tier), 2),
                      std::string(to_string(tier.source))});
    }
  }
  return format_table(rows);
}

std::string profile_verdicts(std::span<const BackendProfile> backends) {
  std::string text;
  for (const BackendProfile& backend : backends) {
    const Verdict& verdict = backend.verdict;
    text.append("Verdict on ").append(to_string(backend.backend)).append(": ");
    if (!verdict.go) {
      text += "unknown; " + verdict.objection;
    } else {
      text +=
          *verdict.go ? "go, starting on " + hal::printable(verdict.tier.value_or("")) : "no-go";
    }
    for (const Verdict::Finding& finding : verdict.findings)
      text += "\n  " + finding.severity + ": " + hal::printable(finding.text);
    text += '\n';
  }
  return text;
}

std::string profile_trace(std::span<const BackendProfile> backends) {
  Report::List events;
  for (std::size_t index = 0; index < backends.size(); ++index) {
    const BackendProfile& backend = backends[index];
    // Each back end shows as a process. Whole microseconds keep nested spans nested.
    const auto event = [index](std::string_view name, const char* phase, double time_s) {
      return Report()
          .add("name", name)
          .add("ph", phase)
          .add("pid", index + 1)
          .add("tid", index + 1)
          .add("ts", std::llround(1e6 * time_s));
    };
    const std::string title = std::string(to_string(backend.backend)) + ": " + backend.device;
    events.emplace_back(event("process_name", "M", 0).add("args", Report().add("name", title)));
    for (const auto& [name, start_s, end_s] : backend.spans) {
      events.emplace_back(event(name, "X", start_s)
                              .add("dur", std::llround(1e6 * end_s) - std::llround(1e6 * start_s)));
    }
    for (const auto& [time_s, watts] : backend.power) {
      events.emplace_back(event("power", "C", time_s).add("args", Report().add("watts", watts)));
    }
  }
  return Report().add("displayTimeUnit", "ms").add("traceEvents", events).json();
}

std::string profile_page(const Report& profile) {
  std::string page(kPageParts[0].text);
  for (const auto& [name, text] : std::span(kPageParts).subspan(1)) {
    replace(page, "/*" + std::string(name) + "*/", text);
  }
  // With no '<' in it, no name can end the script that holds the figures.
  std::string figures;
  for (const char letter : profile.json())
    figures += letter == '<' ? "\\u003c" : std::string(1, letter);
  replace(page, "/*figures*/", figures);
  return page;
}

}  // namespace swathe::ground
