#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "hal/power/board.hpp"
#include "hal/power/poller.hpp"
#include "hal/text/enum_setting.hpp"

namespace swathe::hal {

enum class EnergySource { absent, modelled, measured };

std::string_view to_string(EnergySource source);

enum class Meter { automatic, rails, nvml, rapl, model, none };

constexpr std::array<std::string_view, 6> setting_names(Meter /*any*/) {
  return {"auto", "rails", "nvml", "rapl", "model", "none"};
}

struct MeterOptions {
  Board board = {};
  EnumSetting<Meter> meter = Meter::automatic;
  std::filesystem::path root = "/";
};

/// What is known of a machine's draw before any work.
struct PowerPrior {
  EnergySource source = EnergySource::absent;  ///< The best that can be had.
  double idle_w = 0;
  double active_w = 0;  ///< Added while a tile is worked on.
  double lag_s = 0;     ///< Of the meter.
};

struct MeterInfo {
  std::string board;
  std::string meter;        ///< The gauge's name, "model" or "none".
  std::string thermometer;  ///< Empty for none.
  std::string power_mode;   ///< Of nvpmodel; empty for none.
  PowerPrior prior;
};

struct MeterReadings {
  GaugeSample power_w = {};
  std::optional<double> temperature_c = {};
};

/// The machine's best working power meter and thermometer, polled in the background.
class Meters {
 public:
  /// Open the back end first. Throws std::invalid_argument if a meter that the options name does
  /// not answer.
  Meters(const MeterOptions& options, bool on_gpu, std::size_t threads);

  const MeterInfo& info() const { return info_; }
  /// Never waits. Any thread may ask.
  MeterReadings read() const;

 private:
  MeterInfo info_;
  std::optional<Poller> power_;
  std::optional<Poller> temperature_;
};

}  // namespace swathe::hal
