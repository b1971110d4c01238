#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "kernels/core/executor.hpp"
#include "pipeline/memory_plan.hpp"
#include "pipeline/tile.hpp"

namespace swathe::pipeline {

/// Fixed room for a few raw tiles, which one thread fills in place and another works on in place.
/// Tiles pass through in order, and the two threads meet only once a tile.
class TileRing {
 public:
  /// Room for one full tile.
  struct Slot {
    std::span<hal::LineInfo> lines;
    std::span<std::byte> bytes;
  };

  static MemoryItem plan(const TileFormat& format, std::size_t tiles);

  TileRing(kernels::Executor& exec, const TileFormat& format, std::size_t tiles);

  const TileFormat& format() const { return format_; }

  /// The slot to fill next, which stays the same until `publish`. Nothing if the ring is full.
  std::optional<Slot> try_acquire();
  /// Waits for room. Nothing once the ring is cancelled.
  std::optional<Slot> acquire();
  /// Hands over the first `lines` of the acquired slot.
  void publish(std::size_t lines);
  /// No more tiles will come. Those published can still be taken.
  void close();

  /// The oldest tile not yet taken, if there is one.
  std::optional<Tile> try_take();
  /// Waits for a tile. Nothing once the ring is closed and empty, or cancelled.
  std::optional<Tile> take();
  /// Frees the slot of the oldest taken tile.
  void release();

  /// From any thread: no more slots or tiles are given out, and both sides wake.
  void cancel();

 private:
  bool has_room() const { return published_ - released_ < line_counts_.size(); }
  Slot slot(std::uint64_t turn);
  std::optional<Slot> free_slot();
  std::optional<Tile> next_tile();
  template <class Change>
  void announce(const Change& change);

  TileFormat format_;
  kernels::Buffer<std::byte> bytes_;
  std::vector<hal::LineInfo> lines_;
  std::vector<std::size_t> line_counts_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t published_ = 0;
  std::uint64_t taken_ = 0;
  std::uint64_t released_ = 0;
  bool closed_ = false;
  bool cancelled_ = false;
};

}  // namespace swathe::pipeline
