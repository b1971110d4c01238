#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "config/mission.hpp"
#include "hal/formats/cube_reader.hpp"
#include "hal/recording/exposures.hpp"
#include "hal/recording/track.hpp"
#include "pipeline/products/product_set.hpp"

namespace swathe::ground {

/// How every cube of a campaign is mapped.
struct Recipe {
  /// Loads the mission's model. With no budget to hold, `budget.tier: auto` is the best tier.
  explicit Recipe(config::Mission mission_to_run);

  config::Mission mission;
  pipeline::Model model;
  std::size_t tier = 0;
};

/// A recorded cube, ready to be mapped.
class RecordedCube {
 public:
  /// Throws std::invalid_argument, naming the file, unless it suits the recipe, which outlives it.
  RecordedCube(const std::filesystem::path& path, const Recipe& recipe);

  hal::CubeReader& reader() { return reader_; }
  const std::vector<std::string>& warnings() const { return warnings_; }
  const hal::SensorInfo& sensor() const { return sensor_; }
  std::size_t lines() const { return reader_.header().lines; }
  /// Calibrated for this cube.
  const pipeline::Model& model() const { return model_; }
  std::uint32_t model_id() const { return model_id_; }

  /// As a flight over this cube would have them.
  pipeline::ProductSet products() const;
  /// Whether a tile's products depend on the tiles before it.
  bool keeps_state() const { return keeps_state_; }

  bool has_track() const { return track_.has_value(); }
  /// Without a track, every line is valid and has no time or pose.
  hal::TrackPoint point(std::size_t line) const;
  float relative_exposure(std::size_t line) const { return exposures_.at(first_line_ + line); }

 private:
  const config::Mission& mission_;
  hal::CubeReader reader_;
  std::size_t first_line_;
  std::optional<hal::TrackReader> track_;
  hal::RecordedExposures exposures_{reader_.file()};
  hal::SensorInfo sensor_;
  std::vector<std::string> warnings_ = reader_.file().warnings;
  pipeline::Model model_;
  std::uint32_t model_id_ = 0;
  bool keeps_state_ = false;
};

}  // namespace swathe::ground
