#pragma once

#include <array>
#include <memory>

#include "ground/cli/options.hpp"

namespace swathe::ground {

std::unique_ptr<Command> score_command();
std::unique_ptr<Command> info_command();
std::unique_ptr<Command> convert_command();
std::unique_ptr<Command> split_command();
std::unique_ptr<Command> scene_command();

struct CommandEntry {
  const char* name;
  const char* summary;
  std::unique_ptr<Command> (*make)();
};

/// In the order that --help lists them.
inline constexpr auto kCommands = std::to_array<CommandEntry>({
    {"score", "Compare a class map with the truth", score_command},
    {"info", "Describe a cube, a label map, a model or a mission", info_command},
    {"convert", "Write a cube or label map as plain ENVI", convert_command},
    {"split", "Divide a label map into training and test pixels", split_command},
    {"scene", "Generate a cube with known truth", scene_command},
});

}  // namespace swathe::ground
