#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "hal/formats/cube_header.hpp"
#include "kernels/core/matrix.hpp"
#include "sim/clouds.hpp"

namespace swathe::sim {

inline constexpr std::size_t kMostSceneClasses = 255;

struct SceneOptions {
  std::size_t lines = 256;
  std::size_t samples = 256;
  std::size_t bands = 64;
  std::size_t classes = 8;
  std::uint64_t seed = 1;
  double noise_counts = 60;  ///< Standard deviation, against a signal of about 2,000.
  double cloud_share = 0;    ///< Cloud is one more class, after the others.
  bool has_water = false;    ///< The first class is then water.
};

/// Farmland as a push-broom camera sees it, with the truth known.
///
/// Fields are the cells around scattered centres, each of one class. Classes differ by a few
/// absorption features in a shared spectrum. Brightness varies by field and by pixel, pixels on a
/// border mix the two sides, and every value has noise. A line depends only on the options and its
/// number, so a scene of any length costs no memory.
class Scene {
 public:
  /// Throws std::invalid_argument for a size or a class count beyond the limits.
  explicit Scene(const SceneOptions& options);

  /// Describes the lines: 16-bit counts, band by band.
  const hal::CubeHeader& header() const { return header_; }

  /// Fills `counts` with bands x samples values, and `truth` with each sample's class, from 1.
  void draw_line(std::size_t line, std::span<std::uint16_t> counts,
                 std::span<kernels::Label> truth) const;

 private:
  struct Field {
    double distance = 0;  // To its centre, in pixels.
    std::size_t material = 0;
    double brightness = 1;
  };

  Field field_at(std::size_t row, std::size_t column, double line, double sample) const;
  std::pair<Field, Field> nearest_fields(std::size_t line, std::size_t sample) const;

  SceneOptions options_;
  hal::CubeHeader header_;
  std::optional<Clouds> clouds_;
  std::size_t field_size_ = 1;      // In pixels: the pitch of the grid that holds a centre a cell.
  kernels::Matrix<float> spectra_;  // A row for each class.
};

}  // namespace swathe::sim
