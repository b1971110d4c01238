#include <algorithm>

#include "kernels/manifold/isomap.hpp"
#include "kernels/manifold/laplacian.hpp"
#include "kernels/manifold/lle.hpp"
#include "pipeline/stages/built_in.hpp"
#include "pipeline/training/codebook.hpp"

namespace swathe::pipeline {
namespace {

using kernels::Executor;
using kernels::Matrix;
using kernels::MatrixView;
using kernels::require;

/// Each pixel's nearest anchors, through which every embedding places it.
class Neighbors final : public Stage {
 public:
  FittedStage fit(const Training& training) const override {
    const TrainOptions& options = training.options();
    // Centres of clusters cover rare materials better than random pixels do, and have less noise.
    Matrix<float> anchors = fit_codebook(training.exec(), training.scene_rows(),
                                         std::max(options.anchors, kFewestAnchors));
    require(anchors.rows() >= kFewestAnchors, "an embedding needs at least ", kFewestAnchors,
            " different pixels, and the cubes have ", anchors.rows());
    const std::size_t neighbors = std::min(options.neighbors, anchors.rows() - 1);
    return {{}, {{"neighbors", static_cast<double>(neighbors)}}, {{"anchors", std::move(anchors)}}};
  }

  std::size_t declare(const Executor& exec, const FittedStage& fitted,
                      TileLayout& layout) const override {
    require(layout.components > 0 && layout.anchors == 0 && !layout.has_labels,
            "it must come once, between prepare and the classifier");
    layout.anchors = fitted.array("anchors", FittedStage::kAny, layout.components).rows;
    layout.neighbors = fitted.count("neighbors", layout.anchors);
    kernels::require_usable(fitted.array("anchors"));
    layout.reserve<std::int32_t>(layout.rows, layout.neighbors);
    layout.reserve<float>(layout.rows, layout.neighbors);
    return knn_scratch_bytes(exec,
                             {layout.anchors, layout.rows, layout.components, layout.neighbors});
  }

  void run(Executor& exec, const LoadedStage& stage, TileData& tile) const override {
    const std::size_t k = stage.fitted().count("neighbors");
    tile.anchors = stage.array("anchors");
    tile.neighbors = {tile.take<std::int32_t>(tile.rows.rows, k),
                      tile.take<float>(tile.rows.rows, k)};
    find_neighbors(exec, tile.anchors, tile.rows, tile.neighbors);
  }

 private:
  static constexpr std::size_t kFewestAnchors = 4;
};

/// The graph that an embedding is fitted on, with the dimensions cut to what it can carry.
struct Graph {
  MatrixView<const float> anchors;
  std::size_t neighbors;
  std::size_t dimensions;

  explicit Graph(const Training& training)
      : anchors(training.fitted("neighbors").array("anchors")),
        neighbors(training.fitted("neighbors").count("neighbors")),
        dimensions(std::min(training.options().dimensions, anchors.rows / 2)) {}
};

void require_neighbors(const TileLayout& layout) {
  require(layout.anchors > 0 && layout.dimensions == 0,
          "it must be the one embedding, after neighbors");
}

void reserve_embedding(TileLayout& layout, std::size_t dimensions) {
  layout.dimensions = dimensions;
  layout.reserve<float>(layout.rows, dimensions);
}

MatrixView<float> take_embedding(TileData& tile, std::size_t dimensions) {
  const MatrixView<float> embedding = tile.take<float>(tile.rows.rows, dimensions);
  tile.features = embedding;
  return embedding;
}

/// Exact Isomap flies in the same form, with every anchor a landmark.
class Isomap final : public Stage {
 public:
  enum class Landmarks { some, all };
  explicit Isomap(Landmarks landmarks) : landmarks_(landmarks) {}

