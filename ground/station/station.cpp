#include "ground/station/station.hpp"

#include <algorithm>
#include <stdexcept>

#include "kernels/core/require.hpp"

namespace swathe::ground {

Station::Station(StationOptions options, hal::StationLink& link, const hal::Clock& clock)
    : options_(std::move(options)),
      archive_(options_.folder),
      receiver_(options_.folder, archive_, link, clock,
                [this](std::string_view message) { warn(message); }),
      drawn_(archive_.published()) {
  draw_new_packets();
  restored_ = true;
}

void Station::receive() {
  receiver_.receive();
  draw_new_packets();
}

void Station::draw_new_packets() {
  while (const std::optional<Archive::Entry> entry = archive_.entry_after(drawn_)) {
    try {
      draw(firmware::unseal(entry->bytes));
    } catch (const std::invalid_argument& fault) {
      receiver_.refuse(fault);
    }
    drawn_ = entry->number;
  }
}

void Station::draw(const firmware::Packet& packet) {
  const std::uint64_t flight = packet.envelope.flight;
  const FlightLog log = log_of(flight);
  // What a killed station had logged since it last published is about to be logged again.
  if (changed_.insert(flight).second) log.rewind(archive_.published_log_bytes(flight));
  const std::optional<Product> product = decode_product(packet);
  if (!product) return;
  if (product->raster) map_of(flight).draw(*product->raster);
  const firmware::Message message = firmware::decode_message(packet.payload);
  if (const auto* tile = std::get_if<firmware::ClassTile>(&message)) {
    map_of(flight).draw_track(*tile, {packet.envelope.model_id, packet.envelope.tier});
  }
  if (product->store) product->store(flight_folder(options_.folder, flight));
  if (product->changes_map) redrawn_.insert(flight);
  log.append(product->record);
  if (restored_ && options_.on_product) {
    options_.on_product(archive_.flight(flight).value(), packet, *product);
  }
}

void Station::warn(std::string_view message) const {
  if (options_.on_warning) options_.on_warning(message);
}

std::vector<FlightRecord> Station::publish() {
  std::vector<FlightRecord> flights;
  if (changed_.empty()) return flights;
  const std::uint64_t latest = archive_.latest_flight().value().id;
  for (const std::uint64_t id : changed_) {
    const FlightRecord& flight = flights.emplace_back(archive_.flight(id).value());
    if ((redrawn_.contains(id) || flight.complete()) && flight.lines > 0 && flight.samples > 0)
      publish_map(flight, id == latest);
  }
  archive_.transaction([&] {
    for (const std::uint64_t id : changed_) archive_.set_published_log_bytes(id, log_of(id).sync());
    archive_.set_published(drawn_);
  });
  changed_.clear();
  redrawn_.clear();
  return flights;
}

void Station::publish_map(const FlightRecord& flight, bool is_latest) {
  const MapFolder map = map_of(flight.id);
  try {
    map.publish(flight.lines, flight.samples, archive_.manifest(flight.id));
    if (flight.complete())
      map.project(archive_.manifest(flight.id),
                  [this](std::string_view message) { warn(message); });
    if (is_latest) map.show_in(options_.folder);
  } catch (const std::invalid_argument& fault) {
    // One flight that ENVI cannot hold must not stop the others, now or at every restart.
    warn(kernels::join_text("cannot publish a map: ", fault.what()));
  }
}

bool Station::has_newly_complete() {
  return std::ranges::any_of(
      changed_, [this](std::uint64_t id) { return archive_.flight(id).value().complete(); });
}

MapFolder Station::map_of(std::uint64_t flight) const {
  return MapFolder(flight_folder(options_.folder, flight));
}

FlightLog Station::log_of(std::uint64_t flight) const {
  return FlightLog(flight_folder(options_.folder, flight));
}

}  // namespace swathe::ground
