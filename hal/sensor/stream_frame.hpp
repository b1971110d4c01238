#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "hal/sensor/line_sensor.hpp"

// A line of a stream with what is known about it. docs/streams.md has the layout.
namespace swathe::hal {

inline constexpr std::string_view kStreamMagic = "SWL1";
inline constexpr std::size_t kStreamHeaderBytes = 64;
/// The header, and the checksum after the line.
inline constexpr std::size_t kStreamFrameExtraBytes = kStreamHeaderBytes + 4;

struct StreamFrame {
  LineFormat format;
  std::uint64_t sequence = 0;      ///< In the last frame, how many lines there were.
  std::chrono::nanoseconds age{};  ///< From the line's capture until it was sent.
  std::optional<Pose> pose = {};
  bool is_end = false;  ///< Its line means nothing.
};

/// Writes the header and the checksum around the line that already lies in `bytes`.
void seal_stream_frame(const StreamFrame& frame, std::span<std::byte> bytes);

/// What the header at the start of `bytes` says, unchecked. Nothing if there is none.
std::optional<StreamFrame> read_stream_header(std::span<const std::byte> bytes);

/// Nothing if the bytes are not a frame, or are damaged.
std::optional<StreamFrame> open_stream_frame(std::span<const std::byte> bytes);

}  // namespace swathe::hal
