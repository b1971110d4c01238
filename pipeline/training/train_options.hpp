#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace swathe::pipeline {

/// The chain that a model is fitted as. Counts shrink to what a small scene has.
struct TrainOptions {
  std::uint64_t seed = 1;
  bool cheaper_tiers = true;  ///< Also fits the tiers that the governor falls back on.

  std::string normalisation = "none";  ///< none, brightness or slope.
  bool repair_bands = false;           ///< Watches in flight for bands that die or saturate.

  std::string whitening = "mnf";  ///< mnf or pca.
  std::size_t components = 20;

  std::size_t smoothing = 0;     ///< The radius of a spatial mean over the components; 1 is 3 x 3.
  std::string pooling = "none";  ///< What is classified: none (each pixel), regions or bins.
  std::size_t bin_side = 4;

  /// landmark-isomap, isomap, lle, laplacian, pca, mnf, or none. The linear two are `whitening`
  /// cut to `dimensions`.
  std::string embedding = "landmark-isomap";
  std::size_t anchors = 2048;
  std::size_t landmarks = 128;
  std::size_t neighbors = 12;
  std::size_t dimensions = 16;
  double heat_width = 0;  ///< Laplacian eigenmaps weigh edges exp(-d^2 / this); 0 weighs all 1.

  std::size_t clusters = 0;        ///< Above 0, classes are found by vector quantisation.
  std::string classifier = "opf";  ///< opf, dann or knn.
  std::size_t samples = 4096;      ///< The most labelled pixels that the classifier keeps.
  std::size_t voters = 5;          ///< For dann and knn.
  std::size_t neighborhood = 50;   ///< For dann.
  double epsilon = 1;              ///< For dann.

  bool unknown = false;       ///< Marks pixels far from every training sample as unknown.
  double unknown_margin = 1;  ///< Scales how far that is.

  std::size_t region_pixels = 64;  ///< One RHSEG region for this many pixels; 0 skips the vote.
  double spectral_weight = 0;

  bool operator==(const TrainOptions&) const = default;
};

}  // namespace swathe::pipeline
