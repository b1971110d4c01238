#include "config/sections.hpp"

namespace swathe::config {

void read_train(Settings& settings, pipeline::TrainOptions& train) {
  settings.count("train.seed", train.seed, 0, UINT64_MAX);
  settings.flag("train.cheaper_tiers", train.cheaper_tiers);

  settings.choice("train.normalisation", train.normalisation, {"none", "brightness", "slope"});
  settings.flag("train.repair_bands", train.repair_bands);

  settings.choice("train.whitening", train.whitening, {"mnf", "pca"});
  settings.count("train.components", train.components, 1, hal::kMostBands);

  settings.count("train.smoothing", train.smoothing, 0, 8);
  settings.choice("train.pooling", train.pooling, {"none", "regions", "bins"});
  settings.count("train.bin_side", train.bin_side, 1, 64);

  settings.choice("train.embedding", train.embedding,
                  {"landmark-isomap", "isomap", "lle", "laplacian", "pca", "mnf", "none"});
  settings.count("train.anchors", train.anchors, 4, 32768);
  settings.count("train.landmarks", train.landmarks, 2, 4096);
  settings.count("train.neighbors", train.neighbors, 1, 1024);
  settings.count("train.dimensions", train.dimensions, 1, 256);
  settings.number("train.heat_width", train.heat_width, 0, 1e30);

  settings.count("train.clusters", train.clusters, 0, 4096);
  settings.choice("train.classifier", train.classifier, {"opf", "dann", "knn"});
  settings.count("train.samples", train.samples, 1, 1U << 24U);
  settings.count("train.voters", train.voters, 1, 256);
  settings.count("train.neighborhood", train.neighborhood, 1, 1024);
  settings.number("train.epsilon", train.epsilon, 1e-6, 1e6);

  settings.flag("train.unknown", train.unknown);
  settings.number("train.unknown_margin", train.unknown_margin, 0.1, 100);

  settings.count("train.region_pixels", train.region_pixels, 0, 4096);
  settings.number("train.spectral_weight", train.spectral_weight, 0, 1);
}

}  // namespace swathe::config
