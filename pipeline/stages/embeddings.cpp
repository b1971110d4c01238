#include <algorithm>

#include "kernels/manifold/isomap.hpp"
#include "kernels/manifold/laplacian.hpp"
#include "kernels/manifold/lle.hpp"
#include "pipeline/stages/tables.hpp"
#include "pipeline/training/codebook.hpp"

namespace swathe::pipeline {
namespace {

using kernels::Executor;
using kernels::Matrix;
using kernels::MatrixView;
using kernels::require;

/// Each pixel's nearest anchors, through which every embedding places it.
class AnchorSearch {
 public:
  static void fit(const Training& training, FittedStage& fitted) {
    constexpr std::size_t kFewestAnchors = 4;
    const TrainOptions& options = training.options();
    // Centres of clusters cover rare materials better than random pixels do, and have less noise.
    Matrix<float> anchors = fit_codebook(training.exec(), training.scene_rows(),
                                         std::max(options.anchors, kFewestAnchors));
    require(anchors.rows() >= kFewestAnchors, "an embedding needs at least ", kFewestAnchors,
            " different pixels, and the cubes have ", anchors.rows());
    fitted.settings["neighbors"] =
        static_cast<double>(std::min(options.neighbors, anchors.rows() - 1));
    fitted.arrays["anchors"] = std::move(anchors);
  }

  AnchorSearch(Planner& plan, const FittedStage& fitted)
      : features_(plan.read<float>(channels::kFeatures)),
        anchors_(plan.load(fitted.array("anchors", FittedStage::kAny, features_.shape().cols))),
        indices_(plan.write<std::int32_t>(
            channels::kNeighbors,
            features_.shape().with_cols(fitted.count("neighbors", anchors_.rows)))),
        distances_(plan.write<float>(channels::kDistances, indices_.shape())) {
    kernels::require_usable(fitted.array("anchors"));
    plan.provide(channels::kAnchors, anchors_);
    plan.alias(channels::kUnembedded, features_);
    plan.need_scratch(knn_scratch_bytes(plan.exec(), {anchors_.rows, plan.rows(features_.shape()),
                                                      anchors_.cols, indices_.shape().cols}));
    plan.work_pixelwise();
  }

  void run(Executor& exec, TileView tile) const {
    find_neighbors(exec, anchors_, tile[features_], {tile[indices_], tile[distances_]});
  }

 private:
  Input<float> features_;
  MatrixView<const float> anchors_;
  Output<std::int32_t> indices_;
  Output<float> distances_;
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

/// What every embedding reads and writes.
struct Embedding {
  /// The array named `widest` has a column for each dimension.
  Embedding(Planner& plan, const FittedStage& fitted, std::string_view widest)
      : anchors(anchors_of(plan)),
        indices(plan.read<std::int32_t>(channels::kNeighbors)),
        distances(plan.read<float>(channels::kDistances, indices.shape())),
        embedded(plan.write<float>(channels::kFeatures,
                                   indices.shape().with_cols(fitted.array(widest).cols))) {
    plan.work_pixelwise();
  }

  static const MatrixView<const float>& anchors_of(Planner& plan) {
    require(plan.has(channels::kAnchors), "it must come after neighbors");
    return plan.lookup<MatrixView<const float>>(channels::kAnchors);
  }

  /// The kernels have one view of neighbours for writing and reading. Projections only read it.
  kernels::NeighborsView neighbors(TileView tile) const {
    return {tile[Output<std::int32_t>(indices.index(), indices.shape())],
            tile[Output<float>(distances.index(), distances.shape())]};
  }

  const MatrixView<const float>& anchors;
  Input<std::int32_t> indices;
  Input<float> distances;
  Output<float> embedded;
};

void keep_isomap(const kernels::IsomapModel& model, FittedStage& fitted) {
  fitted.arrays = {{"geodesics", model.geodesics},
                   {"mean_squared_geodesic", column(model.mean_squared_geodesic)},
                   {"pseudo_inverse", model.pseudo_inverse}};
}

/// Exact Isomap flies in the same form, with every anchor a landmark.
void fit_exact_isomap(const Training& training, FittedStage& fitted) {
  const Graph graph(training);
  keep_isomap(fit_isomap(training.exec(), graph.anchors, {graph.neighbors, graph.dimensions}),
              fitted);
}

class LandmarkIsomap : Embedding {
 public:
  static void fit(const Training& training, FittedStage& fitted) {
    const Graph graph(training);
    const TrainOptions& options = training.options();
    keep_isomap(
        fit_landmark_isomap(training.exec(), graph.anchors,
                            {graph.neighbors, graph.dimensions, options.landmarks, options.seed}),
        fitted);
  }

