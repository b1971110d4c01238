#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <stdexcept>

#include "ground/station/archive.hpp"
#include "ground/station/map_folder.hpp"

namespace swathe::ground {

/// Keeps one flight's folder in step with the archive, so that the folder has each message once.
///
/// What the folder had at the archive's checkpoint is on the disk. Messages after that are written
/// again, which changes nothing that was there, and logged only if the log lacks them.
///
/// After a failure to write, which is thrown, it must be suspended and resumed.
class FlightWriter {
 public:
  /// What `resume` found.
  struct Findings {
    bool lost_files = false;    ///< Some were deleted or cut short, so all is written again.
    bool changed_log = false;   ///< Whoever follows the log must read it from its start.
    bool changed_maps = false;  ///< They must be published again.
    std::size_t recovered = 0;  ///< Messages that the log had and the archive lacked.
  };
  using Refuse = std::function<void(const std::invalid_argument&)>;

  /// `archive` must outlive it.
  FlightWriter(const std::filesystem::path& station_folder, std::uint64_t flight, Archive& archive);

  /// Repairs the log, and leaves the archive's entries up to `last_entry` for `catch_up`.
  Findings resume(std::uint64_t last_entry);
  void suspend() { is_running_ = false; }
  bool is_running() const { return is_running_; }

  /// Suspends it, and returns false, if a file has gone or is shorter than it was.
  bool check_files();

  /// Throws std::invalid_argument for a product that contradicts its flight or breaks a limit.
  void write(const firmware::Packet& packet, const firmware::AnyMessage& message,
             const DecodedProduct& product);

  /// Writes at most so many of the entries that `resume` left, and gives their count.
  std::size_t catch_up(std::size_t most, const Refuse& refuse);
  bool is_behind() const { return caught_up_ < last_entry_; }

  /// Gives the maps and the track the flight's length, as their headers will say.
  void extend(const FlightRecord& flight);

 private:
  std::map<std::filesystem::path, std::uintmax_t> measure_files() const;
  bool has_map_shorter_than_its_header() const;
  void write_again(const Archive::Entry& entry, const Refuse& refuse);

  std::filesystem::path folder_;
  std::uint64_t flight_;
  Archive& archive_;
  bool is_running_ = false;
  bool lost_files_ = false;
  std::uint64_t caught_up_ = 0;
  std::uint64_t last_entry_ = 0;
  std::set<std::uint64_t> logged_;  ///< Sequences that may be written again, but not logged again.
  std::map<std::filesystem::path, std::uintmax_t> sizes_;
};

}  // namespace swathe::ground
