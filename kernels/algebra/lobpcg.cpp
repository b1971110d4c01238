#include "kernels/algebra/lobpcg.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "kernels/core/random.hpp"
#include "kernels/core/require.hpp"

namespace swathe::kernels {
namespace {

constexpr std::size_t kMostIterations = 500;
/// On each residual, as a share of the largest wanted eigenvalue.
constexpr double kTolerance = 1e-5;
/// A unit vector with less squared length than this outside a basis adds nothing to it.
constexpr double kDependent = 1e-13;

/// Spare vectors speed up the last wanted ones where eigenvalues crowd.
std::size_t block_width(std::size_t order, std::size_t count) {
  return std::min(round_up(count + 1 + count / 4, 4), order - 1);
}

/// Vectors in the executor's memory, whose number changes from step to step.
class VectorBlock {
 public:
  VectorBlock(Executor& exec, std::size_t order, std::size_t most)
      : memory_(exec.allocate<double>(order, most)), vectors_{memory_.data(), order, 0} {}

  operator ConstVectors() const { return vectors_; }
  Vectors view() const { return vectors_; }
  std::size_t width() const { return vectors_.cols; }

  /// Leaves the values undefined.
  Vectors resize(std::size_t width) {
    vectors_.cols = width;
    return vectors_;
  }
  void assign(Executor& exec, ConstVectors vectors, const Matrix<double>& mix) {
    exec.zero(resize(mix.cols()).flat());
    add_combinations(exec, vectors, mix, vectors_);
  }

 private:
  Buffer<double> memory_;
  Vectors vectors_;
};

Matrix<double> negated(Matrix<double> matrix) {
  for (double& value : matrix.flat()) value = -value;
  return matrix;
}

/// The mix that gives vectors with these inner products unit length. Zero vectors stay zero.
Matrix<double> normalising_mix(const Matrix<double>& products) {
  Matrix<double> mix(products.rows(), products.rows());
  for (std::size_t i = 0; i < mix.rows(); ++i) {
    mix(i, i) = products(i, i) > 0 ? 1 / std::sqrt(products(i, i)) : 0;
  }
  return mix;
}

/// The mix that makes vectors with these inner products orthonormal, less the dependent ones.
Matrix<double> orthonormalising_mix(const Matrix<double>& products) {
  const EigenPairs pairs = symmetric_eigen(products);
  const auto rank = std::ranges::count_if(pairs.values, [](double v) { return v > kDependent; });
  Matrix<double> mix = leading_columns<double>(pairs.vectors, rank);
  for (std::size_t r = 0; r < mix.rows(); ++r) {
    for (std::size_t c = 0; c < mix.cols(); ++c) mix(r, c) /= std::sqrt(pairs.values[c]);
  }
  return mix;
}

/// From the Ritz vectors of a step, highest of the negated matrix first, the mix for the next
/// basis: the `width` best, then the orthonormal directions that they moved in.
Matrix<double> next_basis_mix(const Matrix<double>& ritz, std::size_t width) {
  const std::size_t size = ritz.rows();
  // The old solutions are the first rows. Their parts along the other Ritz vectors span the moves.
  Matrix<double> moves(size, width);
  for (std::size_t r = width; r < size; ++r) {
    for (std::size_t c = 0; c < width; ++c) moves(r, c) = ritz(c, r);
  }
  moves = product(moves, normalising_mix(transposed_product(moves, moves)));
  for (int pass = 0; pass < 2; ++pass) {
    moves = product(moves, orthonormalising_mix(transposed_product(moves, moves)));
  }
  moves = product(ritz, moves);
  Matrix<double> mix = leading_columns<double>(ritz, width + moves.cols());
  for (std::size_t r = 0; r < size; ++r)
    std::copy_n(moves.row(r), moves.cols(), mix.row(r) + width);
  return mix;
}

/// Keeps its whole basis orthonormal, which is what lets LOBPCG converge to rounding error and
/// cope with a space no larger than that basis (Duersch et al. 2018).
class Solver {
 public:
  Solver(Executor& exec, const EigenProblem& problem, std::size_t count)
      : exec_(exec),
        problem_(problem),
        order_(problem.excluded.size()),
        count_(count),
        width_(block_width(order_, count)),
        excluded_(exec, order_, 1),
        basis_(exec, order_, 2 * width_),
        basis_image_(exec, order_, 2 * width_),
        search_(exec, order_, 2 * width_),
        search_image_(exec, order_, width_),
        spare_(exec, order_, 2 * width_) {
    exec.copy(std::span(problem.excluded), spare_.resize(1).data);
    excluded_.assign(exec, spare_, normalising_mix(inner_products(exec, spare_, spare_)));
    Random random(1);
    std::vector<double> start(order_ * width_);
    for (double& value : start) value = random.uniform() - 0.5;
    exec.copy(std::span(start), search_.resize(width_).data);
  }

