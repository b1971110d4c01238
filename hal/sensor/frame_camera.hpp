#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "hal/sensor/camera.hpp"

namespace swathe::hal {

struct Frame {
  std::uint64_t id = 0;            ///< The camera's own count, which may wrap.
  std::chrono::nanoseconds age{};  ///< Since it began to arrive.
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
};

/// The module's one function, whose result the caller owns. It throws std::invalid_argument for a
/// setting that the camera refuses, and std::runtime_error if the camera cannot be reached.
using OpenFrameCamera = FrameCamera*(const std::string& address, const CameraOptions& options,
                                     const LineFormat& format);
inline constexpr const char* kOpenFrameCamera = "swathe_open_camera_1";

}  // namespace swathe::hal
