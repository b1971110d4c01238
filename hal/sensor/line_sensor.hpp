#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "hal/condition/condition.hpp"
#include "hal/line/line_info.hpp"

namespace swathe::hal {

enum class ReadStatus { line, timeout, end };

/// A push-broom camera, or a recording of one.
class LineSensor {
 public:
  virtual ~LineSensor() = default;

  /// Any thread may read this at any time.
  virtual const SensorInfo& info() const = 0;

  /// Makes `line` the next one, for a resumed flight. A sensor that cannot may start earlier.
  virtual void seek(std::uint64_t /*line*/) {}

  /// Says that the next reads will fill `room` in order, so that a recording may fill it at once.
  virtual void read_ahead(std::span<std::byte> /*room*/) {}

  /// Waits up to `timeout` for the next line, and fills `bytes` (one line's worth) and `line`.
  virtual ReadStatus read(std::span<std::byte> bytes, LineInfo& line,
                          std::chrono::nanoseconds timeout) = 0;

  /// Once a read has given `end`: how many lines there were, with any that were lost at the last.
  virtual std::optional<std::uint64_t> lines_at_end() const { return info().lines; }

  /// What only the driver can know about the part "camera". The flight itself notices silence and
  /// lost lines. Any thread may ask, and it never waits.
  virtual std::vector<Condition> conditions() const { return {}; }

  /// The exposure of lines whose `relative_exposure` is 1, where it is known.
  virtual std::optional<double> usual_exposure_us() const;

  /// Changes the exposure of the lines to come, and gives what the camera has made of it. Any
  /// thread may call it. It refuses by throwing, as it does by default, and has then changed
  /// nothing.
  virtual double set_exposure_us(double exposure_us);
};

}  // namespace swathe::hal
