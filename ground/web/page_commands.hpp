#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "ground/cli/report.hpp"
#include "ground/station/archive.hpp"
#include "ground/station/command_queue.hpp"

namespace swathe::ground {

/// Puts the page's commands in the station's queue, and tells what has become of them. Any thread
/// may call it.
class PageCommands {
 public:
  struct Addressee {
    FlightRecord flight;
    bool is_in_progress = false;  ///< It has not ended, and is its vehicle's latest.
  };
  using FindFlight = std::function<std::optional<Addressee>(std::string_view name)>;

  explicit PageCommands(std::filesystem::path station_folder)
      : folder_(std::move(station_folder)), queue_(folder_) {}

  /// Takes a command as JSON, and gives its id. Throws std::invalid_argument, and queues nothing,
  /// for one that is malformed or not for the page to give.
  std::uint64_t add(const std::string& json, const FindFlight& find);

  /// Its state and, once that has come, the spectrum or the pixels that it asked for.
  Report progress(std::uint64_t id) const;

 private:
  std::filesystem::path folder_;
  CommandQueue queue_;
  std::mutex mutex_;  ///< Two commands must not take one id.
};

}  // namespace swathe::ground
