#include "kernels/classify/knn_vote.hpp"

#include <cmath>

#include "tests/kernels/classify/naive_vote.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/samples.hpp"

namespace swathe::kernels {
namespace {

using Labels = std::vector<Label>;

Labels naive_knn(const Matrix<float>& samples, const Labels& labels, const Matrix<float>& queries,
                 std::size_t k) {
  Labels result;
  std::vector<double> distances(samples.rows());
  for (std::size_t q = 0; q < queries.rows(); ++q) {
    for (std::size_t s = 0; s < samples.rows(); ++s) {
      distances[s] = test::squared_distance(samples.row(s), queries.row(q), samples.cols());
    }
    result.push_back(test::naive_vote(distances, labels, k));
  }
  return result;
}

SWATHE_BACKEND_SUITE(KnnVote);

TEST_P(KnnVote, equals_the_naive_vote_over_odd_shapes_with_ties) {
  const KnnShape shapes[] = {{1, 1, 1, 1},     {9, 17001, 2, 4},  {131, 77, 20, 5},
                             {300, 9, 3, 256}, {40, 5, 2000, 12}, {67, 33, 1, 8}};
  for (const KnnShape& shape : shapes) {
    for (const std::size_t classes : {1, 3, 65534}) {
      const auto samples = test::whole_samples(shape.references, shape.features, 1, 4);
      const auto queries = test::whole_samples(shape.queries, shape.features, 2, 4);
      const Labels labels = test::random_labels(shape.references, classes, 3);
      EXPECT_EQ(classify_knn(exec(), samples, labels, queries, shape.k),
                naive_knn(samples, labels, queries, shape.k))
          << shape.references << " samples, " << classes << " classes";
    }
  }
}

TEST_P(KnnVote, a_tie_goes_to_the_nearest_tied_voter) {
  const float positions[] = {1, 2, 3, 4, 5};
  const float query = 0;
  EXPECT_EQ(classify_knn(exec(), {positions, 5, 1}, Labels{1, 9, 4, 4, 9}, {&query, 1, 1}, 5),
            Labels{9});
}

TEST_P(KnnVote, all_samples_vote_with_a_warning_when_there_are_fewer_than_k) {
  const auto samples = test::random_samples(3, 2, 1);
  EXPECT_EQ(classify_knn(exec(), samples, Labels{5, 7, 7}, samples, 10), (Labels{7, 7, 7}));
  EXPECT_EQ(warnings().size(), 1U);
}

TEST_P(KnnVote, the_primitive_stays_within_its_declared_scratch) {
  const auto samples = test::whole_samples(100, 7, 1, 50);
  auto queries = test::whole_samples(17000, 7, 2, 50);
  const Labels labels = test::random_labels(100, 4, 3);
  Labels expected = classify_knn(exec(), samples, labels, queries, 5);
  queries(3, 0) = 1e30F;
  expected[3] = kUnknown;

  exec().scratch().seal(knn_vote_scratch_bytes(exec(), {100, 17000, 7, 5}));
  const auto shared_samples = exec().share(samples.view());
  const auto shared_labels = exec().share(std::span(labels));
  const auto shared_queries = exec().share(queries.view());
  const auto out = exec().allocate<Label>(queries.rows());
  classify_knn(exec(), shared_samples.view(), shared_labels.flat(), shared_queries.view(), 5,
               out.flat());
  EXPECT_EQ(exec().download(out.flat()), expected);
}

TEST_P(KnnVote, bad_input_is_refused_with_its_cause) {
  const auto samples = test::random_samples(2, 3, 1);
  const auto refused = [&](const Labels& labels, const Matrix<float>& queries, std::size_t k,
                           std::string_view cause) {
    return test::refuses([&] { classify_knn(exec(), samples, labels, queries, k); }, {cause});
  };
  EXPECT_TRUE(refused({1, 2}, samples, 0, "k is 0"));
  EXPECT_TRUE(refused({1, 2}, samples, 257, "to 256"));
  EXPECT_TRUE(refused({1}, samples, 1, "1 labels for 2"));
  EXPECT_TRUE(refused({1, kNoData}, samples, 1, "label is 0"));
  EXPECT_TRUE(refused({1, 2}, Matrix<float>(1, 4), 1, "4 features"));
  EXPECT_TRUE(refused({1, 2}, Matrix<float>(1, 3, NAN), 1, "not finite"));
}

}  // namespace
}  // namespace swathe::kernels
