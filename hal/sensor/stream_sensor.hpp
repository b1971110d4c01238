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
/// whose numbers start again carries on the flight. A read may time out sooner than it was told to.
class StreamSensor final : public LineSensor {
 public:
  /// With a line rate in `options` the sender is never kept waiting; without, no line is lost.
  StreamSensor(const std::string& place, const CameraOptions& options, Warn warn,
               const Clock& clock = monotonic_clock());
  StreamSensor(StreamSensor&& other) noexcept;
  ~StreamSensor() override;

  /// The most memory that its buffers take.
  static std::size_t buffer_bytes(const std::string& place, std::size_t line_bytes);

  const SensorInfo& info() const override { return info_; }
  ReadStatus read(std::span<std::byte> bytes, LineInfo& line,
                  std::chrono::nanoseconds timeout) override;
  std::optional<std::uint64_t> lines_at_end() const override;
  std::vector<Condition> conditions() const override;

 private:
  class Receiver;

  SensorInfo info_;
  std::unique_ptr<Receiver> receiver_;
};

}  // namespace swathe::hal
