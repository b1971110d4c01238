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

class CameraClock;
class CameraStatus;

/// A GigE Vision or USB3 Vision camera, each of whose frames is one line. Lines are numbered by
/// the frames' ids, so a lost frame leaves a gap, and dated by the camera's clock. A camera that
/// drops out is opened again, and the gap is then reckoned from the time that has passed.
class GenicamSensor final : public LineSensor {
 public:
  using Connect = std::function<std::unique_ptr<FrameCamera>(const LineFormat&)>;

  /// Opens cameras through the Aravis module. `address` is an IPv4 address, "usb:GUID", or "fake"
  /// for Aravis's own test pattern. Throws std::invalid_argument if the module is not installed.
  static Connect through_aravis(const std::string& address, const CameraOptions& options);

  /// Throws as OpenFrameCamera does.
  GenicamSensor(const CameraOptions& options, Connect connect, Warn warn,
                Clock& clock = monotonic_clock());
  GenicamSensor(GenicamSensor&& other) noexcept;
  ~GenicamSensor() override;

  const SensorInfo& info() const override { return info_; }
  ReadStatus read(std::span<std::byte> bytes, LineInfo& line,
                  std::chrono::nanoseconds timeout) override;
  std::vector<Condition> conditions() const override;

  /// The few frames that may have had either exposure come as paused lines.
  double set_exposure_us(double exposure_us) override;

 private:
  struct Control;

  /// The lines that were counted from some time on, to measure their rate.
  struct RateWindow {
    std::uint64_t first_line = 0;
    std::chrono::nanoseconds start{};
  };

  void adopt(std::unique_ptr<FrameCamera> camera);
  bool reconnected(std::chrono::nanoseconds timeout);
  void drop_if_gone();
  bool is_old(const Frame& frame);
  bool place(const Frame& frame, LineInfo& line);
  std::uint64_t lines_since_last(const Frame& frame, std::chrono::nanoseconds time) const;
  void check_rate(const LineInfo& line);
  void check_byte_order(std::span<const std::byte> bytes);

  SensorInfo info_;
  double set_rate_hz_;
  Connect connect_;
  Warn warn_;
  Clock& clock_;
  std::unique_ptr<CameraStatus> status_;
  std::unique_ptr<Control> control_;
  std::optional<LineInfo> last_line_;
  std::chrono::nanoseconds next_attempt_{};
  std::future<std::unique_ptr<FrameCamera>> attempt_;

  // Of this connection.
  std::unique_ptr<FrameCamera> camera_;  ///< None while it is being opened again.
  CameraSetup setup_;
  std::unique_ptr<CameraClock> camera_clock_;
  std::optional<std::chrono::nanoseconds> quiet_since_;
  std::optional<Frame> last_frame_;
  bool last_was_old_ = false;
  std::optional<RateWindow> rate_window_;
  std::uint64_t good_frames_ = 0;
  bool is_byte_order_known_ = false;
};

}  // namespace swathe::hal
