#include "kernels/manifold/distinct.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <unordered_set>

#include "kernels/core/require.hpp"

namespace swathe::kernels {

std::vector<std::int32_t> distinct_rows(MatrixView<const float> rows) {
  constexpr std::size_t kMostRows = std::numeric_limits<std::int32_t>::max();
  require(rows.rows <= kMostRows, "there are ", rows.rows, " rows; the limit is ", kMostRows);
  const auto hash = [rows](std::int32_t row) {
    std::uint64_t state = 0;
    for (const float value : rows.slice(row, 1).flat()) {
      // Adding 0 turns -0 into 0, which it equals.
      state =
          (std::rotl(state, 23) ^ std::bit_cast<std::uint32_t>(value + 0.0F)) * 0x9E3779B97F4A7C15U;
    }
    return state;
  };
  const auto equal = [rows](std::int32_t a, std::int32_t b) {
    return std::equal(rows.row(a), rows.row(a) + rows.cols, rows.row(b));
  };
  std::unordered_set<std::int32_t, decltype(hash), decltype(equal)> seen(rows.rows, hash, equal);
  std::vector<std::int32_t> firsts;
  for (std::int32_t row = 0; row < static_cast<std::int32_t>(rows.rows); ++row) {
    if (seen.insert(row).second) firsts.push_back(row);
  }
  return firsts;
}

}  // namespace swathe::kernels