  /// Finds the best solutions within the basis and the search directions.
  void step() {
    orthonormalise_search();
    problem_.apply(search_, search_image_.resize(search_.width()));
    remove_from(search_image_, excluded_);

    const EigenPairs ritz = symmetric_eigen(negated(reduced_matrix()));
    values_.resize(width_);
    std::transform(ritz.values.data(), ritz.values.data() + width_, values_.begin(), std::negate());
    const Matrix<double> mix = next_basis_mix(ritz.vectors, width_);
    const Matrix<double> kept(mix.view().slice(0, basis_.width()));
    const Matrix<double> added(mix.view().slice(basis_.width(), search_.width()));
    replace(basis_, kept);
    add_combinations(exec_, search_, added, basis_.view());
    replace(basis_image_, kept);
    add_combinations(exec_, search_image_, added, basis_image_.view());
  }

  /// Makes the residuals the search directions. Returns the worst one over what is allowed.
  double measure() {
    Matrix<double> mix(basis_.width(), width_);
    for (std::size_t i = 0; i < width_; ++i) mix(i, i) = 1;
    search_.assign(exec_, basis_image_, mix);
    for (std::size_t i = 0; i < width_; ++i) mix(i, i) = -values_[i];
    add_combinations(exec_, basis_, mix, search_.view());

    const Matrix<double> products = inner_products(exec_, search_, search_);
    double worst = 0;
    for (std::size_t i = 0; i < count_; ++i) worst = std::max(worst, std::sqrt(products(i, i)));
    const double scale = std::max(std::abs(values_[0]), std::abs(values_[count_ - 1]));
    return worst == 0 ? 0 : worst / std::max(kTolerance * scale, problem_.resolution);
  }

  void precondition() {
    if (!problem_.precondition) return;
    problem_.precondition(search_, spare_.resize(search_.width()), values_[count_ - 1]);
    std::swap(search_, spare_);
  }

  EigenPairs solutions() const {
    EigenPairs pairs{{values_.data(), values_.data() + count_},
                     leading_columns<double>(exec_.download(basis_.view()), count_)};
    fix_signs(pairs.vectors.view());
    return pairs;
  }

 private:
  void replace(VectorBlock& block, const Matrix<double>& mix) {
    spare_.assign(exec_, block, mix);
    std::swap(block, spare_);
  }

  void remove_from(const VectorBlock& block, ConstVectors orthonormal) {
    add_combinations(exec_, orthonormal, negated(inner_products(exec_, orthonormal, block)),
                     block.view());
  }

  /// The second pass removes what the first one's rounding and rescaling left.
  void orthonormalise_search() {
    for (int pass = 0; pass < 2; ++pass) {
      remove_from(search_, excluded_);
      if (pass == 0) replace(search_, normalising_mix(inner_products(exec_, search_, search_)));
      remove_from(search_, basis_);
      replace(search_, orthonormalising_mix(inner_products(exec_, search_, search_)));
    }
  }

  /// The matrix as the basis and then the search directions see it.
  Matrix<double> reduced_matrix() const {
    const std::size_t split = basis_.width();
    Matrix<double> reduced(split + search_.width(), split + search_.width());
    const auto place = [&](const Matrix<double>& part, std::size_t top, std::size_t left) {
      for (std::size_t r = 0; r < part.rows(); ++r) {
        for (std::size_t c = 0; c < part.cols(); ++c) {
          reduced(top + r, left + c) = reduced(left + c, top + r) = part(r, c);
        }
      }
    };
    place(inner_products(exec_, basis_, basis_image_), 0, 0);
    place(inner_products(exec_, basis_, search_image_), 0, split);
    place(inner_products(exec_, search_, search_image_), split, split);
    return reduced;
  }

  Executor& exec_;
  const EigenProblem& problem_;
  std::size_t order_;
  std::size_t count_;
  std::size_t width_;
  std::vector<double> values_;
  VectorBlock excluded_;
  VectorBlock basis_;        // The solutions so far, then the directions of their last move.
  VectorBlock basis_image_;  // The matrix times the basis.
  VectorBlock search_;
  VectorBlock search_image_;
  VectorBlock spare_;
};

}  // namespace

double eigensolver_bytes(std::size_t order, std::size_t count) {
  constexpr double kBlocks = 16;
  return kBlocks * sizeof(double) * static_cast<double>(order) *
         static_cast<double>(block_width(order, count));
}

EigenPairs lowest_eigenpairs(Executor& exec, const EigenProblem& problem, std::size_t count) {
  require(count >= 1 && count < problem.excluded.size(), "a matrix of order ",
          problem.excluded.size(), " cannot give ", count, " eigenvectors beside the excluded one");
  Solver solver(exec, problem, count);
  double progress = 0;
  for (std::size_t iteration = 0; iteration < kMostIterations; ++iteration) {
    solver.step();
    const double excess = solver.measure();
    // Residuals fall about geometrically, from the size of the eigenvalues.
    progress = std::clamp(1 + std::log(excess) / std::log(kTolerance), progress, 1.0);
    exec.report_progress(problem.task, progress);
    if (excess <= 1) return solver.solutions();
    solver.precondition();
  }
  exec.warn(join_text(problem.task, " did not settle in ", kMostIterations,
                      " iterations, so the result is approximate"));
  return solver.solutions();
}

}  // namespace swathe::kernels
