#include "config/board.hpp"

#include <algorithm>

#include "config/settings.hpp"
#include "hal/power/jetson.hpp"
#include "hal/text/text.hpp"

namespace swathe::config {
namespace {

struct EmbeddedFile {
  const char* name;
  const char* text;
};

constexpr EmbeddedFile kBoardFiles[] = {
#include <embedded/boards.inc>
};

void read_names(Settings& settings, std::string_view key, std::vector<std::string>& names) {
  settings.custom(key, "", "a list of different names", [&names](const Setting& setting) {
    for (const std::string_view name : hal::split(setting.text, ",")) {
      if (name.empty() || std::ranges::find(names, name) != names.end()) return false;
      names.emplace_back(name);
    }
    return true;
  });
}

hal::Board read_board(Settings settings, hal::Board board) {
  read_names(settings, "compatible", board.compatible);
  read_names(settings, "rails", board.rails);
  read_names(settings, "zones", board.zones);
  settings.number("model.idle_w", board.model.idle_w, 0, 1e5);
  settings.number("model.core_w", board.model.core_w, 0.001, 1e5);
  settings.number("model.gpu_w", board.model.gpu_w, 0, 1e5);
  settings.require_known_keys();
  return board;
}

hal::Board find_board(const PowerOptions& power) {
  const std::vector<hal::Board> boards = known_boards();
  const auto named = [&boards](std::string_view name) {
    return std::ranges::find(boards, name, &hal::Board::name);
  };
  const hal::Board& generic = *named("generic");
  if (power.board == "auto") return hal::detect_board(power.root, boards).value_or(generic);
  if (named(power.board) != boards.end()) return *named(power.board);
  const std::filesystem::path file = power.board;
  return read_board(Settings(file, {}), {.name = file.stem(), .model = generic.model});
}

}  // namespace

std::vector<hal::Board> known_boards() {
  std::vector<hal::Board> boards;
  for (const auto& [name, text] : kBoardFiles) {
    boards.push_back(read_board(Settings(read_yaml_text(text, name)), {name}));
  }
  return boards;
}

hal::MeterOptions meter_options(const PowerOptions& power) {
  return {find_board(power), power.meter, power.root};
}

}  // namespace swathe::config
