#include "kernels/classify/opf.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <limits>
#include <string>
#include <utility>

#include "kernels/core/random.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/data.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/samples.hpp"

namespace swathe::kernels {
namespace {

constexpr double kFar = std::numeric_limits<double>::infinity();

/// Grows a tree over the complete graph from the samples whose key is 0, always taking the lowest
/// key next. Prim's method and the paper's second phase differ only in `key_through`.
template <class Key>
std::vector<std::size_t> grow(const Matrix<float>& samples, std::vector<double>& keys,
                              Key key_through) {
  std::vector<std::size_t> parents(keys.size(), 0);
  std::vector<bool> done(keys.size());
  for (std::size_t round = 0; round < keys.size(); ++round) {
    std::size_t next = std::find(done.begin(), done.end(), false) - done.begin();
    for (std::size_t s = next; s < keys.size(); ++s)
      next = !done[s] && keys[s] < keys[next] ? s : next;
    done[next] = true;
    for (std::size_t s = 0; s < keys.size(); ++s) {
      const double key = key_through(
          next, test::squared_distance(samples.row(next), samples.row(s), samples.cols()));
      if (!done[s] && key < keys[s]) std::tie(keys[s], parents[s]) = std::pair(key, next);
    }
  }
  return parents;
}

std::vector<Label> naive_opf(const Matrix<float>& samples, const std::vector<Label>& labels,
                             const Matrix<float>& queries) {
  std::vector<double> lengths(labels.size(), kFar);
  const auto parents = grow(samples, lengths, [](std::size_t, double length) { return length; });
  std::vector<double> costs(labels.size(), kFar);
  for (std::size_t s = 0; s < labels.size(); ++s) {
    if (labels[s] != labels[parents[s]]) costs[s] = costs[parents[s]] = 0;
  }
  grow(samples, costs,
       [&](std::size_t from, double length) { return std::max(costs[from], length); });

  std::vector<Label> answers;
  for (std::size_t q = 0; q < queries.rows(); ++q) {
    std::tuple best(kFar, kFar, labels[0]);
    for (std::size_t s = 0; s < labels.size(); ++s) {
      const double length = test::squared_distance(queries.row(q), samples.row(s), samples.cols());
      best = std::min(best, std::tuple(std::max(costs[s], length), costs[s], labels[s]));
    }
    answers.push_back(std::get<2>(best));
  }
  return answers;
}

SWATHE_BACKEND_SUITE(Opf);

TEST_P(Opf, equals_the_papers_two_phases) {
  for (const auto [count, features] :
       std::vector<std::array<std::size_t, 2>>{{2, 1}, {61, 2}, {333, 7}, {90, 45}, {20, 2000}}) {
    const auto samples = test::random_samples(count, features, count);
    const auto queries = test::random_samples(150, features, 1);
    Random random(2);
    std::vector<Label> labels;
    for (std::size_t s = 0; s < count; ++s) {
      labels.push_back(static_cast<Label>(1 + 3 * samples(s, 0) + 0.3 * random.uniform()));
    }
    EXPECT_EQ(classify_opf(exec(), fit_opf(exec(), samples, labels), queries),
              naive_opf(samples, labels, queries))
        << count << " x " << features;
  }
}

TEST_P(Opf, one_class_or_one_sample_answers_that_class) {
  for (const std::size_t count : {1U, 30U}) {
    const OpfModel forest =
        fit_opf(exec(), test::random_samples(count, 3, 1), std::vector<Label>(count, 7));
    EXPECT_EQ(classify_opf(exec(), forest, test::random_samples(4, 3, 2, 50)),
              std::vector<Label>(4, 7));
  }
}

TEST_P(Opf, equal_samples_of_two_classes_answer_the_first) {
  const Matrix<float> constant(4, 2, 1);
  const OpfModel forest = fit_opf(exec(), constant, std::vector<Label>{5, 9, 9, 5});
  EXPECT_EQ(classify_opf(exec(), forest, constant), std::vector<Label>(4, 5));
}

TEST_P(Opf, refuses_no_samples_and_unusable_ones) {
  EXPECT_TRUE(test::refuses([&] { fit_opf(exec(), Matrix<float>(0, 2), {}); }, {"no samples"}));
  const Matrix<float> infinite(1, 2, static_cast<float>(kFar));
  EXPECT_TRUE(
      test::refuses([&] { fit_opf(exec(), infinite, std::vector<Label>{1}); }, {"not finite"}));
}

TEST_P(Opf, trains_100000_samples_within_512_mib) {
  Executor limited({.backend = GetParam(), .memory_limit_bytes = std::size_t{512} << 20U});
  if (!limited.on_gpu() && std::getenv("SWATHE_SLOW_TESTS") == nullptr) {
    GTEST_SKIP() << "slow on the CPU: set SWATHE_SLOW_TESTS";
  }
  const auto samples = test::random_samples(100000, 200, 3);
  std::vector<Label> labels;
  for (std::size_t s = 0; s < samples.rows(); ++s) labels.push_back(samples(s, 0) < 0.5F ? 1 : 2);
  const OpfModel forest = fit_opf(limited, samples, labels);
  EXPECT_LT(limited.scratch().capacity_bytes() + 2 * samples.flat().size_bytes(),
            std::size_t{512} << 20U);
  labels.resize(500);
  EXPECT_EQ(classify_opf(limited, forest, samples.view().slice(0, 500)), labels);
}

/// Trains on the pixels whose label is not 0, and returns the share of all that get `expected`.
double agreement(Executor& exec, const Matrix<float>& pixels, const std::vector<Label>& training,
                 const std::vector<Label>& expected) {
  std::vector<std::int32_t> rows;
  std::vector<Label> labels;
  for (std::size_t p = 0; p < training.size(); ++p) {
    if (training[p] == 0) continue;
    rows.push_back(static_cast<std::int32_t>(p));
    labels.push_back(training[p]);
  }
  const auto answers = classify_opf(exec, fit_opf(exec, take_rows(pixels, rows), labels), pixels);
  double equal = 0;
  for (std::size_t p = 0; p < answers.size(); ++p) equal += answers[p] == expected.at(p) ? 1 : 0;
  return equal / static_cast<double>(answers.size());
}

SWATHE_BACKEND_SUITE(OpfReference);

TEST_P(OpfReference, agrees_with_libopf_on_indian_pines) {
  SWATHE_NEED_DATA();
  EXPECT_GE(agreement(exec(), test::load_cube("indian_pines/cube.hdr").pixels,
                      test::load_labels("indian_pines/train_random.hdr"),
                      test::load_labels("indian_pines/expected/opf.hdr")),
            0.999);
}

TEST_P(OpfReference, equals_libopf_on_its_own_four_sets) {
  SWATHE_NEED_DATA();
  for (const std::string name : {"boat", "cone-torus", "mpeg7_FOURIER", "saturn"}) {
    std::ifstream file(test::data_path("opf/" + name + ".dat"), std::ios::binary);
    std::array<std::int32_t, 3> head{};
    ASSERT_TRUE(file.read(reinterpret_cast<char*>(head.data()), sizeof head));
    Matrix<float> samples(head[0], head[2]);
    std::vector<Label> training(head[0]);
    std::vector<Label> expected(head[0]);
    std::ifstream answers(test::data_path("opf/" + name + ".expected.txt"));
    for (std::size_t s = 0; s < samples.rows(); ++s) {
      std::array<std::int32_t, 2> id_and_label{};
      file.read(reinterpret_cast<char*>(id_and_label.data()), sizeof id_and_label);
      file.read(reinterpret_cast<char*>(samples.row(s)), head[2] * std::streamsize{4});
      if (s % 2 == 0) training[s] = static_cast<Label>(id_and_label[1]);
      answers >> expected[s];
    }
    EXPECT_EQ(agreement(exec(), samples, training, expected), 1.0) << name;
  }
}

}  // namespace
}  // namespace swathe::kernels
