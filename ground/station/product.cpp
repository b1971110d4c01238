#include "ground/station/product.hpp"

#include <vector>

#include "firmware/wire/label_codec.hpp"
#include "firmware/wire/message.hpp"
#include "ground/cli/report.hpp"
#include "ground/station/extra_products.hpp"
#include "ground/station/health.hpp"

namespace swathe::ground {
namespace {

double seconds(firmware::UnixTime time) {
  return std::chrono::duration<double>(time.time_since_epoch()).count();
}

Description describe(const auto& /*no_product*/) {
  return {};
}

Description describe(const firmware::Manifest& manifest) {
  std::vector<Report> legend;
  for (const auto& [name, rgb] : manifest.legend) {
    legend.push_back(Report().add("name", name).add("rgb", std::vector(rgb.begin(), rgb.end())));
  }
  return {"manifest", Report()
                          .add("unix_s", seconds(manifest.start))
                          .add("samples", manifest.samples)
                          .add("bands", manifest.bands)
                          .add("tile_lines", manifest.tile_lines)
                          .add("expected_lines", manifest.expected_lines)
                          .add("tiers", manifest.tiers)
                          .add("legend", legend)};
}

Description describe(const firmware::ClassTile& tile) {
  const auto labels = firmware::decode_labels(tile.labels, tile.lines, tile.samples);
  const std::span bytes = std::as_bytes(labels.flat());
  return {kClasses.name,
          Report()
              .add("first_line", tile.first_line)
              .add("lines", tile.lines)
              .add("samples", tile.samples)
              .add("lost_lines", tile.lost_lines)
              .add("drift", tile.drift_share),
          Raster{kClasses,
                 tile.first_line,
                 tile.samples,
                 {reinterpret_cast<const char*>(bytes.data()), bytes.size()}}};
}

Description describe(const firmware::FlightEnd& end) {
  return {"end", Report().add("lines", end.lines).add("lines_lost", end.lines_lost)};
}

Description describe(const firmware::Event& event) {
  return {"event", Report()
                       .add("unix_s", seconds(event.time))
                       .add("line", event.line)
                       .add("kind", event.kind)
                       .add("reason", event.reason)
                       .add("text", event.text)};
}

Description describe(const firmware::Health& health) {
  return {"health", Report().add("unix_s", seconds(health.time)).add_all(readings(health))};
}

Description describe(const firmware::Dropped& dropped) {
  std::vector<Report> runs;
  for (const firmware::Dropped::Run& run : dropped.runs) {
    runs.push_back(Report()
                       .add("flight", firmware::flight_name(run.flight))
                       .add("first_sequence", run.first_sequence)
                       .add("messages", run.messages)
                       .add("priority", static_cast<std::uint32_t>(run.priority))
                       .add("first_line", run.first_line)
                       .add("lines", run.lines));
  }
  return {"dropped", Report().add("reason", dropped.reason).add("runs", runs)};
}

Description describe(const firmware::CommandResult& result) {
  return {"result", Report()
                        .add("id", std::to_string(result.id))
                        .add("done", result.done)
                        .add("text", result.text)};
}

}  // namespace

std::optional<Product> decode_product(const firmware::Packet& packet) {
  const firmware::Message message = firmware::decode_message(packet.payload);
  Description description = std::visit([](const auto& kind) { return describe(kind); }, message);
  if (description.name.empty()) return {};
  const auto* health = std::get_if<firmware::Health>(&message);
  const Report record = Report()
                            .add("product", description.name)
                            .add("sequence", packet.envelope.sequence)
                            .add("tier", health != nullptr ? health->tier : packet.envelope.tier)
                            .add_all(description.fields);
  const bool changes_map = description.raster || description.store ||
                           std::holds_alternative<firmware::Manifest>(message) ||
                           std::holds_alternative<firmware::FlightEnd>(message);
  return Product{description.name, record.json_line(), std::move(description.raster), changes_map,
                 std::move(description.store)};
}

}  // namespace swathe::ground
