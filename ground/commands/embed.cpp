#include "kernels/manifold/embed.hpp"

#include <algorithm>

#include "ground/analysis/analysis.hpp"
#include "ground/commands/commands.hpp"
#include "ground/maps/picture.hpp"
#include "hal/formats/envi_writer.hpp"
#include "kernels/core/require.hpp"
#include "kernels/spectral/whitening.hpp"

namespace swathe::ground {
namespace {

using kernels::EdgeWeights;
using kernels::GraphMethod;
using kernels::require;

/// A smaller cube is read before its job is sized, since many of its pixels may have no data.
constexpr double kQuickReadBytes = 0x1p27;

enum class EmbedMethod { pca, mnf, isomap, landmark_isomap, lle, laplacian };
const Choices<EmbedMethod> kEmbedMethods{
    {"pca", EmbedMethod::pca},       {"mnf", EmbedMethod::mnf},
    {"isomap", EmbedMethod::isomap}, {"landmark-isomap", EmbedMethod::landmark_isomap},
    {"lle", EmbedMethod::lle},       {"laplacian", EmbedMethod::laplacian}};

GraphMethod graph_method(EmbedMethod method) {
  if (method == EmbedMethod::isomap) return GraphMethod::isomap;
  if (method == EmbedMethod::lle) return GraphMethod::lle;
  return method == EmbedMethod::laplacian ? GraphMethod::laplacian : GraphMethod::landmark_isomap;
}

class EmbedCommand final : public Analysis {
  void declare_own(Options& options) override {
    options.choice("--method", method_, kEmbedMethods, "The embedding");
    options.count("--dims", dimensions_, 1, hal::kMostBands, "Dimensions to keep; 3 by default");
    options.number("--variance", variance_share_, 1e-6, 1,
                   "pca: keep this share of the variance instead");
    options.count("-k,--neighbors", graph_.neighbors, 1, hal::kMostBands,
                  "Of each pixel in the graph");
    options.count("--landmarks", graph_.landmarks, 2, kernels::kMostLandmarks,
                  "For landmark-isomap");
    options.choice<EdgeWeights>("--weights", graph_.weights,
                                {{"binary", EdgeWeights::binary}, {"heat", EdgeWeights::heat}},
                                "laplacian: edges weigh 1, or exp(-d^2 / width)");
    options.number("--heat-width", heat_width_, 1e-30, 1e30,
                   "That width, implying heat; by default from the data");
    options.seed(graph_.seed);
  }

  Report analyse() override {
    require(variance_share_ == 0 || method_ == EmbedMethod::pca,
            "--variance is for --method pca, not ", method_name());
    require(variance_share_ == 0 || dimensions_ == 0, "give --dims or --variance, not both");
    if (dimensions_ == 0) dimensions_ = graph_.dimensions;
    claim_output_and_picture();
    if (method_ == EmbedMethod::pca || method_ == EmbedMethod::mnf) {
      embed_linearly();
    } else {
      embed_graph();
    }
    draw_bands(output(), picture());
    return Report().add("method", method_name()).add("dimensions", dimensions_);
  }

  kernels::Projection fit_projection() {
    const bool mnf = method_ == EmbedMethod::mnf;
    const auto statistics =
        gather_statistics(mnf ? kernels::Noise::estimate : kernels::Noise::skip);
    return compute([&] {
      if (mnf) return kernels::fit_mnf(exec(), statistics, dimensions_);
      if (variance_share_ > 0)
        return kernels::fit_pca(exec(), statistics, kernels::VarianceShare{variance_share_});
      return kernels::fit_pca(exec(), statistics, dimensions_);
    });
  }

  void embed_linearly() {
    const kernels::Projection projection = fit_projection();
    dimensions_ = projection.weights.cols();
    hal::EnviWriter writer(output(), values_header(dimensions_, method_name()));
    stream("projecting", [&](const Pixels& pixels) {
      auto components =
          compute([&] { return kernels::project(exec(), projection, pixels.values); });
      for (std::size_t i = 0; i < components.rows(); ++i) {
        if (pixels.mask[i] == 0) std::fill_n(components.row(i), dimensions_, kNoValue);
      }
      writer.write(std::as_bytes(components.flat()));
    });
    writer.commit();
  }

  void embed_graph() {
    graph_.method = graph_method(method_);
    graph_.dimensions = dimensions_;
    graph_.heat_width = static_cast<float>(heat_width_);
    if (heat_width_ > 0) graph_.weights = EdgeWeights::heat;
    if (pixels_bytes(header()) > kQuickReadBytes) {
      compute([&] {
        kernels::require_embeddable(exec(), header().pixels(), header().format.bands, graph_);
      });
    }
    Pixels pixels = read_all(0, "use --crop, or pca or mnf, which need no graph");
    const auto points = pixels.pack();
    const auto coordinates = compute([&] {
      kernels::require_embeddable(exec(), points.rows, points.cols, graph_);
      return kernels::embed(exec(), points, graph_);
    });
    const std::vector<float> all = pixels.spread<float>(coordinates, kNoValue);
    hal::write_envi(output(), values_header(dimensions_, method_name()),
                    std::as_bytes(std::span(all)));
  }

  const std::string& method_name() const { return word_for(method_, kEmbedMethods); }

  EmbedMethod method_ = EmbedMethod::landmark_isomap;
  kernels::EmbedOptions graph_;
  // These three are 0 where not given.
  std::size_t dimensions_ = 0;
  double variance_share_ = 0;
  double heat_width_ = 0;
};

}  // namespace

std::unique_ptr<Command> embed_command() {
  return std::make_unique<EmbedCommand>();
}

}  // namespace swathe::ground
