#include "config/sections.hpp"

namespace swathe::config {

void read_power(Settings& settings, PowerOptions& power) {
  std::string names = "auto";
  const std::vector<hal::Board> boards = known_boards();
  for (const hal::Board& board : boards) names += ", " + board.name;
  settings.custom("power.board", power.board, "one of " + names + ", or a board's .yaml file",
                  [&](const Setting& setting) {
                    power.board = setting.text;
                    for (const hal::Board& board : boards) {
                      if (board.name == setting.text) return true;
                    }
                    if (!setting.text.ends_with(".yaml") && !setting.text.ends_with(".yml")) {
                      return setting.text == "auto";
                    }
                    std::filesystem::path file;
                    settings.path("power.board", file);
                    power.board = file;
                    return true;
                  });
  settings.choice("power.meter", power.meter);
  settings.path("power.root", power.root);
}

}  // namespace swathe::config
