#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hal/database/database.hpp"

namespace swathe::firmware {

/// Every command that has arrived and how far it has come, on disk, so that none runs twice.
///
/// A command that changed a setting *stands*, and is applied again after a restart, until another
/// changes the same setting.
class CommandLog {
 public:
  static constexpr std::int32_t kFormatVersion = 1;
  /// Beyond this it forgets the lowest ids, and takes any id as low as those for a repeat.
  static constexpr std::uint64_t kMostRemembered = 10'000;

  enum class Stage : std::uint64_t { queued, started, finished, reported };

  struct Entry {
    std::uint64_t id = 0;
    std::string command;  ///< Encoded messages.
    std::string result;
  };

  /// What stood under another `mission` stands no longer.
  CommandLog(const std::filesystem::path& folder, std::string mission);

  bool knows(std::uint64_t id);
  void add(std::uint64_t id, std::string_view command);
  /// The first to have arrived, of those at this stage.
  std::optional<Entry> first_at(Stage stage);
  std::vector<Entry> all_at(Stage stage);
  void move_to(Stage stage, std::uint64_t id);
  /// An empty `setting` leaves nothing standing.
  void finish(std::uint64_t id, std::string_view result, std::string_view setting);

  /// In the order that they arrived.
  std::vector<Entry> standing();

 private:
  hal::Database database_;
  std::string mission_;
};

}  // namespace swathe::firmware
