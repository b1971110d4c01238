#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "hal/sensor/camera.hpp"

namespace swathe::hal {

struct Frame {
  std::uint64_t id = 0;                                ///< The camera's own count, which may wrap.
  std::chrono::nanoseconds age{};                      ///< Since it began to arrive.
  std::optional<std::chrono::nanoseconds> stamp = {};  ///< By the camera's own clock.
};

struct RefusedFrame {
  std::optional<Frame> frame;  ///< Nothing if even its id was lost.
  std::string cause;
};

/// What setting a camera up has shown.
struct CameraSetup {
  double line_rate_hz = 0;  ///< At which it says that it will run, or 0.
  bool is_triggered = false;
  bool is_big_endian = false;
  std::vector<Condition> findings = {};  ///< One that is good is only for the log.
};

/// One connection to a running camera. This is all that the Aravis module and the rest share.
class FrameCamera {
 public:
  /// Frames wait for the reader in buffers of this size in all, but in 4 at least.
  static constexpr std::size_t kBufferBytes = std::size_t{16} << 20U;

  virtual ~FrameCamera() = default;

  /// Fills `bytes`. Nothing if no frame came in time, or a damaged one. The first call starts it.
  virtual std::optional<Frame> next(std::span<std::byte> bytes,
                                    std::chrono::nanoseconds timeout) = 0;
  virtual bool connected() const = 0;

  /// The damaged frame for which the last `next` gave nothing, if there was one.
  virtual std::optional<RefusedFrame> refused() const { return {}; }
  virtual CameraSetup setup() const { return {}; }

  /// Gives what the camera then holds. Another thread may be in `next`. If it throws, the exposure
  /// is as it was, or else the camera is no longer `connected`.
  virtual double set_exposure_us(double /*exposure_us*/) {
    throw std::invalid_argument("this camera's exposure cannot be set");
  }
};

/// The module's one function, whose result the caller owns. It throws std::invalid_argument for a
/// setting that the camera refuses, and std::runtime_error if the camera cannot be reached.
using OpenFrameCamera = FrameCamera*(const std::string& address, const CameraOptions& options,
                                     const LineFormat& format);
inline constexpr const char* kOpenFrameCamera = "swathe_open_camera_3";

}  // namespace swathe::hal
