#pragma once

#include <string>
#include <vector>

namespace swathe::hal {

/// Rough draws, which stand in for a meter or start the fit to one.
struct PowerModel {
  double idle_w = 0;
  double core_w = 0;  ///< Added by each busy CPU core.
  double gpu_w = 0;   ///< Added by the busy GPU.
};

/// What must be known of a computer to measure it. config/boards/ describes the known ones.
struct Board {
  std::string name;
  std::vector<std::string> compatible = {};  ///< Parts of device-tree names that identify it.
  /// The rails that add up to the module's draw, by label, or by chip where there is no label.
  std::vector<std::string> rails = {};
  std::vector<std::string> zones = {};  ///< Types of thermal zone. The hottest counts.
  PowerModel model = {};
};

}  // namespace swathe::hal
