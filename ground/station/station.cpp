#include "ground/station/station.hpp"

#include <algorithm>
#include <stdexcept>

#include "kernels/core/require.hpp"

namespace swathe::ground {

Station::Station(StationOptions options, hal::StationLink& link, const hal::Clock& clock)
    : options_(std::move(options)),
      archive_(options_.folder),
      receiver_(options_.folder, archive_, link, clock, options_.on_warning),
      drawn_(archive_.published()) {
  while (const std::optional<Archive::Entry> entry = archive_.entry_after(drawn_)) {
    try {
      const firmware::Packet packet = firmware::unseal(entry->bytes);
      draw(packet, firmware::decode_any_message(packet.payload));
    } catch (const std::invalid_argument& fault) {
      receiver_.refuse(fault);
    }
    drawn_ = entry->number;
  }
  restored_ = true;
}

void Station::receive() {
  for (const auto& [entry, packet, message] : receiver_.receive()) {
    try {
      draw(packet, message);
    } catch (const std::invalid_argument& fault) {
      receiver_.refuse(fault);
    }
    drawn_ = entry;
  }
}

void Station::draw(const firmware::Packet& packet, const firmware::AnyMessage& message) {
  const std::uint64_t flight = packet.envelope.flight;
  const FlightLog log = log_of(flight);
  // What a killed station had logged since it last published is about to be logged again.
  if (changed_.insert(flight).second) log.rewind(archive_.published_log_bytes(flight));
  const std::optional<DecodedProduct> product = map_of(flight).store(packet.envelope, message);
  if (!product) return;
  if (product->changes_map) redrawn_.insert(flight);
  if (restored_ && options_.on_product) {
    options_.on_product(archive_.flight(flight).value(), packet, *product);
  }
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
    if (flight.complete()) map.project(archive_.manifest(flight.id), options_.on_warning);
    // Only a complete flight warns, so that a warning is not repeated every few seconds.
    if (is_latest) map.show_in(options_.folder, flight.complete() ? options_.on_warning : nullptr);
  } catch (const std::invalid_argument& fault) {
    // One flight that ENVI cannot hold must not stop the others, now or at every restart.
    options_.on_warning(kernels::join_text("cannot publish a map: ", fault.what()));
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

void serve(Station& station, hal::StationLink& link, const hal::Clock& clock,
           const std::stop_token& stop,
           const std::function<void(const FlightRecord&)>& on_published) {
  using std::chrono::nanoseconds;
  constexpr nanoseconds kShortestInterval = std::chrono::seconds(2);
  // Long maps are published more rarely, so that their pictures take a small part of the time.
  constexpr int kIntervalPerCost = 10;
  const std::stop_callback wake_on_stop(stop, [&link] { link.wake(); });
  nanoseconds due = clock.now();
  const auto publish = [&] {
    const nanoseconds start = clock.now();
    std::ranges::for_each(station.publish(), on_published);
    const nanoseconds end = clock.now();
    due = end + std::max(kShortestInterval, kIntervalPerCost * (end - start));
  };
  while (!stop.stop_requested()) {
    link.wait(std::min(station.poll_interval(),
                       station.has_unpublished() ? due - clock.now() : hal::kForever));
    station.receive();
    if (station.has_unpublished() && (clock.now() >= due || station.has_newly_complete()))
      publish();
  }
  publish();
}

}  // namespace swathe::ground
