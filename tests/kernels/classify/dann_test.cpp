#include "kernels/classify/dann.hpp"

#include <cmath>
#include <functional>

#include "kernels/classify/knn_vote.hpp"
#include "tests/kernels/classify/naive_vote.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/data.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/samples.hpp"

namespace swathe::kernels {
namespace {

using Labels = std::vector<Label>;
using Square = Matrix<double>;

Square product(const Square& a, const Square& b) {
  Square result(a.rows(), a.rows());
  for (std::size_t i = 0; i < a.rows(); ++i) {
    for (std::size_t k = 0; k < a.rows(); ++k) {
      for (std::size_t j = 0; j < a.rows(); ++j) result(i, j) += a(i, k) * b(k, j);
    }
  }
  return result;
}

/// Gauss-Jordan elimination in place; a positive definite matrix needs no pivoting.
Square inverse(Square a) {
  for (std::size_t p = 0; p < a.rows(); ++p) {
    const double pivot = std::exchange(a(p, p), 1);
    for (std::size_t j = 0; j < a.rows(); ++j) a(p, j) /= pivot;
    for (std::size_t i = 0; i < a.rows(); ++i) {
      if (i == p) continue;
      const double factor = std::exchange(a(i, p), 0);
      for (std::size_t j = 0; j < a.rows(); ++j) a(i, j) -= factor * a(p, j);
    }
  }
  return a;
}

Square naive_metric(const Matrix<float>& samples, const Labels& labels,
                    const std::vector<std::size_t>& near, double epsilon) {
  const std::size_t features = samples.cols();
  const auto mean_of = [&](Label label) {
    std::vector<double> mean(features);
    const auto counts = [&](std::size_t s) { return label == kNoData || labels[s] == label; };
    for (const std::size_t s : near) {
      for (std::size_t j = 0; j < features; ++j) mean[j] += counts(s) ? samples(s, j) : 0;
    }
    for (double& value : mean) value /= std::ranges::count_if(near, counts);
    return mean;
  };
  const std::vector<double> center = mean_of(kNoData);
  Square within(features, features);
  Square between(features, features);
  for (const std::size_t s : near) {
    const std::vector<double> mean = mean_of(labels[s]);
    for (std::size_t i = 0; i < features; ++i) {
      for (std::size_t j = 0; j < features; ++j) {
        within(i, j) += (samples(s, i) - mean[i]) * (samples(s, j) - mean[j]) / near.size();
        between(i, j) += (mean[i] - center[i]) * (mean[j] - center[j]) / near.size();
      }
    }
  }
  double diagonal = 0;
  for (std::size_t i = 0; i < features; ++i) diagonal += within(i, i) / features;
  for (std::size_t i = 0; i < features; ++i) within(i, i) += diagonal > 0 ? 1e-3 * diagonal : 1;
  if (diagonal == 0) return within;

  const Square precision = inverse(within);
  Square metric = product(product(precision, between), precision);
  for (std::size_t i = 0; i < features * features; ++i) {
    metric.flat()[i] += epsilon * precision.flat()[i];
  }
  return metric;
}

Labels naive_dann(const Matrix<float>& samples, const Labels& labels, const Matrix<float>& queries,
                  DannParams params) {
  Labels result;
  std::vector<double> distances(samples.rows());
  for (std::size_t q = 0; q < queries.rows(); ++q) {
    for (std::size_t s = 0; s < samples.rows(); ++s) {
      distances[s] = test::squared_distance(samples.row(s), queries.row(q), samples.cols());
    }
    const Square metric =
        naive_metric(samples, labels, test::least(distances, params.neighborhood), params.epsilon);
    for (std::size_t s = 0; s < samples.rows(); ++s) {
      const auto offset = [&](std::size_t j) { return double{samples(s, j)} - queries(q, j); };
      distances[s] = 0;
      for (std::size_t i = 0; i < samples.cols(); ++i) {
        for (std::size_t j = 0; j < samples.cols(); ++j) {
          distances[s] += offset(i) * metric(i, j) * offset(j);
        }
      }
    }
    result.push_back(test::naive_vote(distances, labels, params.voters));
  }
  return result;
}

double agreement(const Labels& a, const Labels& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus{}, std::equal_to{}) /
         a.size();
}

/// Two classes, parted by the first feature alone.
Labels sides(const Matrix<float>& samples) {
  Labels labels;
  for (std::size_t s = 0; s < samples.rows(); ++s) labels.push_back(samples(s, 0) < 0.5F ? 1 : 2);
  return labels;
}

SWATHE_BACKEND_SUITE(Dann);

TEST_P(Dann, equals_the_naive_method_over_odd_shapes) {
  const struct {
    DannShape shape;
    std::size_t classes;
    DannParams params;
  } cases[] = {{{1, 1, 1}, 1, {}},
               {{7, 40, 3}, 2, {}},
               {{90, 70, 1}, 3, {}},
               {{201, 70, 16}, 5, {}},
               {{130, 40, 21}, 1, {}},
               {{150, 40, 5}, 40, {33, 1, 0.1F}},
               {{97, 20, 67}, 3, {30, 40, 4}},
               {{60, 40, 6}, 65534, {}},
               {{64, 40, 2}, 4, {1, 3, 1}}};
  for (const auto& [shape, classes, params] : cases) {
    const auto samples = test::random_samples(shape.samples, shape.features, 1, 100);
    const auto queries = test::random_samples(shape.queries, shape.features, 2, 100);
    const Labels labels = test::random_labels(shape.samples, classes, 3);
    EXPECT_EQ(classify_dann(exec(), samples, labels, queries, params),
              naive_dann(samples, labels, queries, params))
        << shape.samples << " samples of " << shape.features << " features";
  }
}

TEST_P(Dann, beats_plain_knn_where_most_features_are_noise) {
  const auto samples = test::random_samples(200, 10, 1);
  const auto queries = test::random_samples(500, 10, 2);
  const Labels labels = sides(samples);
  EXPECT_GT(agreement(classify_dann(exec(), samples, labels, queries), sides(queries)),
            agreement(classify_knn(exec(), samples, labels, queries, 5), sides(queries)) + 0.05);
}

TEST_P(Dann, a_constant_band_and_duplicates_change_nothing) {
  auto samples = test::random_samples(120, 5, 1);
  for (std::size_t s = 0; s < 120; ++s) samples(s, 2) = 0.3F;
  std::copy_n(samples.row(0), 40 * 5, samples.row(80));
  const auto queries = test::random_samples(60, 5, 2);
  const Labels labels = sides(samples);
  EXPECT_EQ(classify_dann(exec(), samples, labels, queries),
            naive_dann(samples, labels, queries, {}));
}

TEST_P(Dann, classes_without_spread_get_the_euclidean_metric) {
  const auto points = test::random_samples(3, 4, 1);
  Matrix<float> samples(63, 4);
  Labels labels(63);
  for (std::size_t s = 0; s < 63; ++s) {
    std::copy_n(points.row(s % 3), 4, samples.row(s));
    labels[s] = 1 + s % 3;
  }
  const auto queries = test::random_samples(100, 4, 2);
  EXPECT_EQ(classify_dann(exec(), samples, labels, queries),
            classify_knn(exec(), samples, labels, queries, 5));
}

TEST_P(Dann, the_units_of_the_values_do_not_matter) {
  const Labels labels = test::random_labels(100, 3, 3);
  const auto classify = [&](float range) {
    return classify_dann(exec(), test::random_samples(100, 8, 1, range), labels,
                         test::random_samples(100, 8, 2, range));
  };
  EXPECT_EQ(classify(0x1p49F), classify(1));
  EXPECT_EQ(classify(0x1p-40F), classify(1));
}

TEST_P(Dann, the_widest_samples_give_what_one_cpu_thread_gives) {
  const auto samples = test::random_samples(70, kMostDannFeatures, 1);
  const auto queries = test::random_samples(40, kMostDannFeatures, 2);
  const Labels labels = test::random_labels(70, 7, 3);
  Executor single({.backend = Backend::cpu, .threads = 1});
  const Labels result = classify_dann(exec(), samples, labels, queries);
  EXPECT_EQ(result, classify_dann(single, samples, labels, queries));
  EXPECT_EQ(std::ranges::count(result, kUnknown), 0);
  EXPECT_EQ(warnings().size(), 1U) << "50 neighbours are few for so many features";
}

TEST_P(Dann, the_primitive_stays_within_its_declared_scratch) {
  const DannParams params{.neighborhood = 8};
  const auto samples = test::random_samples(40, 3, 1);
  auto queries = test::random_samples(17000, 3, 2);
  const Labels labels = sides(samples);
  Executor single({.backend = Backend::cpu, .threads = 1});
  Labels expected = classify_dann(single, samples, labels, queries, params);
  queries(3, 0) = 1e30F;
  expected[3] = kUnknown;

  exec().scratch().seal(dann_scratch_bytes(exec(), {40, 17000, 3}, params));
  const auto shared_samples = exec().share(samples.view());
  const auto shared_labels = exec().share(std::span(labels));
  const auto shared_queries = exec().share(queries.view());
  const auto out = exec().allocate<Label>(queries.rows());
  classify_dann(exec(), shared_samples.view(), shared_labels.flat(), shared_queries.view(), params,
                out.flat());
  EXPECT_EQ(exec().download(out.flat()), expected);
}

TEST_P(Dann, bad_input_is_refused_with_its_cause) {
  const auto refused = [&](const Matrix<float>& samples, DannParams params,
                           std::string_view cause) {
    const Labels labels(samples.rows(), 1);
    return test::refuses([&] { classify_dann(exec(), samples, labels, samples, params); }, {cause});
  };
  const Matrix<float> good(2, 3);
  EXPECT_TRUE(refused(Matrix<float>(2, 2000), {}, "256 features, but the samples have 2000"));
  EXPECT_TRUE(refused(Matrix<float>(0, 3), {}, "no training samples"));
  EXPECT_TRUE(refused(Matrix<float>(2, 3, NAN), {}, "not finite"));
  EXPECT_TRUE(refused(good, {.neighborhood = 0}, "neighborhood is 0"));
  EXPECT_TRUE(refused(good, {.voters = 257}, "voters is 257"));
  EXPECT_TRUE(refused(good, {.epsilon = 0}, "epsilon is 0"));
  EXPECT_TRUE(refused(good, {.epsilon = NAN}, "epsilon is nan"));
}

SWATHE_BACKEND_SUITE(DannReference);

TEST_P(DannReference, agrees_with_double_precision_on_indian_pines) {
  SWATHE_NEED_DATA();
  const Matrix<float> pixels = test::load_cube("indian_pines/expected/mnf16.hdr").pixels;
  const Labels map = test::load_labels("indian_pines/train_random.hdr");
  std::vector<std::int32_t> rows;
  Labels labels;
  for (std::size_t pixel = 0; pixel < map.size(); ++pixel) {
    if (map[pixel] == kNoData) continue;
    rows.push_back(static_cast<std::int32_t>(pixel));
    labels.push_back(map[pixel]);
  }
  const double share = agreement(classify_dann(exec(), take_rows(pixels, rows), labels, pixels),
                                 test::load_labels("indian_pines/expected/dann.hdr"));
  RecordProperty("agreement", std::to_string(share));
  EXPECT_GE(share, 0.995);
}

}  // namespace
}  // namespace swathe::kernels
