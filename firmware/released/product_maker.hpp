#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "firmware/outbox/entry.hpp"
#include "firmware/released/background_file.hpp"
#include "pipeline/products/anomalies.hpp"
#include "pipeline/released/tile_processor.hpp"
#include "pipeline/released/watch.hpp"

namespace swathe::firmware {

/// Turns what the stages made into messages and events: all of it but the class map.
class ProductMaker {
 public:
  static pipeline::MemoryItem plan(const pipeline::ProductOptions& options,
                                   const pipeline::TileFormat& format);

  /// `sensor` must outlive it.
  ProductMaker(const pipeline::ProductOptions& options, const pipeline::Model& model,
               const hal::SensorInfo& sensor, std::size_t tile_lines,
               std::filesystem::path storage_dir);

  /// Loads the saved background, and returns what must go down before the first tile.
  std::vector<OutboxEntry> begin(const pipeline::Model& model, bool resumed);

  /// Gives a new processor the background so far, if that was gathered with the same model.
  void adopt(pipeline::TileProcessor& processor, std::uint32_t model_id);

  std::vector<pipeline::FlightEvent> events(const pipeline::Tile& tile,
                                            const pipeline::TileProducts& made) {
    return watch_.see(tile, made);
  }

  /// `clock_zero` is the date at which the lines' clock read 0.
  std::vector<OutboxEntry> products(const pipeline::Tile& tile, const pipeline::TileProducts& made,
                                    UnixTime clock_zero, std::chrono::nanoseconds now);

  /// Saves the background for the next start, or forgets it if the flight has `ended`.
  OutboxEntry close(bool ended);

 private:
  void add_alerts(const pipeline::Tile& tile, const pipeline::TileProducts& made,
                  UnixTime clock_zero, std::chrono::nanoseconds now, std::vector<OutboxEntry>& out);
  OutboxEntry saving_background() const;
  BackgroundFile file() const;

  pipeline::ProductOptions options_;
  std::uint32_t model_id_;
  std::filesystem::path storage_dir_;
  const hal::SensorInfo& sensor_;
  std::size_t tile_lines_;
  pipeline::Watch watch_;
  pipeline::AlertLimiter limiter_;
  std::vector<double> background_;
  std::optional<std::chrono::nanoseconds> saved_at_;
};

}  // namespace swathe::firmware
