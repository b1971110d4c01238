#include "ground/station/station.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <stdexcept>
#include <tuple>

#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

/// Packets share one wait for the disk, and one acknowledgement, up to these amounts.
constexpr std::size_t kBatchPackets = 64;
constexpr std::size_t kBatchBytes = std::size_t{4} << 20U;

std::vector<hal::StationLink::Incoming> take_batch(hal::StationLink& link) {
  std::vector<hal::StationLink::Incoming> batch;
  for (std::size_t bytes = 0; batch.size() < kBatchPackets && bytes < kBatchBytes;) {
    std::optional<hal::StationLink::Incoming> incoming = link.receive();
    if (!incoming) break;
    bytes += incoming->message.size();
    batch.push_back(std::move(*incoming));
  }
  return batch;
}

}  // namespace

Station::Station(StationOptions options, hal::StationLink& link, const hal::Clock& clock)
    : options_(std::move(options)),
      link_(link),
      clock_(clock),
      archive_(options_.folder),
      drawn_(archive_.published()) {
  draw_new_packets();
  restored_ = true;
}

void Station::receive() {
  const std::vector<hal::StationLink::Incoming> batch = take_batch(link_);
  if (batch.empty()) return;

  std::map<std::tuple<std::string, std::string, std::uint64_t>, firmware::Ack> acks;
  const std::uint64_t stored_before = counts_.stored;
  archive_.transaction([&] {
    for (const auto& [peer, bytes] : batch) {
      if (const std::optional<firmware::Envelope> envelope = store(bytes)) {
        acks[{peer, envelope->vehicle, envelope->flight}].sequences.push_back(envelope->sequence);
      }
    }
  });
  if (counts_.stored > stored_before) counts_.last_arrival = clock_.now();

  for (const auto& [sender, ack] : acks) {
    const auto& [peer, vehicle, flight] = sender;
    const firmware::Envelope envelope{vehicle, flight};
    link_.reply(peer, firmware::seal({envelope, firmware::encode_message(ack)}));
  }
  draw_new_packets();
}

std::optional<firmware::Envelope> Station::store(std::string_view bytes) {
  counts_.bytes += bytes.size();
  try {
    const firmware::Packet packet = firmware::unseal(bytes);
    ++(archive_.add(packet, bytes) ? counts_.stored : counts_.duplicates);
    return packet.envelope;
  } catch (const std::invalid_argument& fault) {
    refuse(fault.what());
    return {};
  }
}

void Station::draw_new_packets() {
  while (const std::optional<Archive::Entry> entry = archive_.entry_after(drawn_)) {
    try {
      draw(firmware::unseal(entry->bytes));
    } catch (const std::invalid_argument& fault) {
      refuse(fault.what());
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
  if (product->changes_map) redrawn_.insert(flight);
  log.append(product->record);
  if (restored_ && options_.on_product) {
    options_.on_product(archive_.flight(flight).value(), packet, *product);
  }
}

void Station::refuse(std::string_view cause) {
  // Ever more rarely, so that a stream of rubbish cannot fill the log.
  if (std::has_single_bit(++counts_.refused)) {
    warn(kernels::join_text("refused a packet (", counts_.refused, " so far): ", cause));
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
    if (redrawn_.contains(id) && flight.lines > 0 && flight.samples > 0) publish_map(flight, id == latest);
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
