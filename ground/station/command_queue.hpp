#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "firmware/wire/message.hpp"

namespace swathe::ground {

/// The commands of a station's folder and their results, as files. Any process may use it, whether
/// or not the station runs.
class CommandQueue {
 public:
  enum class State { unknown, queued, delivered, answered };

  explicit CommandQueue(const std::filesystem::path& station_folder)
      : station_folder_(station_folder), folder_(station_folder / "commands") {}

  /// Returns its id: the time in microseconds since 1970, and above that of any still queued.
  std::uint64_t add(const std::string& vehicle, const firmware::Command& command) const;
  State state(std::uint64_t id) const;
  /// Of an answered command.
  firmware::CommandResult result(std::uint64_t id) const;
  /// The file flights/FLIGHT/SUBFOLDER/ID.EXTENSION that a command asked for, once it has come.
  std::optional<std::filesystem::path> reply_file(std::uint64_t id, const char* subfolder,
                                                  const char* extension) const;

  /// What the station had to say about a command, such as that its vehicle has a namesake.
  std::optional<std::string> warning(std::uint64_t id) const;

  /// In order.
  std::vector<std::uint64_t> queued() const;
  /// Throws std::invalid_argument if the file is damaged or gone.
  firmware::Packet read(std::uint64_t id) const;
  void note_delivered(std::uint64_t id) const;
  /// Does its best: a warning that cannot be written must not hold the command back.
  void note_warning(std::uint64_t id, const std::string& text) const;
  /// Ignores the result of a command that was not given here.
  void note_result(const firmware::CommandResult& result) const;

 private:
  std::filesystem::path path(const char* stage, std::uint64_t id) const;

  std::filesystem::path station_folder_;
  std::filesystem::path folder_;
};

}  // namespace swathe::ground
