#include "firmware/swathed/report.hpp"

#include <iomanip>
#include <sstream>

#include <nlohmann/json.hpp>

#include "firmware/log.hpp"
#include "firmware/swathed/process_memory.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

using Json = nlohmann::ordered_json;
using kernels::join_text;

double milliseconds(std::chrono::nanoseconds time) {
  return std::chrono::duration<double, std::milli>(time).count();
}

double mebibytes(std::size_t bytes) {
  return static_cast<double>(bytes) / kMebibyte;
}

std::string printed(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json tiers_json(const RunReport& run) {
  Json tiers = Json::array();
  for (std::size_t tier = 0; tier < run.model.tiers.size(); ++tier) {
    tiers.push_back(
        {{"name", run.model.tiers[tier].name}, {"tiles", run.flight.tiles_by_tier[tier]}});
  }
  return tiers;
}

}  // namespace

std::string to_text(const CheckReport& check) {
  const pipeline::TileFormat& format = check.plan.format;
  std::ostringstream text;
  text << std::fixed << std::setprecision(1);
  text << "Back end:  " << to_string(check.backend) << " (" << check.device << ")\n"
       << "Tiles:     " << format.lines << " lines x " << format.line.samples << " samples x "
       << format.line.bands << " bands, " << check.plan.ring_tiles << " in the ring\n\n";
  const auto row = [&text](std::string_view name, const auto& host, const auto& device) {
    text << std::left << std::setw(28) << name << std::right << std::setw(10) << host
         << std::setw(10) << device << '\n';
  };
  row("Memory in MiB", "host", "device");
  for (const auto& [name, host_bytes, device_bytes] : check.plan.memory.items) {
    row("  " + name, mebibytes(host_bytes), mebibytes(device_bytes));
  }
  text << "\nTotal:     " << mebibytes(check.plan.memory.total_bytes()) << " MiB, of a budget of "
       << check.budget_mib << '\n';
  if (check.self_test) {
    text << "Self-test: passed; a tile of noise took " << milliseconds(*check.self_test) << " ms\n";
  }
  text << "Verdict:   " << (check.self_test ? "go" : "no-go") << '\n';
  return text.str();
}

std::string to_json(const CheckReport& check) {
  Json items = Json::array();
  for (const auto& [name, host_bytes, device_bytes] : check.plan.memory.items) {
    items.push_back({{"name", name}, {"host_bytes", host_bytes}, {"device_bytes", device_bytes}});
  }
  return printed(
      {{"go", check.self_test.has_value()},
       {"backend", to_string(check.backend)},
       {"device", check.device},
       {"memory",
        {{"planned_bytes", check.plan.memory.total_bytes()},
         {"budget_bytes", check.budget_mib * kMebibyte},
         {"items", items}}},
       {"self_test_ms", check.self_test ? Json(milliseconds(*check.self_test)) : Json()}});
}

void log_outcome(const RunReport& run) {
  const FlightReport& flight = run.flight;
  log_info(join_text("flight ", flight_name(flight.flight),
                     flight.ended ? " ended: " : " stopped: ", flight.lines_processed,
                     " lines processed, ", flight.lines_lost, " lost, ",
                     flight.downlink.link.bytes_sent, " bytes sent"));
  if (flight.packets_waiting > 0) {
    log_warning(join_text("the outbox keeps ", flight.packets_waiting,
                          " unacknowledged packets for the next start"));
  }
}

std::string to_json(const RunReport& run) {
  const FlightReport& flight = run.flight;
  const LatencyHistogram& latency = flight.downlink.latency;
  const std::chrono::nanoseconds first_line =
      flight.first_line_time.value_or(std::chrono::nanoseconds{});
  const double seconds = flight.lines_processed == 0
                             ? 0
                             : milliseconds(flight.downlink.last_stored - first_line) / 1000;
  return printed(
      {{"backend", to_string(run.backend)},
       {"flight", flight_name(flight.flight)},
       {"resumed", flight.resumed},
       {"ended", flight.ended},
       {"lines_in", flight.lines_processed + flight.lines_lost},
       {"lines_processed", flight.lines_processed},
       {"lines_lost", flight.lines_lost},
       {"lines_per_second", seconds > 0 ? double(flight.lines_processed) / seconds : 0.0},
       {"compute_seconds", seconds},
       {"first_line_monotonic_ns", first_line.count()},
       {"downlink_bytes", flight.downlink.link.bytes_sent},
       {"packets_sent", flight.downlink.link.packets_sent},
       {"packets_waiting", flight.packets_waiting},
       {"latency_ms",
        {{"p50", milliseconds(latency.quantile(0.5))},
         {"p99", milliseconds(latency.quantile(0.99))},
         {"max", milliseconds(latency.max())}}},
       {"memory", {{"planned_bytes", run.planned_bytes}, {"peak_bytes", run.peak_bytes}}},
       {"energy", {{"joules", nullptr}, {"source", "absent"}}},
       {"tiers", tiers_json(run)}});
}

}  // namespace swathe::firmware