  LandmarkIsomap(Planner& plan, const FittedStage& fitted)
      : Embedding(plan, fitted, "pseudo_inverse"),
        geodesics_(plan.load(fitted.array("geodesics", anchors.rows))),
        mean_squared_(plan.load(fitted.array("mean_squared_geodesic", geodesics_.cols, 1))),
        pseudo_inverse_(plan.load(fitted.array("pseudo_inverse", geodesics_.cols))) {
    plan.need_scratch(isomap_scratch_bytes(plan.exec(), geodesics_.cols, pseudo_inverse_.cols));
  }

  void run(Executor& exec, TileView tile) const {
    project_isomap(exec, {geodesics_, mean_squared_.flat(), pseudo_inverse_}, neighbors(tile),
                   tile[embedded]);
  }

 private:
  MatrixView<const float> geodesics_;
  MatrixView<const float> mean_squared_;
  MatrixView<const float> pseudo_inverse_;
};

class Lle : Embedding {
 public:
  static void fit(const Training& training, FittedStage& fitted) {
    const Graph graph(training);
    fitted.arrays["coordinates"] =
        fit_lle(training.exec(), graph.anchors, {graph.neighbors, graph.dimensions});
  }

  Lle(Planner& plan, const FittedStage& fitted)
      : Embedding(plan, fitted, "coordinates"),
        rows_(plan.read<float>(channels::kUnembedded, indices.shape().with_cols(anchors.cols))),
        coordinates_(plan.load(fitted.array("coordinates", anchors.rows))) {
    require(indices.shape().cols <= kernels::kMostLleNeighbors, "it takes at most ",
            kernels::kMostLleNeighbors, " neighbours");
    plan.need_scratch(lle_scratch_bytes(plan.exec(), indices.shape().cols));
  }

  void run(Executor& exec, TileView tile) const {
    project_lle(exec, {anchors, coordinates_}, tile[rows_], neighbors(tile), tile[embedded]);
  }

 private:
  Input<float> rows_;
  MatrixView<const float> coordinates_;
};

class Laplacian : Embedding {
 public:
  static void fit(const Training& training, FittedStage& fitted) {
    const Graph graph(training);
    const auto heat_width = static_cast<float>(training.options().heat_width);
    const auto weights = heat_width > 0 ? kernels::EdgeWeights::heat : kernels::EdgeWeights::binary;
    const kernels::LaplacianModel model = fit_laplacian(
        training.exec(), graph.anchors, {graph.neighbors, graph.dimensions, weights, heat_width});
    fitted.settings["heat_width"] = model.heat_width;
    fitted.arrays = {{"coordinates", model.coordinates},
                     {"eigenvalues", column(model.eigenvalues)}};
  }

  Laplacian(Planner& plan, const FittedStage& fitted)
      : Embedding(plan, fitted, "coordinates"),
        coordinates_(plan.load(fitted.array("coordinates", anchors.rows))),
        eigenvalues_(plan.load(fitted.array("eigenvalues", coordinates_.cols, 1))),
        heat_width_(static_cast<float>(fitted.setting("heat_width"))) {
    require(heat_width_ >= 0, "its heat width is negative");
  }

  void run(Executor& exec, TileView tile) const {
    project_laplacian(exec, {coordinates_, eigenvalues_.flat(), heat_width_}, neighbors(tile),
                      tile[embedded]);
  }

 private:
  MatrixView<const float> coordinates_;
  MatrixView<const float> eigenvalues_;
  float heat_width_;
};

}  // namespace

StageTypes embedding_stages() {
  return {{"neighbors", StageType::of<AnchorSearch>()},
          {"landmark-isomap", StageType::of<LandmarkIsomap>()},
          {"isomap", {StageType::of<LandmarkIsomap>().plan, fit_exact_isomap}},
          {"lle", StageType::of<Lle>()},
          {"laplacian", StageType::of<Laplacian>()}};
}

}  // namespace swathe::pipeline
