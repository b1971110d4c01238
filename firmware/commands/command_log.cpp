#include "firmware/commands/command_log.hpp"

#include <algorithm>

#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

constexpr const char* kFileName = "commands.sqlite";
constexpr hal::DatabaseFormat kFormat{"a log of commands", 0x5357434C, CommandLog::kFormatVersion,
                                      R"(
  CREATE TABLE commands (number INTEGER PRIMARY KEY AUTOINCREMENT, id INTEGER UNIQUE, stage INTEGER,
                         setting BLOB, mission BLOB, result BLOB, command BLOB);
  CREATE TABLE forgotten (below INTEGER);
  INSERT INTO forgotten VALUES (0))",
                                      true};

/// Longer commands are kept only on disk, since no memory is planned for them.
constexpr std::uint64_t kMostCopiedBytes = 4096;

/// Leaves out the long commands, and the results that were reported.
void copy_log(hal::Database& from, hal::Database& to) {
  to.transaction([&] {
    to.run("DELETE FROM commands");
    to.run("UPDATE forgotten SET below = ?", from.number("SELECT below FROM forgotten"));
    hal::Rows rows = from.query(
        "SELECT id, stage, setting, mission, CASE WHEN stage != ? THEN result END, "
        "CASE WHEN length(command) <= ? THEN command END FROM commands ORDER BY number",
        std::uint64_t(CommandLog::Stage::reported), kMostCopiedBytes);
    while (rows.next()) {
      to.run(
          "INSERT INTO commands (id, stage, setting, mission, result, command) "
          "VALUES (?, ?, nullif(?, x''), ?, ?, ?)",
          rows.number(0), rows.number(1), rows.bytes(2), rows.bytes(3), rows.bytes(4),
          rows.bytes(5));
    }
  });
}

}  // namespace

CommandLog::CommandLog(const std::filesystem::path& folder, std::string mission)
    : path_(folder / kFileName),
      database_(path_, kFormat),
      copy_(hal::Database::in_memory(kFormat)),
      mission_(std::move(mission)) {
  copy_log(database_, copy_);
}

std::vector<std::string> CommandLog::read_pending(const std::filesystem::path& folder,
                                                  std::string_view mission) {
  if (!exists(folder / kFileName)) return {};
  hal::Database database = hal::Database::read_only(folder / kFileName, kFormat);
  hal::Rows rows = database.query(
      "SELECT command FROM commands WHERE (setting NOT NULL AND mission = ?) OR stage = ? "
      "ORDER BY setting IS NULL, number",
      mission, std::uint64_t(Stage::queued));
  std::vector<std::string> commands;
  while (rows.next()) commands.push_back(rows.bytes(0));
  return commands;
}

/// The copy changes last, and so holds only what is on disk.
template <class Body>
void CommandLog::change(const Body& body) {
  // A file that fails meanwhile may take the change with it, so every body can be run twice.
  for (int tries = 0;; ++tries) {
    repair();
    try {
      database_.transaction([&] { body(database_); });
      if (database_.file_state() == hal::FileState::in_place) break;
    } catch (const hal::DamagedDatabase&) {
      is_damaged_ = true;
    }
    if (tries > 0) throw hal::DiskFault(path_.string() + ": it does not keep what is written");
  }
  copy_.transaction([&] { body(copy_); });
}

bool CommandLog::knows(std::uint64_t id) {
  return id < copy_.number("SELECT below FROM forgotten") ||
         copy_.number("SELECT 1 FROM commands WHERE id = ?", id) != 0;
}

void CommandLog::add(std::uint64_t id, std::string_view command) {
  change([&](hal::Database& log) {
    const bool is_left_out = &log == &copy_ && command.size() > kMostCopiedBytes;
    log.run("REPLACE INTO commands (id, stage, command) VALUES (?, ?, ?)", id,
            std::uint64_t(Stage::queued), is_left_out ? std::string_view() : command);
    log.run(
        "UPDATE forgotten SET below = max(below, coalesce((SELECT id + 1 FROM commands "
        "ORDER BY id DESC LIMIT 1 OFFSET ?), 0))",
        kMostRemembered);
    log.run(
        "DELETE FROM commands WHERE id < (SELECT below FROM forgotten) AND stage = ? "
        "AND setting IS NULL",
        std::uint64_t(Stage::reported));
  });
}

void CommandLog::forget(std::uint64_t id) {
  change([&](hal::Database& log) { log.run("DELETE FROM commands WHERE id = ?", id); });
}

