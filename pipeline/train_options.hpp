#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace swathe::pipeline {

/// The chain that a model is fitted as. Counts shrink to what a small scene has.
struct TrainOptions {
  std::uint64_t seed = 1;

  std::string whitening = "mnf";  ///< mnf or pca.
  std::size_t components = 20;

  /// landmark-isomap, isomap, lle, laplacian, pca, mnf, or none. The linear two are `whitening`
  /// cut to `dimensions`.
  std::string embedding = "landmark-isomap";
  std::size_t anchors = 2048;
  std::size_t landmarks = 128;
  std::size_t neighbors = 12;
  std::size_t dimensions = 16;
  double heat_width = 0;  ///< Laplacian eigenmaps weigh edges exp(-d^2 / this); 0 weighs all 1.

  std::string classifier = "opf";  ///< opf, dann or knn.
  std::size_t samples = 4096;      ///< The most labelled pixels that the classifier keeps.
  std::size_t voters = 5;          ///< For dann and knn.
  std::size_t neighborhood = 50;   ///< For dann.
  double epsilon = 1;              ///< For dann.

  std::size_t region_pixels = 64;  ///< One RHSEG region for this many pixels; 0 skips the vote.
  double spectral_weight = 0;
};

}  // namespace swathe::pipeline
