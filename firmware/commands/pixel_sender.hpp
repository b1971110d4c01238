#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>

#include "firmware/outbox/entry.hpp"
#include "firmware/wire/pixel_request.hpp"
#include "firmware/wire/products.hpp"
#include "pipeline/runtime/memory_plan.hpp"

namespace swathe::firmware {

/// Codes a window of a raw recording, a piece at a time, so that it holds nothing else up for long.
class PixelSender {
 public:
  static pipeline::MemoryItem plan(const hal::LineFormat& format);

  /// Throws std::invalid_argument if the recording lacks the window, the window exceeds
  /// `most_bytes`, or the coding cannot hold its values.
  PixelSender(std::filesystem::path recording, std::uint64_t command_id,
              const PixelRequest& request, std::uint64_t most_bytes);

  std::size_t pieces() const;
  /// Reads and codes some whole lines of the window. Each piece decodes alone, so they may be asked
  /// for in any order, and again after a restart.
  PixelPiece piece(std::size_t index) const;

  /// The pieces in order, as bulk data. Nothing once all have been given.
  std::optional<OutboxEntry> next();

 private:
  std::filesystem::path recording_;
  std::uint64_t command_id_;
  PixelRequest request_;
  hal::CubeHeader header_;
  std::size_t piece_lines_;
  std::size_t pieces_done_ = 0;
};

}  // namespace swathe::firmware
