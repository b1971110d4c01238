// Neighbouring columns of a factor have almost the same rows. Kept together as dense blocks
// (supernodes; Ng and Peyton 1993), they turn nearly all the work into matrix products. Eigen's own
// sparse factor goes a column at a time, and the libraries that do not would bring a BLAS along.

#include "kernels/algebra/sparse_cholesky.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>
#include <vector>

#include <Eigen/Cholesky>
#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>

#include "kernels/core/parallel.hpp"
#include "kernels/core/require.hpp"

namespace swathe::kernels {
namespace {

using Eigen::Index;
using Sparse = Eigen::SparseMatrix<double>;

constexpr int kWidestBlock = 128;
/// A block may hold this many values for each that is not zero, beside its upper triangle.
constexpr double kMostPadding = 1.2;
/// With the padding, the upper triangles and the lists of rows.
constexpr double kBytesPerEntry = 2 * sizeof(double);

Sparse normal_matrix(std::size_t order, std::span<const SparseEntry> entries) {
  std::vector<Eigen::Triplet<double>> triplets;
  triplets.reserve(entries.size());
  for (const auto& [row, column, value] : entries) triplets.emplace_back(row, column, value);
  Sparse matrix(static_cast<Index>(order), static_cast<Index>(order));
  matrix.setFromTriplets(triplets.begin(), triplets.end());
  return Sparse(matrix.transpose()) * matrix;
}

/// Calls `visit(row, column)` for each entry of the factor under its diagonal, row by row, until
/// that returns false. Returns the elimination tree: each column's first such row, or -1.
std::vector<int> walk_factor(const Sparse& symmetric, const auto& visit) {
  std::vector<int> parent(symmetric.rows(), -1);
  std::vector<int> visitor(symmetric.rows(), -1);
  for (int row = 0; row < symmetric.rows(); ++row) {
    for (Sparse::InnerIterator entry(symmetric, row); entry; ++entry) {
      for (int node = entry.index(); node < row && visitor[node] != row; node = parent[node]) {
        if (parent[node] < 0) parent[node] = row;
        visitor[node] = row;
        if (!visit(row, node)) return parent;
      }
    }
  }
  return parent;
}

struct Supernode {
  int first = 0;  ///< Column.
  int width = 0;
  std::vector<int> rows;  ///< Ascending, starting with its own columns.
  Eigen::MatrixXd values;