  FittedStage fit(const Training& training) const override {
    const Graph graph(training);
    const TrainOptions& options = training.options();
    const kernels::IsomapModel model =
        landmarks_ == Landmarks::all
            ? fit_isomap(training.exec(), graph.anchors, {graph.neighbors, graph.dimensions})
            : fit_landmark_isomap(
                  training.exec(), graph.anchors,
                  {graph.neighbors, graph.dimensions, options.landmarks, options.seed});
    return {.name = {},
            .arrays = {{"geodesics", model.geodesics},
                       {"mean_squared_geodesic", column(model.mean_squared_geodesic)},
                       {"pseudo_inverse", model.pseudo_inverse}}};
  }

  std::size_t declare(const Executor& exec, const FittedStage& fitted,
                      TileLayout& layout) const override {
    require_neighbors(layout);
    const std::size_t landmarks = fitted.array("geodesics", layout.anchors).cols;
    fitted.array("mean_squared_geodesic", landmarks, 1);
    reserve_embedding(layout, fitted.array("pseudo_inverse", landmarks).cols);
    return isomap_scratch_bytes(exec, landmarks, layout.dimensions);
  }

  void run(Executor& exec, const LoadedStage& stage, TileData& tile) const override {
    project_isomap(exec,
                   {stage.array("geodesics"), stage.array("mean_squared_geodesic").flat(),
                    stage.array("pseudo_inverse")},
                   tile.neighbors, take_embedding(tile, stage.array("pseudo_inverse").cols));
  }

 private:
  Landmarks landmarks_;
};

class Lle final : public Stage {
 public:
  FittedStage fit(const Training& training) const override {
    const Graph graph(training);
    return {.name = {},
            .arrays = {{"coordinates", fit_lle(training.exec(), graph.anchors,
                                               {graph.neighbors, graph.dimensions})}}};
  }

  std::size_t declare(const Executor& exec, const FittedStage& fitted,
                      TileLayout& layout) const override {
    require_neighbors(layout);
    require(layout.neighbors <= kernels::kMostLleNeighbors, "it takes at most ",
            kernels::kMostLleNeighbors, " neighbours");
    reserve_embedding(layout, fitted.array("coordinates", layout.anchors).cols);
    return lle_scratch_bytes(exec, layout.neighbors);
  }

  void run(Executor& exec, const LoadedStage& stage, TileData& tile) const override {
    project_lle(exec, {tile.anchors, stage.array("coordinates")}, tile.rows, tile.neighbors,
                take_embedding(tile, stage.array("coordinates").cols));
  }
};

class Laplacian final : public Stage {
 public:
  FittedStage fit(const Training& training) const override {
    const Graph graph(training);
    const auto heat_width = static_cast<float>(training.options().heat_width);
    const auto weights = heat_width > 0 ? kernels::EdgeWeights::heat : kernels::EdgeWeights::binary;
    const kernels::LaplacianModel model = fit_laplacian(
        training.exec(), graph.anchors, {graph.neighbors, graph.dimensions, weights, heat_width});
    return {{},
            {{"heat_width", model.heat_width}},
            {{"coordinates", model.coordinates}, {"eigenvalues", column(model.eigenvalues)}}};
  }

  std::size_t declare(const Executor&, const FittedStage& fitted,
                      TileLayout& layout) const override {
    require_neighbors(layout);
    require(fitted.setting("heat_width") >= 0, "its heat width is negative");
    reserve_embedding(layout, fitted.array("coordinates", layout.anchors).cols);
    fitted.array("eigenvalues", layout.dimensions, 1);
    return 0;
  }

  void run(Executor& exec, const LoadedStage& stage, TileData& tile) const override {
    project_laplacian(exec,
                      {stage.array("coordinates"), stage.array("eigenvalues").flat(),
                       static_cast<float>(stage.fitted().setting("heat_width"))},
                      tile.neighbors, take_embedding(tile, stage.array("coordinates").cols));
  }
};

}  // namespace

void add_embedding_stages(StageTable& table) {
  table["neighbors"] = std::make_unique<Neighbors>();
  table["landmark-isomap"] = std::make_unique<Isomap>(Isomap::Landmarks::some);
  table["isomap"] = std::make_unique<Isomap>(Isomap::Landmarks::all);
  table["lle"] = std::make_unique<Lle>();
  table["laplacian"] = std::make_unique<Laplacian>();
}

}  // namespace swathe::pipeline
