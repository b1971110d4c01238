#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "hal/sensor/line_sensor.hpp"
#include "pipeline/model/fitted_stage.hpp"

namespace swathe::pipeline {

inline constexpr std::uint32_t kModelFormatVersion = 1;

struct BandLayout {
  std::size_t count = 0;
  std::vector<double> wavelengths_nm = {};  ///< Empty where unknown.
};

struct LegendEntry {
  std::string name;
  std::array<std::uint8_t, 3> rgb{};
};

/// One way to get from raw lines to a map.
struct Tier {
  std::string name;
  std::vector<FittedStage> stages;
  double accuracy = 0;              ///< From 0 to 1, on labelled pixels held out in spatial blocks.
  std::size_t held_out_pixels = 0;  ///< How many those were; 0 if there were too few to measure.
};

/// Everything fitted on the ground. A tile's map depends only on the tile, this and the tier.
struct Model {
  BandLayout bands;
  std::vector<LegendEntry> legend;  ///< Entry i describes label i + 1.
  std::vector<Tier> tiers;          ///< The full chain first, then ever cheaper ones.
};

/// The checksum of the model's contents, which names it in packets.
std::uint32_t model_id(const Model& model);

/// The file appears whole or not at all.
void save_model(const Model& model, const std::filesystem::path& path);

/// Throws std::invalid_argument, naming the file and the cause, unless the model can be flown.
Model load_model(const std::filesystem::path& path);
/// Likewise for the bytes of such a file.
Model parse_model(std::string_view file);

/// Whether the file begins as a model does.
bool is_model_file(const std::filesystem::path& path);

/// Throws std::invalid_argument for a model beyond the limits, or with a value that is not finite.
void require_well_formed(const Model& model);

/// Likewise, and unless every tier leads from raw lines to labels. The runtime defines it.
void require_flyable(const Model& model);

/// Throws std::invalid_argument if the sensor's band count or wavelengths are not the expected.
void require_same_bands(const BandLayout& expected, const hal::SensorInfo& sensor);

}  // namespace swathe::pipeline
