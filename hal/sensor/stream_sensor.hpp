#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "hal/clock/clock.hpp"
#include "hal/sensor/camera.hpp"
#include "hal/sensor/stream_frame.hpp"
#include "hal/sensor/stream_port.hpp"

namespace swathe::hal {

/// Lines that another program sends, bare or in frames, through a pipe or to a ZeroMQ socket.
///
/// A repeated or damaged frame is dropped, and the next one's number shows what was lost. A sender
/// whose numbers start again carries on the flight.
class StreamSensor final : public LineSensor {
 public:
  /// With a line rate in `options` the sender is never kept waiting; without, no line is lost.
  StreamSensor(const std::string& place, const CameraOptions& options, Warn warn,
               const Clock& clock = monotonic_clock());

  const SensorInfo& info() const override { return info_; }
  ReadStatus read(std::span<std::byte> bytes, LineInfo& line,
                  std::chrono::nanoseconds timeout) override;
  std::optional<std::uint64_t> lines_at_end() const override { return next_line_; }

 private:
  ReadStatus take_frame(const StreamFrame& frame, LineInfo& line);
  ReadStatus reject(const std::string& cause);
  ReadStatus end();

  SensorInfo info_;
  Warn warn_;
  const Clock& clock_;
  std::unique_ptr<StreamInlet> inlet_;  ///< None after the end.
  std::uint64_t next_line_ = 0;
  std::optional<std::uint64_t> last_number_;  ///< The sender's.
  std::uint64_t rejected_ = 0;
};

}  // namespace swathe::hal
