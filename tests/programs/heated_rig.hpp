#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "tests/programs/rig.hpp"

namespace swathe::test {

/// Has flown its 400 lines once, undisturbed, into `out`. Its board's thermometer is a file.
struct HeatedRig : Rig {
  explicit HeatedRig(kernels::Backend backend) : Rig(backend) {
    prepare(400);
    create_directories(folder / "sys/class/thermal/thermal_zone0");
    folder.write("sys/class/thermal/thermal_zone0/type", "cpu-thermal\n");
    heat(95);
    run(sim() + set({"tile.lines=8"}));
  }

  void heat(int celsius) const {
    rename(folder.write("next", std::to_string(1000 * celsius)),
           folder / "sys/class/thermal/thermal_zone0/temp");
  }

  /// Defers every tile for as long as the board is hot.
  Words flight() const {
    return vehicle() + set({"tile.lines=8", "tile.slots=50", "sensor.line_rate_hz=1000",
                            "budget.tier=0", "budget.temperature_c=80", "power.meter=model",
                            "power.root=" + folder.path().string()});
  }

  std::vector<std::filesystem::path> deferred() const {
    std::error_code absent;
    std::vector<std::filesystem::path> files{
        std::filesystem::directory_iterator(path("swathe-storage/deferred"), absent), {}};
    std::ranges::sort(files);
    return files;
  }
  void wait_for_deferred(std::size_t tiles) const {
    wait_until([&] { return deferred().size() >= tiles; });
  }
};

}  // namespace swathe::test