std::string CommandLog::command(std::uint64_t id) {
  const auto read = [id](hal::Database& log) {
    hal::Rows row = log.query("SELECT command FROM commands WHERE id = ?", id);
    return row.next() ? row.bytes(0) : std::string();
  };
  if (std::string copied = read(copy_); !copied.empty()) return copied;
  try {
    return read(database_);
  } catch (const hal::DamagedDatabase&) {
    is_damaged_ = true;
    return {};
  }
}

std::vector<CommandLog::Entry> CommandLog::entries(hal::Rows rows) {
  std::vector<Entry> all;
  while (rows.next()) all.push_back({rows.number(0), command(rows.number(0)), rows.bytes(1)});
  return all;
}

std::optional<CommandLog::Entry> CommandLog::first_at(Stage stage) {
  std::vector<Entry> found =
      entries(copy_.query("SELECT id, result FROM commands WHERE stage = ? ORDER BY number LIMIT 1",
                          std::uint64_t(stage)));
  if (found.empty()) return {};
  return std::move(found.front());
}

std::vector<CommandLog::Entry> CommandLog::all_at(Stage stage) {
  return entries(copy_.query("SELECT id, result FROM commands WHERE stage = ? ORDER BY number",
                             std::uint64_t(stage)));
}

void CommandLog::move_to(Stage stage, std::uint64_t id) {
  change([&](hal::Database& log) {
    log.run("UPDATE commands SET stage = ? WHERE id = ?", std::uint64_t(stage), id);
  });
  if (stage == Stage::reported) copy_.run("UPDATE commands SET result = NULL WHERE id = ?", id);
}

void CommandLog::finish(std::uint64_t id, std::string_view result, std::string_view setting,
                        std::string_view substitute) {
  change([&](hal::Database& log) {
    log.run("UPDATE commands SET setting = NULL, command = NULL WHERE setting = ? AND id != ?",
            setting, id);
    if (setting.empty()) {
      log.run("UPDATE commands SET command = NULL WHERE id = ?", id);
    } else {
      log.run("UPDATE commands SET setting = ?, mission = ? WHERE id = ?", setting, mission_, id);
      if (!substitute.empty())
        log.run("UPDATE commands SET command = ? WHERE id = ?", substitute, id);
    }
    log.run("UPDATE commands SET stage = ?, result = ? WHERE id = ?",
            std::uint64_t(Stage::finished), result, id);
  });
}

std::vector<CommandLog::Entry> CommandLog::standing() {
  change([&](hal::Database& log) {
    log.run(
        "UPDATE commands SET setting = NULL, command = NULL "
        "WHERE setting NOT NULL AND mission != ?",
        mission_);
  });
  return entries(
      copy_.query("SELECT id, result FROM commands WHERE setting NOT NULL ORDER BY number"));
}

void CommandLog::repair() {
  const hal::FileState state = is_damaged_ ? hal::FileState::damaged : database_.file_state();
  if (state == hal::FileState::in_place) return;
  if (state == hal::FileState::damaged) return rebuild();
  try {
    database_.restore();
  } catch (const hal::DamagedDatabase&) {
    return rebuild();
  }
  repairs_.push_back({"removed", kernels::join_text(kFileName, " was removed, and is put back")});
}

void CommandLog::rebuild() {
  is_damaged_ = true;
  const std::vector<Entry> long_commands =
      entries(copy_.query("SELECT id, result FROM commands WHERE length(command) = 0 AND (setting "
                          "NOT NULL OR stage < ?)",
                          std::uint64_t(Stage::finished)));
  try {
    if (exists(path_)) hal::set_aside_database(path_);
    database_ = hal::Database(path_, kFormat);
    copy_log(copy_, database_);
    database_.transaction([&] {
      for (const Entry& entry : long_commands)
        database_.run("UPDATE commands SET command = ? WHERE id = ?", entry.command, entry.id);
    });
  } catch (const std::exception& fault) {
    throw hal::DiskFault(fault.what());
  }
  is_damaged_ = false;
  const bool lost_model =
      std::ranges::any_of(long_commands, [](const Entry& entry) { return entry.command.empty(); });
  repairs_.push_back(
      {"damage", kernels::join_text(
                     kFileName, " was damaged, and is written again from memory",
                     lost_model ? "; an uploaded model is lost from it, so send that again" : "")});
}

}  // namespace swathe::firmware
