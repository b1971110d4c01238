#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "hal/condition/condition.hpp"
#include "pipeline/model/model.hpp"

namespace swathe::firmware {

/// Judges raw lines for pixels that are saturated or hold nothing.
class ExposureMonitor {
 public:
  static std::size_t memory_bytes(const hal::LineFormat& format) {
    return format.values() * sizeof(float);
  }

  ExposureMonitor(const hal::SensorInfo& sensor, const pipeline::Model& model);

  /// It looks at fewer lines the larger and the faster they are, so that it costs next to nothing.
  void see_line(std::span<const std::byte> bytes, std::chrono::nanoseconds time = {});

  /// `see_line` calls it once it has seen enough.
  void judge();

  /// Of the part "exposure". Any thread may ask.
  hal::Condition condition() const { return condition_.get(); }

 private:
  struct Shares {
    double saturated = 0;
    double empty = 0;
  };

  Shares measure(std::span<const std::byte> bytes);

  hal::LineFormat format_;
  std::optional<double> no_data_;
  bool is_live_;
  std::optional<float> saturation_;
  std::size_t repairable_bands_ = 0;
  std::vector<std::size_t> bands_;  ///< Those that the model uses.
  std::vector<float> pixels_;
  std::size_t line_step_;

  std::uint64_t looks_ = 0;
  std::uint64_t lines_since_look_ = 0;
  std::chrono::nanoseconds last_look_{};
  Shares mean_;
  hal::SharedCondition condition_{"exposure"};
};

}  // namespace swathe::firmware
