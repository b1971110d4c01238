#include <algorithm>

#include "kernels/manifold/distinct.hpp"
#include "kernels/manifold/isomap.hpp"
#include "kernels/manifold/laplacian.hpp"
#include "kernels/manifold/lle.hpp"
#include "kernels/quantize/quantize.hpp"
#include "pipeline/stages/built_in.hpp"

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
    const Matrix<float> pool = training.scene_features();
    const Matrix<float> distinct = take_rows(pool.view(), kernels::distinct_rows(pool));
    require(distinct.rows() >= kFewestAnchors, "an embedding needs at least ", kFewestAnchors,
            " different pixels, and the cubes have ", distinct.rows());
    // Centres of clusters cover rare materials better than random pixels do, and have less noise.
    Matrix<float> anchors =
        quantize(training.exec(), distinct,
                 {.codes = std::min(options.anchors, distinct.rows()), .iterations = 5})
            .codebook;
    const std::size_t neighbors = std::min(options.neighbors, anchors.rows() - 1);
    return {{}, {{"neighbors", static_cast<double>(neighbors)}}, {{"anchors", std::move(anchors)}}};
  }

  std::size_t declare(const Executor& exec, const FittedStage& fitted,
                      TileLayout& layout) const override {
    require(layout.components > 0 && layout.anchors == 0, "it must come once, after prepare");
    layout.anchors = fitted.array("anchors", FittedStage::kAny, layout.components).rows;
    layout.neighbors = fitted.count("neighbors", layout.anchors);
    kernels::require_usable(fitted.array("anchors"));
    return knn_scratch_bytes(
        exec, {layout.anchors, layout.pixels(), layout.components, layout.neighbors});
  }

  void run(Executor& exec, const LoadedStage& stage, TileData& tile) const override {
    tile.anchors = stage.array("anchors");
    find_neighbors(exec, tile.anchors, tile.components, tile.neighbors);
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

/// Exact Isomap flies in the same form, with every anchor a landmark.
class Isomap final : public Stage {
 public:
  enum class Landmarks { some, all };
  explicit Isomap(Landmarks landmarks) : landmarks_(landmarks) {}

  FittedStage fit(const Training& training) const override {
    const Graph graph(training);
    const TrainOptions& options = training.options();
    const kernels::IsomapModel model =
        fit_landmark_isomap(training.exec(), graph.anchors,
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
    layout.dimensions = fitted.array("pseudo_inverse", landmarks).cols;
    return isomap_scratch_bytes(exec, landmarks, layout.dimensions);
  }

  void run(Executor& exec, const LoadedStage& stage, TileData& tile) const override {
    project_isomap(exec,
                   {stage.array("geodesics"), stage.array("mean_squared_geodesic").flat(),
                    stage.array("pseudo_inverse")},
                   tile.neighbors, tile.embedding);
  }

 private:
  Landmarks landmarks_;
};

}  // namespace

void add_embedding_stages(StageTable& table) {
  table["neighbors"] = std::make_unique<Neighbors>();
  table["landmark-isomap"] = std::make_unique<Isomap>(Isomap::Landmarks::some);
}

}  // namespace swathe::pipeline
