#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "firmware/product.hpp"
#include "firmware/products/background_file.hpp"
#include "pipeline/alerts.hpp"
#include "pipeline/tile_processor.hpp"
#include "pipeline/watch.hpp"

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
  std::vector<Product> begin(const pipeline::Model& model, bool resumed);

  /// Gives a new processor the background so far, if that was gathered with the same model.
  void adopt(pipeline::TileProcessor& processor, std::uint32_t model_id);

  std::vector<pipeline::GovernorEvent> events(const pipeline::Tile& tile,
                                              const pipeline::TileProducts& made) {
    return watch_.see(tile, made);
  }

  /// `clock_zero` is the date at which the lines' clock read 0.
  std::vector<Product> products(const pipeline::Tile& tile, const pipeline::TileProducts& made,
                                UnixTime clock_zero, std::chrono::nanoseconds now);

  /// Saves the background for the next start, or forgets it if the flight has `ended`.
  Product close(bool ended);

 private:
  void add_alerts(const pipeline::Tile& tile, const pipeline::TileProducts& made,
                  UnixTime clock_zero, std::chrono::nanoseconds now, std::vector<Product>& out);
  Product saving_background() const;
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
