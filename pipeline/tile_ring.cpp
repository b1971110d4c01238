#include "pipeline/tile_ring.hpp"

#include <algorithm>

#include "kernels/core/require.hpp"

namespace swathe::pipeline {
namespace {

std::size_t slot_bytes(const TileFormat& format) {
  using kernels::kAlignmentBytes;
  return (format.bytes() + kAlignmentBytes - 1) / kAlignmentBytes * kAlignmentBytes;
}

}  // namespace

MemoryItem TileRing::plan(const TileFormat& format, std::size_t tiles) {
  return {"tile ring", tiles * (slot_bytes(format) + format.lines * sizeof(hal::LineInfo))};
}

TileRing::TileRing(kernels::Executor& exec, const TileFormat& format, std::size_t tiles)
    : format_(format), lines_(tiles * format.lines), line_counts_(tiles) {
  kernels::require(tiles > 0 && format.bytes() > 0, "a tile ring needs room for one tile at least");
  bytes_ = exec.allocate_pinned<std::byte>(tiles, slot_bytes(format));
  // Touching every page now keeps page faults out of capture.
  std::ranges::fill(bytes_.flat(), std::byte{0});
}

template <class Change>
void TileRing::announce(const Change& change) {
  {
    const std::lock_guard lock(mutex_);
    change();
  }
  changed_.notify_all();
}

std::optional<TileRing::Slot> TileRing::try_acquire() {
  const std::lock_guard lock(mutex_);
  return free_slot();
}

std::optional<TileRing::Slot> TileRing::acquire() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return cancelled_ || has_room(); });
  return free_slot();
}

void TileRing::publish(std::size_t lines) {
  announce([&] { line_counts_[published_++ % line_counts_.size()] = lines; });
}

void TileRing::close() {
  announce([this] { closed_ = true; });
}

std::optional<Tile> TileRing::try_take() {
  const std::lock_guard lock(mutex_);
  return next_tile();
}

std::optional<Tile> TileRing::take() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return cancelled_ || closed_ || taken_ < published_; });
  return next_tile();
}

void TileRing::release() {
  announce([this] { ++released_; });
}

void TileRing::cancel() {
  announce([this] { cancelled_ = true; });
}

TileRing::Slot TileRing::slot(std::uint64_t turn) {
  const std::size_t index = turn % line_counts_.size();
  return {std::span(lines_).subspan(index * format_.lines, format_.lines),
          {bytes_.view().row(index), format_.bytes()}};
}

std::optional<TileRing::Slot> TileRing::free_slot() {
  if (cancelled_ || !has_room()) return {};
  return slot(published_);
}

std::optional<Tile> TileRing::next_tile() {
  if (cancelled_ || taken_ == published_) return {};
  const std::size_t lines = line_counts_[taken_ % line_counts_.size()];
  const Slot full = slot(taken_++);
  return Tile{format_, full.lines.first(lines),
              full.bytes.first(lines * format_.line.line_bytes())};
}

}  // namespace swathe::pipeline
