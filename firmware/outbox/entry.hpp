#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "firmware/wire/message.hpp"
#include "firmware/wire/packet.hpp"
#include "pipeline/model/model.hpp"
#include "pipeline/runtime/products.hpp"
#include "pipeline/runtime/tile.hpp"

namespace swathe::firmware {

/// How far a flight has come.
struct Progress {
  std::uint64_t lines = 0;  ///< Every line before this one was processed, lost or deferred.
  std::uint64_t lines_lost = 0;
  bool ended = false;
  std::uint64_t lines_deferred = 0;  ///< Waiting in storage.
  std::uint64_t caught_up = 0;       ///< No deferred tile that begins before this line still waits.
  std::uint64_t spent_mj = 0;

  std::uint64_t lines_processed() const { return lines - lines_lost - lines_deferred; }

  /// Counts the lines up to `line` as lost.
  void skip_to(std::uint64_t line) {
    lines_lost += line - lines;
    lines = line;
  }
  bool operator==(const Progress&) const = default;
};

/// A message on its way to the outbox.
struct OutboxEntry {
  /// The outbox drops only ordinary products, and keeps a copy of the latest manifest.
  enum class Role { ordinary, essential, manifest };

  std::string payload = {};  ///< Empty if there is only progress to store.
  Priority priority = Priority::event;
  std::uint32_t tier = 0;
  /// Where a restart goes on from once this is stored.
  std::optional<Progress> progress = {};
  /// When the last line that it was made from was captured.
  std::optional<std::chrono::nanoseconds> captured = {};
  /// Called once it is on disk, by the thread that stored it.
  std::function<void()> on_stored = {};
  Role role = Role::ordinary;
  /// The model that made this product and those after it, where that has changed.
  std::optional<std::uint32_t> model_id = {};
};

UnixTime date_now();

OutboxEntry manifest_product(const hal::SensorInfo& sensor, const pipeline::Model& model,
                             std::size_t tile_lines, UnixTime start);

/// Moves `progress` past the tile. `clock_zero` is the date at which the lines' clock read 0.
OutboxEntry tile_product(const pipeline::Tile& tile, const pipeline::TileProducts& products,
                         UnixTime clock_zero, Progress& progress);

/// `tier` is the one being flown.
OutboxEntry event_product(Event event, std::size_t tier);

/// Ends a flight of this many lines.
OutboxEntry end_product(std::uint64_t lines, Progress& progress);

}  // namespace swathe::firmware
