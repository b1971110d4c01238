#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>

#include "kernels/core/matrix.hpp"

namespace swathe::test {

/// A camera with known faults, which writes captures as 16-bit ENVI files into a folder.
///
/// Its dark level is 200 ± 30 counts, its gain falls by 30% towards the edges and varies by ± 8%,
/// and its wavelengths bend by 0.8 of a band. One element in 200 is dead, hot or noisy.
class FlawedCamera {
 public:
  static constexpr std::size_t kSamples = 128;
  static constexpr std::size_t kBands = 64;
  static constexpr std::size_t kSceneLines = 128;
  /// What a faultless camera reads from a surface that reflects everything.
  static constexpr double kWhiteCounts = 5000;

  explicit FlawedCamera(std::filesystem::path folder);

  /// 0 good, 1 dead, 2 hot, 3 noisy; a row for each band.
  const kernels::Matrix<std::uint8_t>& faults() const { return faults_; }

  /// 64 lines of an even surface, with 3 counts of noise and a few cosmic rays.
  void capture_even(const char* name, double counts) const;

  /// Generated farmland as raw.hdr, the same through a faultless camera as clean.hdr, its classes
  /// as truth.hdr, and this camera's wavelengths as smile.hdr.
  void capture_scene(double noise_counts) const;

 private:
  double reading(std::size_t band, std::size_t sample, double light, double noise) const;

  std::filesystem::path folder_;
  kernels::Matrix<double> dark_{kBands, kSamples};
  kernels::Matrix<double> gain_{kBands, kSamples};
  kernels::Matrix<std::uint8_t> faults_{kBands, kSamples};
};

}  // namespace swathe::test
