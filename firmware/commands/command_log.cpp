#include "firmware/commands/command_log.hpp"

namespace swathe::firmware {
namespace {

constexpr hal::DatabaseFormat kFormat{"a log of commands", 0x5357434C, CommandLog::kFormatVersion,
                                      R"(
  CREATE TABLE commands (number INTEGER PRIMARY KEY AUTOINCREMENT, id INTEGER UNIQUE, stage INTEGER,
                         setting BLOB, mission BLOB, result BLOB, command BLOB);
  CREATE TABLE forgotten (below INTEGER);
  INSERT INTO forgotten VALUES (0))",
                                      true};

std::vector<CommandLog::Entry> entries(hal::Rows rows) {
  std::vector<CommandLog::Entry> all;
  while (rows.next()) all.push_back({rows.number(0), rows.bytes(1), rows.bytes(2)});
  return all;
}

}  // namespace

CommandLog::CommandLog(const std::filesystem::path& folder, std::string mission)
    : database_(folder / "commands.sqlite", kFormat), mission_(std::move(mission)) {}

bool CommandLog::knows(std::uint64_t id) {
  return id < database_.number("SELECT below FROM forgotten") ||
         database_.number("SELECT 1 FROM commands WHERE id = ?", id) != 0;
}

void CommandLog::add(std::uint64_t id, std::string_view command) {
  database_.transaction([&] {
    database_.run("INSERT INTO commands (id, stage, command) VALUES (?, ?, ?)", id,
                  std::uint64_t(Stage::queued), command);
    database_.run(
        "UPDATE forgotten SET below = max(below, coalesce((SELECT id + 1 FROM commands "
        "ORDER BY id DESC LIMIT 1 OFFSET ?), 0))",
        kMostRemembered);
    database_.run(
        "DELETE FROM commands WHERE id < (SELECT below FROM forgotten) AND stage = ? "
        "AND setting IS NULL",
        std::uint64_t(Stage::reported));
  });
}

std::optional<CommandLog::Entry> CommandLog::first_at(Stage stage) {
  std::vector<Entry> found = entries(database_.query(
      "SELECT id, command, result FROM commands WHERE stage = ? ORDER BY number LIMIT 1",
      std::uint64_t(stage)));
  if (found.empty()) return {};
  return std::move(found.front());
}

std::vector<CommandLog::Entry> CommandLog::all_at(Stage stage) {
  return entries(
      database_.query("SELECT id, command, result FROM commands WHERE stage = ? ORDER BY number",
                      std::uint64_t(stage)));
}

void CommandLog::move_to(Stage stage, std::uint64_t id) {
  database_.run("UPDATE commands SET stage = ? WHERE id = ?", std::uint64_t(stage), id);
}

void CommandLog::finish(std::uint64_t id, std::string_view result, std::string_view setting) {
  database_.transaction([&] {
    database_.run("UPDATE commands SET setting = NULL, command = NULL WHERE setting = ?", setting);
    if (setting.empty()) {
      database_.run("UPDATE commands SET command = NULL WHERE id = ?", id);
    } else {
      database_.run("UPDATE commands SET setting = ?, mission = ? WHERE id = ?", setting, mission_,
                    id);
    }
    database_.run("UPDATE commands SET stage = ?, result = ? WHERE id = ?",
                  std::uint64_t(Stage::finished), result, id);
  });
}

std::vector<CommandLog::Entry> CommandLog::standing() {
  database_.run(
      "UPDATE commands SET setting = NULL, command = NULL WHERE setting NOT NULL AND mission != ?",
      mission_);
  return entries(database_.query(
      "SELECT id, command, result FROM commands WHERE setting NOT NULL ORDER BY number"));
}

}  // namespace swathe::firmware
