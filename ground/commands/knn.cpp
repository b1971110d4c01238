#include "kernels/neighbors/knn.hpp"

#include "ground/analysis/analysis.hpp"
#include "ground/commands/commands.hpp"
#include "hal/formats/envi_writer.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

/// Turns places among the pixels with data into places in the raster.
void to_raster_indices(const Pixels& pixels, std::span<std::int32_t> indices) {
  std::vector<std::int32_t> places;
  for (std::int32_t pixel = 0; pixel < std::ssize(pixels.mask); ++pixel) {
    if (pixels.mask[pixel] != 0) places.push_back(pixel);
  }
  for (std::int32_t& index : indices) {
    if (index != kernels::kNoNeighbor) index = places[index];
  }
}

class KnnCommand final : public Analysis {
  void declare_own(Options& options) override {
    options.count("-k,--neighbors", k_, 1, hal::kMostBands, "Neighbours of each pixel");
  }

  Report analyse() override {
    claim_output();
    // The search holds an index and a distance twice over for each neighbour.
    Pixels pixels =
        read_all(16.0 * static_cast<double>(header().pixels()) * static_cast<double>(k_),
                 "use --crop, or fewer neighbours");
    kernels::require(header().pixels() <= INT32_MAX, "indices have 32 bits, so the limit is ",
                     INT32_MAX, " pixels; use --crop");
    const auto points = pixels.pack();
    auto indices = compute([&] { return kernels::nearest_neighbors(exec(), points, k_).indices; });
    to_raster_indices(pixels, indices.flat());

    hal::CubeHeader result =
        values_header(k_, "Raster indices of the nearest neighbours, nearest first");
    result.format.type = hal::SampleType::int32;
    result.no_data = kernels::kNoNeighbor;
    const auto all = pixels.spread<std::int32_t>(indices, kernels::kNoNeighbor);
    hal::write_envi(output(), result, std::as_bytes(std::span(all)));
    return Report().add("neighbors", k_);
  }

  std::size_t k_ = 12;
};

}  // namespace

std::unique_ptr<Command> knn_command() {
  return std::make_unique<KnnCommand>();
}

}  // namespace swathe::ground
