#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <string>

#include "hal/clock/clock.hpp"
#include "hal/sensor/frame_camera.hpp"

namespace swathe::hal {

/// A GigE Vision or USB3 Vision camera, each of whose frames is one line. Lines are numbered by
/// the frames' ids, so a lost frame leaves a gap. A camera that drops out is opened again, and the
/// gap is then reckoned from the time that has passed.
class GenicamSensor final : public LineSensor {
 public:
  using Connect = std::function<std::unique_ptr<FrameCamera>(const LineFormat&)>;

  /// Opens cameras through the Aravis module. `address` is an IPv4 address, "usb:GUID", or "fake"
  /// for Aravis's own test pattern. Throws std::invalid_argument if the module is not installed.
  static Connect through_aravis(const std::string& address, const CameraOptions& options);

  /// Throws as OpenFrameCamera does.
  GenicamSensor(const CameraOptions& options, Connect connect, Warn warn,
                Clock& clock = monotonic_clock());

  const SensorInfo& info() const override { return info_; }
  ReadStatus read(std::span<std::byte> bytes, LineInfo& line,
                  std::chrono::nanoseconds timeout) override;

 private:
  bool reconnected(std::chrono::nanoseconds timeout);
  void drop_if_gone();
  std::uint64_t lines_since_last(const Frame& frame, std::chrono::nanoseconds time) const;

  SensorInfo info_;
  double line_rate_hz_;
  Connect connect_;
  Warn warn_;
  Clock& clock_;
  std::unique_ptr<FrameCamera> camera_;  ///< None while it is being opened again.
  std::future<std::unique_ptr<FrameCamera>> attempt_;
  std::chrono::nanoseconds next_attempt_{};
  std::string last_failure_;
  std::optional<std::chrono::nanoseconds> quiet_since_;
  std::optional<std::uint64_t> last_id_;  ///< Of this connection.
  std::optional<LineInfo> last_line_;
};

}  // namespace swathe::hal
