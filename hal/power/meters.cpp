#include "hal/power/meters.hpp"

#include <functional>
#include <memory>
#include <stdexcept>

#include "hal/power/jetson.hpp"
#include "hal/power/nvml.hpp"
#include "hal/power/rapl.hpp"

namespace swathe::hal {
namespace {

/// Polls `gauge` in `poller`, unless that has a gauge already or this one does not answer.
bool adopt(std::optional<Poller>& poller, const std::optional<Gauge>& gauge) {
  if (poller || !gauge) return false;
  if (!poller.emplace(*gauge).answers()) poller.reset();
  return poller.has_value();
}

/// A gauge whose driver may yet load, as at boot. It is looked for again while it does not answer.
Gauge awaited(const std::function<std::optional<Gauge>()>& open) {
  static constexpr unsigned kPollsBetweenSearches = 10;
  return {"", [open, gauge = open(), failures = 0U]() mutable {
            const std::optional<double> value = gauge ? gauge->read() : std::nullopt;
            if (!value && ++failures % kPollsBetweenSearches == 0) gauge = open();
            return value;
          }};
}

}  // namespace

std::string_view to_string(EnergySource source) {
  if (source == EnergySource::absent) return "absent";
  return source == EnergySource::measured ? "measured" : "modelled";
}

Meters::Meters(const MeterOptions& options, bool on_gpu, std::size_t threads) {
  const Board& board = options.board;
  const Meter wanted = options.meter.value("power.meter");
  const double active_w = on_gpu ? board.model.gpu_w + board.model.core_w
                                 : board.model.core_w * static_cast<double>(threads);
  info_ = {board.name,
           "model",
           "",
           read_power_mode(options.root).value_or(""),
           {EnergySource::modelled, board.model.idle_w, active_w}};

  const auto offer_meter = [this](const std::optional<Gauge>& gauge) {
    if (!adopt(power_, gauge)) return;
    info_.meter = gauge->name;
    info_.prior.source = EnergySource::measured;
    info_.prior.lag_s = gauge->lag_s;
  };
  const auto offer_thermometer = [this](const std::optional<Gauge>& gauge) {
    if (adopt(temperature_, gauge)) info_.thermometer = gauge->name;
  };

  const bool automatic = wanted == Meter::automatic;
  if (automatic || wanted == Meter::rails) offer_meter(open_rails(options.root, board.rails));
  // NVML sees only the GPU and RAPL only the CPU, so each suits one back end.
  if ((automatic && on_gpu && !power_) || wanted == Meter::nvml) {
    const auto nvml = std::make_shared<const Nvml>();
    offer_meter(open_nvml_power(nvml));
    offer_thermometer(open_nvml_temperature(nvml));
  }
  if ((automatic && !on_gpu) || wanted == Meter::rapl) offer_meter(open_rapl(options.root));
  offer_thermometer(open_thermal_zones(options.root, board.zones));

  if (!power_ && automatic && !board.rails.empty()) {
    power_.emplace(awaited([options] { return open_rails(options.root, options.board.rails); }));
  }
  if (!temperature_ && !board.zones.empty()) {
    temperature_.emplace(
        awaited([options] { return open_thermal_zones(options.root, options.board.zones); }));
  }

  if (wanted == Meter::none) {
    info_.meter = "none";
    info_.prior = {};
  } else if (!power_ && !automatic && wanted != Meter::model) {
    throw std::invalid_argument("power.meter is " + options.meter +
                                ", but no such meter answers on this " + board.name +
                                " board; it may need root, or use auto");
  }
}

MeterReadings Meters::read() const {
  return {power_ ? power_->sample() : GaugeSample{},
          temperature_ ? temperature_->sample().value : std::nullopt};
}

}  // namespace swathe::hal
