#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace swathe::kernels {

/// Works on one item of a batch. Code written as a template over its team runs on both back ends
/// with the same results to the bit: here the team is one thread with vector instructions, and in
/// team.cuh a block of GPU threads.
///
/// Every member runs the code between the calls below, so that code may read but never write.
struct ThreadTeam {
  /// Calls `body(i)` for each i below `count`, in any order.
  template <class Body>
  void for_each(std::size_t count, const Body& body) const {
    for (std::size_t i = 0; i < count; ++i) body(i);
  }

  template <class Body>
  void once(const Body& body) const {
    body();
  }

  /// For each column, folds `sum = add(row, column, sum)` from zero, then calls
  /// `store(column, sum)`.
  template <class Sum, std::size_t Width = 32, class Add, class Store>
  [[gnu::always_inline]] void column_sums(std::size_t rows, std::size_t columns, const Add& add,
                                          const Store& store, std::size_t first = 0) const {
    // Strips of a fixed width keep their sums in registers.
    for (; first + Width <= columns; first += Width) {
      std::array<Sum, Width> sums{};
      for (std::size_t row = 0; row < rows; ++row) {
        add_strip<Width>(add, row, first, sums.data());
        asm("");  // Keeps GCC from jamming two rows into one loop, which it then leaves scalar.
      }
      for (std::size_t i = 0; i < Width; ++i) store(first + i, sums[i]);
    }
    if constexpr (Width > 1) column_sums<Sum, Width / 2>(rows, columns, add, store, first);
  }

  /// The same for each row, with `store(row, sum)`. It adds in the order that a warp does.
  template <class Sum, class Add, class Store>
  void row_sums(std::size_t rows, std::size_t columns, const Add& add, const Store& store) const {
    constexpr std::size_t kWidth = 32;
    for (std::size_t row = 0; row < rows; ++row) {
      std::array<Sum, kWidth> sums{};
      std::size_t first = 0;
      for (; first + kWidth <= columns; first += kWidth) {
        add_strip<kWidth>(add, row, first, sums.data());
      }
      for (; first + kWidth / 4 <= columns; first += kWidth / 4) {
        add_strip<kWidth / 4>(add, row, first, &sums[first % kWidth]);
      }
      for (; first < columns; ++first) add_strip<1>(add, row, first, &sums[first % kWidth]);
#pragma GCC unroll 5
      for (std::size_t half = kWidth / 2; half > 0; half /= 2) {
        for (std::size_t i = 0; i < half; ++i) sums[i] += sums[i + half];
      }
      store(row, sums[0]);
    }
  }

  /// Replaces each value by the sum of those before it, and writes the sum of all to `total`.
  void prefix_sum(std::int32_t* values, std::size_t count, std::int32_t& total) const {
    std::int32_t sum = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const std::int32_t value = values[i];
      values[i] = sum;
      sum += value;
    }
    total = sum;
  }

 private:
  template <std::size_t Width, class Add, class Sum>
  [[gnu::always_inline]] static void add_strip(const Add& add, std::size_t row, std::size_t first,
                                               Sum* sums) {
#pragma omp simd
    for (std::size_t i = 0; i < Width; ++i) sums[i] = add(row, first + i, sums[i]);
  }
};

}  // namespace swathe::kernels
