#include "ground/station/flight_writer.hpp"

#include <algorithm>
#include <utility>

#include "ground/station/flight_log.hpp"
#include "ground/station/log_recovery.hpp"
#include "hal/formats/cube_file.hpp"

namespace swathe::ground {

FlightWriter::FlightWriter(const std::filesystem::path& station_folder, std::uint64_t flight,
                           Archive& archive)
    : folder_(flight_folder(station_folder, flight)), flight_(flight), archive_(archive) {}

FlightWriter::Findings FlightWriter::resume(std::uint64_t last_entry) {
  check_files();
  const FlightLog log(folder_);
  Checkpoint checkpoint = archive_.checkpoint(flight_);
  lost_files_ =
      lost_files_ || log.size_bytes() < checkpoint.log_bytes || has_map_shorter_than_its_header();
  if (lost_files_) {
    checkpoint = {};
    archive_.transaction([&] { archive_.set_checkpoint(flight_, checkpoint); });
  }

  Findings found{.lost_files = lost_files_};
  found.changed_log = log.repair(checkpoint.log_bytes) || lost_files_;
  found.changed_maps = log.repair_alerts();
  LoggedMessages logged = recover_from_log(folder_, flight_, checkpoint.log_bytes, archive_);
  // The folder was the only place that had these.
  if (lost_files_) archive_.transaction([&] { archive_.forget_recovered(flight_); });
  found.recovered = logged.recovered;
  logged_ = std::move(logged.sequences);

  const std::uint64_t first_entry = archive_.first_entry_after(checkpoint.entry, flight_);
  last_entry_ = last_entry;
  caught_up_ = first_entry == 0 ? last_entry : first_entry - 1;
  found.changed_maps = found.changed_maps || found.recovered > 0 || is_behind();
  sizes_ = measure_files();
  lost_files_ = false;
  is_running_ = true;
  return found;
}

std::map<std::filesystem::path, std::uintmax_t> FlightWriter::measure_files() const {
  std::map<std::filesystem::path, std::uintmax_t> sizes;
  for (const std::filesystem::path& file : MapFolder(folder_).growing_files()) {
    std::error_code gone;
    if (const std::uintmax_t bytes = file_size(file, gone); !gone) sizes[file] = bytes;
  }
  return sizes;
}

bool FlightWriter::check_files() {
  const auto before = std::exchange(sizes_, measure_files());
  const auto has_shrunk = [this](const auto& file) {
    const auto found = sizes_.find(file.first);
    return found == sizes_.end() || found->second < file.second;
  };
  if (std::ranges::any_of(before, has_shrunk)) {
    lost_files_ = true;
    suspend();
  }
  return is_running_;
}

/// How a map shows that was deleted or cut short while no station ran.
bool FlightWriter::has_map_shorter_than_its_header() const {
  std::vector<std::string> names = ProductFolder(folder_).raster_names();
  for (const Layer& layer : kBuiltInLayers) names.push_back(layer.name);
  try {
    for (const std::string& name : names) {
      if (const auto header = folder_ / (name + ".hdr"); exists(header)) hal::inspect_cube(header);
    }
    return false;
  } catch (const std::invalid_argument&) {
    return true;
  }
}

void FlightWriter::write(const firmware::Packet& packet, const firmware::AnyMessage& message,
                         const DecodedProduct& product) {
  const MapFolder map(folder_);
  map.keep_failures_apart([&] {
    if (std::holds_alternative<firmware::Manifest>(message)) save_manifest(folder_, packet);
    map.draw(packet.envelope, message, product);
  });
  if (logged_.erase(packet.envelope.sequence) == 0) FlightLog(folder_).append(product.record);
}

std::size_t FlightWriter::catch_up(std::size_t most, const Refuse& refuse) {
  std::size_t count = 0;
  for (; count < most && is_behind(); ++count) {
    const std::optional<Archive::Entry> entry = archive_.entry_after(caught_up_, flight_);
    if (entry && entry->number <= last_entry_) write_again(*entry, refuse);
    caught_up_ = entry ? entry->number : last_entry_;
  }
  return count;
}

void FlightWriter::write_again(const Archive::Entry& entry, const Refuse& refuse) {
  if (entry.bytes.empty() && logged_.erase(entry.sequence) > 0) return;
  try {
    const firmware::Packet packet = firmware::unseal(entry.bytes);
    const firmware::AnyMessage message = firmware::decode_any_message(packet.payload);
    if (const auto product = decode_product(packet.envelope, message))
      write(packet, message, *product);
  } catch (const firmware::BadPacket& fault) {
    // Neither place has it now, so the flight must not pass for complete.
    archive_.transaction([&] { archive_.forget({flight_, entry.sequence}); });
    refuse(fault);
  } catch (const std::invalid_argument& fault) {
    refuse(fault);
  }
}

void FlightWriter::extend(const FlightRecord& flight) {
  MapFolder(folder_).extend(flight.lines, flight.samples);
  sizes_ = measure_files();
}

}  // namespace swathe::ground