  Index height() const { return std::ssize(rows); }
};

/// A column's rows are among its parent's, so a chain of parents can share the last one's.
std::vector<Supernode> group_columns(const Sparse& symmetric, std::span<const int> parent,
                                     std::span<const int> entries_below) {
  std::vector<Supernode> blocks;
  std::vector<int> block_ending(parent.size(), -1);
  double entries = 0;
  for (int column = 0; column < std::ssize(parent); ++column) {
    const double width = blocks.empty() ? 0 : blocks.back().width + 1;
    entries += entries_below[column] + 1;
    if (column == 0 || parent[column - 1] != column || width > kWidestBlock ||
        width * (entries_below[column] + (width + 1) / 2) > kMostPadding * entries) {
      blocks.emplace_back().first = column;
      entries = entries_below[column] + 1;
    }
    ++blocks.back().width;
    blocks.back().rows.push_back(column);
  }
  for (int b = 0; b < std::ssize(blocks); ++b) block_ending[blocks[b].rows.back()] = b;
  walk_factor(symmetric, [&](int row, int column) {
    if (block_ending[column] >= 0) blocks[block_ending[column]].rows.push_back(row);
    return true;
  });
  return blocks;
}

/// The rows of an earlier block, from `begin`, that change a later one.
struct Update {
  const Supernode* source;
  Index begin;
};

/// `places` has the place of each of the target's rows.
void apply(Update update, Supernode& target, std::span<const int> places) {
  const auto rows = std::span(update.source->rows).subspan(update.begin);
  const Index columns = std::ranges::lower_bound(rows, target.first + target.width) - rows.begin();
  const auto lower = update.source->values.bottomRows(std::ssize(rows));
  const Eigen::MatrixXd change = lower * lower.topRows(columns).transpose();
  for (Index c = 0; c < columns; ++c) {
    double* column = &target.values(0, rows[c] - target.first);
    for (Index r = c; r < change.rows(); ++r) column[places[rows[r]]] -= change(r, c);
  }
}

/// Fills the blocks from left to right. False if the matrix is not positive definite.
bool factorise(const Sparse& symmetric, double shift, std::span<Supernode> blocks) {
  std::vector<std::size_t> block_of;
  for (std::size_t b = 0; b < blocks.size(); ++b)
    block_of.insert(block_of.end(), blocks[b].width, b);
  std::vector<std::vector<Update>> updates(blocks.size());
  std::vector<int> places(symmetric.rows());
  for (Supernode& block : blocks) {
    for (int place = 0; place < block.height(); ++place) places[block.rows[place]] = place;
    block.values.setZero(block.height(), block.width);
    for (int c = 0; c < block.width; ++c) {
      for (Sparse::InnerIterator entry(symmetric, block.first + c); entry; ++entry) {
        if (entry.row() >= entry.col()) block.values(places[entry.row()], c) = entry.value();
      }
      block.values(c, c) += shift;
    }
    for (const Update update : std::exchange(updates[block_of[block.first]], {})) {
      apply(update, block, places);
    }

    Eigen::Ref<Eigen::MatrixXd> top = block.values.topRows(block.width);
    const Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>> in_place(top);
    if (in_place.info() != Eigen::Success) return false;
    in_place.matrixU().solveInPlace<Eigen::OnTheRight>(
        block.values.bottomRows(block.height() - block.width));

    for (Index place = block.width; place < block.height(); ++place) {
      const std::size_t target = block_of[block.rows[place]];
      if (target != block_of[block.rows[place - 1]]) updates[target].push_back({&block, place});
    }
  }
  return true;
}

/// Right-hand sides share each pass over the factor, four at a time.
using Sides = Eigen::Array4d;

void substitute(std::span<const Supernode> blocks, std::span<Sides> sides) {
  for (const Supernode& block : blocks) {
    for (int c = 0; c < block.width; ++c) {
      const double* column = &block.values(0, c);
      const Sides solved = sides[block.first + c] /= column[c];
      for (Index r = c + 1; r < block.height(); ++r) sides[block.rows[r]] -= column[r] * solved;
    }
  }
  for (auto block = blocks.rbegin(); block != blocks.rend(); ++block) {
    for (int c = block->width; c-- > 0;) {
      const double* column = &block->values(0, c);
      Sides rest = sides[block->first + c];
      for (Index r = c + 1; r < block->height(); ++r) rest -= column[r] * sides[block->rows[r]];
      sides[block->first + c] = rest / column[c];
    }
  }
}

}  // namespace

struct SparseCholesky::Factor {
  Eigen::PermutationMatrix<Eigen::Dynamic> order;  // The original index of each row.
  std::vector<Supernode> blocks;
};

SparseCholesky::SparseCholesky(const Executor& exec, std::size_t order,
                               std::span<const SparseEntry> entries, double shift, Refusal refusal)
    : factor_(std::make_unique<Factor>()) {
  Sparse symmetric = normal_matrix(order, entries);
  Eigen::AMDOrdering<int>()(symmetric, factor_->order);
  symmetric = Sparse(symmetric).selfadjointView<Eigen::Upper>().twistedBy(factor_->order.inverse());

  std::size_t fill = order;
  std::vector<int> entries_below(order);
  const std::vector<int> parent = walk_factor(symmetric, [&](int, int column) {
    ++entries_below[column];
    return ++fill <= kMostEntries;
  });
  require(fill <= kMostEntries, refusal.job, " needs a sparse factor beyond the limit of ",
          kMostEntries, " entries; ", refusal.advice);
  exec.require_memory(kBytesPerEntry * static_cast<double>(fill), refusal.job, refusal.advice);

  factor_->blocks = group_columns(symmetric, parent, entries_below);
  if (!factorise(symmetric, shift, factor_->blocks)) {
    throw std::runtime_error(join_text(refusal.job, " met a matrix with no Cholesky factor"));
  }
}

SparseCholesky::~SparseCholesky() = default;

void SparseCholesky::solve(const Executor& exec, MatrixView<const double> in,
                           MatrixView<double> out) const {
  constexpr std::size_t kWidth = Sides::SizeAtCompileTime;
  const auto& original = factor_->order.indices();
  parallel_for(exec, divide_up(in.cols, kWidth), [&](std::size_t group, std::size_t) {
    const std::size_t first = group * kWidth;
    const std::size_t width = std::min(kWidth, in.cols - first);
    std::vector<Sides> sides(in.rows, Sides::Zero());
    for (Index i = 0; i < original.size(); ++i) {
      std::copy_n(in.row(original[i]) + first, width, sides[i].data());
    }
    substitute(factor_->blocks, sides);
    for (Index i = 0; i < original.size(); ++i) {
      std::copy_n(sides[i].data(), width, out.row(original[i]) + first);
    }
  });
}

}  // namespace swathe::kernels
