#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>

#include "firmware/outbox/entry.hpp"
#include "firmware/wire/pixel_request.hpp"
#include "pipeline/runtime/memory_plan.hpp"

namespace swathe::firmware {

/// Codes a window of a raw recording, a piece at a time, so that it holds nothing else up for long.
class PixelSender {
 public:
  static pipeline::MemoryItem plan(const hal::LineFormat& format);

  /// Throws std::invalid_argument if the recording lacks the window, or it exceeds `most_bytes`.
  PixelSender(std::filesystem::path recording, std::uint64_t command_id,
              const PixelRequest& request, std::uint64_t most_bytes);

  /// Nothing once all has been given.
  std::optional<OutboxEntry> next();

 private:
  std::filesystem::path recording_;
  std::uint64_t command_id_;
  PixelRequest request_;
  hal::CubeHeader header_;
  std::size_t lines_done_ = 0;
};

}  // namespace swathe::firmware
