#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "hal/database/database.hpp"

namespace swathe::firmware {

/// Every command that has arrived and how far it has come, on disk, so that none runs twice.
///
/// A command that changed a setting *stands*, and is applied again after a restart, until another
/// changes the same setting.
///
/// It keeps a copy in memory, from which it makes the file anew if that is damaged. A change throws
/// hal::DiskFull or hal::DiskFault if it cannot be stored, and can then be tried again.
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

  /// What became of the file, and what was done about it.
  struct Repair {
    std::string reason;  ///< "removed" or "damage".
    std::string text;
  };

  /// What stood under another `mission` stands no longer.
  CommandLog(const std::filesystem::path& folder, std::string mission);

  /// The commands that the next start would apply, in that order: those that stand, and then those
  /// that have not yet run. It changes nothing on disk.
  static std::vector<std::string> read_pending(const std::filesystem::path& folder,
                                               std::string_view mission);

  bool knows(std::uint64_t id);
  void add(std::uint64_t id, std::string_view command);
  /// As if it had never arrived.
  void forget(std::uint64_t id);
  /// Empty if it is lost, or no longer needed.
  std::string command(std::uint64_t id);
  /// The first to have arrived, of those at this stage.
  std::optional<Entry> first_at(Stage stage);
  std::vector<Entry> all_at(Stage stage);
  void move_to(Stage stage, std::uint64_t id);
  /// An empty `setting` leaves nothing standing. A `substitute` stands in the command's place.
  void finish(std::uint64_t id, std::string_view result, std::string_view setting,
              std::string_view substitute = {});

  /// In the order that they arrived.
  std::vector<Entry> standing();

  /// Puts back a file that was removed or damaged. Every change does so too.
  void repair();
  std::vector<Repair> take_repairs() { return std::exchange(repairs_, {}); }

 private:
  template <class Body>
  void change(const Body& body);
  std::vector<Entry> entries(hal::Rows rows);
  void rebuild();

  std::filesystem::path path_;
  hal::Database database_;
  hal::Database copy_;  ///< It lacks the large commands, which are models.
  bool is_damaged_ = false;
  std::vector<Repair> repairs_;
  std::string mission_;
};

}  // namespace swathe::firmware
