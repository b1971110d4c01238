#include "tests/support/samples.hpp"

#include <cmath>

#include "kernels/core/random.hpp"

namespace swathe::test {

kernels::Matrix<float> random_samples(std::size_t rows, std::size_t cols, std::uint64_t seed,
                                      float range) {
  kernels::Random random(seed);
  kernels::Matrix<float> samples(rows, cols);
  for (float& value : samples.flat()) value = static_cast<float>(random.uniform()) * range;
  return samples;
}

kernels::Matrix<float> whole_samples(std::size_t rows, std::size_t cols, std::uint64_t seed,
                                     float range) {
  kernels::Matrix<float> samples = random_samples(rows, cols, seed, range);
  for (float& value : samples.flat()) value = std::floor(value);
  return samples;
}

double squared_distance(const float* a, const float* b, std::size_t features) {
  double sum = 0;
  for (std::size_t f = 0; f < features; ++f) {
    const double difference = double{a[f]} - b[f];
    sum += difference * difference;
  }
  return sum;
}

}  // namespace swathe::test
