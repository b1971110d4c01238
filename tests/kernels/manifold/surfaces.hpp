#pragma once

#include <cstddef>
#include <cstdint>

#include <gtest/gtest.h>

#include "kernels/neighbors/knn.hpp"

namespace swathe::test {

/// Seeded points on a sheet that is rolled up in three dimensions.
struct RolledSheet {
  kernels::Matrix<float> points;
  kernels::Matrix<float> unrolled;  ///< Their two coordinates on the sheet.
};

RolledSheet rolled_sheet(std::size_t count, std::uint64_t seed);

/// Seeded clusters of 4 features, far apart along a line. Point i is in cluster i % `clusters`.
kernels::Matrix<float> far_clusters(std::size_t count, std::size_t clusters, std::uint64_t seed);

/// What is left of the difference between two embeddings after the best shift, scale, rotation and
/// reflection: 0 if they are alike, 1 if unrelated.
double procrustes_disparity(const kernels::Matrix<float>& a, const kernels::Matrix<float>& b);

/// Succeeds if no entry differs by more than `tolerance` times the largest expected one.
testing::AssertionResult close_to(const kernels::Matrix<float>& actual,
                                  const kernels::Matrix<float>& expected, double tolerance);

/// The nearest anchors of some pixels, on the host and in an executor's memory.
class NearestAnchors {
 public:
  NearestAnchors(kernels::Executor& exec, const kernels::Matrix<float>& anchors,
                 const kernels::Matrix<float>& pixels, std::size_t k);

  const kernels::Neighbors& host() const { return host_; }
  kernels::NeighborsView view() const { return {indices_.view(), distances_.view()}; }

 private:
  kernels::Neighbors host_;
  kernels::Buffer<std::int32_t> indices_;
  kernels::Buffer<float> distances_;
};

}  // namespace swathe::test
