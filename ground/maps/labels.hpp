#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "ground/maps/legend.hpp"
#include "hal/formats/cube_reader.hpp"
#include "kernels/core/views.hpp"

namespace swathe::ground {

using kernels::Label;

/// How much of a map is read at a time, so that memory does not grow with its length.
inline constexpr std::size_t kMapChunkBytes = std::size_t{256} << 10U;

/// Reads a map of labels, stored in any type, line by line. NaN and the no-data value read as 0.
/// Several bands, or a value that is negative, fractional or over 65535, is refused.
class LabelReader {
 public:
  explicit LabelReader(hal::CubeFile file, std::optional<hal::Crop> crop = {});

  /// A map of the pixels of `image`. It must have the shape of the image or of its crop.
  static LabelReader over(const hal::CubeFile& image, std::optional<hal::Crop> crop,
                          hal::CubeFile map);

  const hal::CubeHeader& header() const { return reader_->header(); }
  const std::filesystem::path& path() const { return reader_->file().header_path; }

  /// From now on, label i reads as `labels[i]`. Those beyond its end stay as they are.
  void renumber(std::vector<Label> labels) { renumbered_ = std::move(labels); }
  const std::vector<Label>& renumbering() const { return renumbered_; }

  /// Lasts until the next call.
  std::span<const Label> read_line(std::size_t line);

  /// All of it, in raster order, with unknown as 0. A map too large for memory is refused.
  std::vector<Label> read_known();

  /// All of it as region numbers, which may have 31 bits.
  std::vector<std::int32_t> read_regions();

  /// How many pixels have each label, from 0 to 65535.
  std::vector<std::size_t> count();

 private:
  void read_values(std::size_t line, std::int32_t most);

  std::unique_ptr<hal::CubeReader> reader_;
  hal::Crop crop_;
  std::vector<double> values_;
  std::vector<Label> labels_;
  std::vector<Label> renumbered_;
};

/// The highest label that occurs, unknown aside; 0 if none does.
std::size_t highest_label(std::span<const std::size_t> counts);

}  // namespace swathe::ground
