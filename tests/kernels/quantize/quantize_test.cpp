#include "kernels/quantize/quantize.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "tests/support/backends.hpp"
#include "tests/support/data.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/samples.hpp"

namespace swathe::kernels {
namespace {

constexpr ComponentMethod kMethods[] = {ComponentMethod::covariance, ComponentMethod::iteration};

/// Checks the codes and the error against the codebook.
void expect_consistent(const Matrix<float>& samples, const Quantization& result) {
  ASSERT_EQ(result.codes.size(), samples.rows());
  double total = 0;
  for (std::size_t s = 0; s < samples.rows(); ++s) {
    const auto distance = [&](std::size_t code) {
      return test::squared_distance(samples.row(s), result.codebook.row(code), samples.cols());
    };
    const double own = distance(result.codes[s]);
    for (std::size_t code = 0; code < result.codebook.rows(); ++code) {
      ASSERT_LE(own, distance(code) * (1 + 1e-5)) << "sample " << s;
    }
    total += own;
  }
  const double error = total / samples.flat().size();
  EXPECT_NEAR(result.mean_squared_error, error, 1e-5 * error);
}

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / values.size();
}

/// On a line the principal component is known, so splitting one at a time is simple.
std::vector<double> naive_means(const std::vector<double>& positions, std::size_t count) {
  const auto error_of = [](const std::vector<double>& cluster) {
    const double mean = mean_of(cluster);
    double error = 0;
    for (const double value : cluster) error += (value - mean) * (value - mean);
    return error;
  };
  std::vector<std::vector<double>> clusters{positions};
  while (clusters.size() < count) {
    std::vector<double>& worst = *std::ranges::max_element(clusters, {}, error_of);
    const auto upper =
        std::ranges::partition(worst, [mean = mean_of(worst)](double x) { return x < mean; });
    std::vector<double> split_off(upper.begin(), upper.end());
    worst.resize(worst.size() - split_off.size());
    clusters.push_back(std::move(split_off));
  }
  std::vector<double> means(count);
  std::ranges::transform(clusters, means.begin(), mean_of);
  std::ranges::sort(means);
  return means;
}

SWATHE_BACKEND_SUITE(Quantize);

TEST_P(Quantize, batched_splits_equal_splitting_the_worst_cluster_one_at_a_time) {
  // Cubes crowd towards zero, so the tree is lopsided.
  const auto uniform = test::random_samples(3001, 1, 1, 10);
  std::vector<double> positions;
  Matrix<float> samples(uniform.rows(), 3);
  for (std::size_t s = 0; s < samples.rows(); ++s) {
    samples(s, 0) = uniform(s, 0) * uniform(s, 0) * uniform(s, 0);
    samples(s, 2) = -samples(s, 0);
    positions.push_back(samples(s, 0));
  }
  for (const ComponentMethod method : kMethods) {
    for (const std::size_t codes : {1, 2, 3, 37, 100}) {
      const Matrix<float> codebook = quantize(exec(), samples, {codes, 0, method}).codebook;
      ASSERT_EQ(codebook.rows(), codes);
      std::vector<double> means;
      for (std::size_t code = 0; code < codes; ++code) means.push_back(codebook(code, 0));
      std::ranges::sort(means);
      const std::vector<double> expected = naive_means(positions, codes);
      for (std::size_t i = 0; i < codes; ++i) EXPECT_NEAR(means[i], expected[i], 1e-3);
    }
  }
}

TEST_P(Quantize, a_split_crosses_the_principal_component) {
  // Two groups, 1 apart in every feature with alternating signs. The first feature alone has a
  // larger variance than any other, but less than that direction has.
  auto samples = test::random_samples(500, 45, 1, 0.2F);
  for (std::size_t s = 0; s < 500; ++s) {
    samples(s, 0) *= 20;
    for (std::size_t j = 1; j < 45; ++j) samples(s, j) += (s + j) % 2;
  }
  for (const ComponentMethod method : kMethods) {
    const Quantization result = quantize(exec(), samples, {2, 0, method});
    for (std::size_t s = 1; s < 500; ++s) ASSERT_NE(result.codes[s], result.codes[s - 1]);
  }
}

TEST_P(Quantize, odd_shapes_get_their_nearest_codes_and_what_one_cpu_thread_gives) {
  const std::size_t shapes[][3] = {{1, 1, 1},    {5, 1, 5},     {257, 3, 64},
                                   {700, 33, 9}, {900, 7, 300}, {12, 2000, 3}};
  Executor single({.backend = Backend::cpu, .threads = 1});
  for (const auto& [rows, features, codes] : shapes) {
    for (const ComponentMethod method : kMethods) {
      SCOPED_TRACE(std::to_string(rows) + " samples");
      const auto samples = test::random_samples(rows, features, rows, 1000);
      const Quantization result = quantize(exec(), samples, {codes, 3, method});
      EXPECT_EQ(result.codebook.rows(), codes);
      expect_consistent(samples, result);
      EXPECT_TRUE(result.codebook == quantize(single, samples, {codes, 3, method}).codebook);
    }
  }
}

TEST_P(Quantize, iterations_lower_the_error_until_each_code_is_the_mean_of_its_samples) {
  const auto samples = test::random_samples(600, 4, 1);
  const auto error_after = [&](std::size_t iterations) {
    return quantize(exec(), samples, {20, iterations}).mean_squared_error;
  };
  EXPECT_LT(error_after(1), error_after(0));
  EXPECT_LT(error_after(4), error_after(1));

  const Quantization settled = quantize(exec(), samples, {20, 10000});
  Matrix<double> offsets(20, 4);
  for (std::size_t s = 0; s < 600; ++s) {
    const std::int32_t code = settled.codes[s];
    for (std::size_t j = 0; j < 4; ++j)
      offsets(code, j) += samples(s, j) - settled.codebook(code, j);
  }
  for (const double offset : offsets.flat()) EXPECT_NEAR(offset, 0, 1e-5);
}

TEST_P(Quantize, a_code_that_loses_its_samples_is_put_to_use_again) {
  // Splitting leaves -1 and 1 in one cluster, though each is nearer to the crowd beside it.
  Matrix<float> samples(322, 1, 1.2F);
  std::fill_n(samples.row(2), 20, -1.2F);
  samples(0, 0) = -1;
  samples(1, 0) = 1;
  const auto codes_in_use = [&](std::size_t iterations) {
    const Quantization result = quantize(exec(), samples, {3, iterations});
    return std::set(result.codes.begin(), result.codes.end()).size();
  };
  EXPECT_EQ(codes_in_use(0), 2U);
  EXPECT_EQ(codes_in_use(1), 3U);
}

TEST_P(Quantize, few_distinct_samples_give_a_short_exact_codebook_and_a_warning) {
  Matrix<float> samples(300, 5, 0.1F);
  EXPECT_TRUE(quantize(exec(), samples).codebook == Matrix<float>(1, 5, 0.1F));
  samples(7, 1) = std::nextafter(0.1F, 1.0F);
  samples(9, 4) = kLargestValue;
  for (const ComponentMethod method : kMethods) {
    const Quantization result = quantize(exec(), samples, {.component = method});
    EXPECT_EQ(result.codebook.rows(), 3U);
    EXPECT_EQ(result.mean_squared_error, 0);
  }
  ASSERT_EQ(warnings().size(), 3U);
  EXPECT_NE(warnings()[2].find("only 3 distinct"), std::string::npos);
}

TEST_P(Quantize, the_units_of_the_values_do_not_matter) {
  for (const ComponentMethod method : kMethods) {
    const auto codes = [&](float range) {
      return quantize(exec(), test::random_samples(300, 9, 1, range), {16, 2, method}).codes;
    };
    EXPECT_EQ(codes(0x1p49F), codes(1));
    EXPECT_EQ(codes(0x1p-40F), codes(1));
  }
}

TEST_P(Quantize, bad_input_is_refused_with_its_cause) {
  const Matrix<float> good(4, 2);
  EXPECT_TRUE(test::refuses([&] { quantize(exec(), good, {0}); }, {"codes is 0", "65534"}));
  EXPECT_TRUE(test::refuses([&] { quantize(exec(), good, {65535}); }, {"codes is 65535"}));
  EXPECT_TRUE(test::refuses([&] { quantize(exec(), good, {2, 10001}); }, {"iterations is 10001"}));
  EXPECT_TRUE(test::refuses([&] { quantize(exec(), Matrix<float>(0, 2)); }, {"no samples"}));
  EXPECT_TRUE(test::refuses([&] { quantize(exec(), Matrix<float>(4, 2, NAN)); }, {"not finite"}));
  Executor small({.backend = GetParam(), .memory_limit_bytes = 1000});
  EXPECT_TRUE(test::refuses([&] { quantize(small, Matrix<float>(99, 9)); }, {"needs", "bytes"}));
}

SWATHE_BACKEND_SUITE(QuantizeReference);

TEST_P(QuantizeReference, indian_pines_in_256_codes_has_an_error_of_at_most_5800) {
  SWATHE_NEED_DATA();
  const Matrix<float> pixels = test::load_cube("indian_pines/cube.hdr").pixels;
  const double error = quantize(exec(), pixels).mean_squared_error;
  RecordProperty("error", std::to_string(error));
  EXPECT_LE(error, 5800);
}

}  // namespace
}  // namespace swathe::kernels
