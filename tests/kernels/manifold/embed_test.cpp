#include "kernels/manifold/embed.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "tests/kernels/manifold/surfaces.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/samples.hpp"

namespace swathe::kernels {
namespace {

constexpr std::array kMethods{
    EmbedOptions{GraphMethod::isomap}, EmbedOptions{GraphMethod::landmark_isomap},
    EmbedOptions{GraphMethod::lle}, EmbedOptions{GraphMethod::laplacian},
    EmbedOptions{.method = GraphMethod::laplacian, .weights = EdgeWeights::heat}};

void expect_every_method_gives_numbers(Executor& exec, const Matrix<float>& points,
                                       std::size_t neighbors = 12, std::size_t dimensions = 3) {
  for (EmbedOptions options : kMethods) {
    options.neighbors = neighbors;
    options.dimensions = dimensions;
    const Matrix<float> coordinates = embed(exec, points, options);
    EXPECT_EQ(coordinates.rows(), points.rows());
    EXPECT_EQ(coordinates.cols(), dimensions);
    EXPECT_TRUE(std::ranges::all_of(coordinates.flat(), [](float v) { return std::isfinite(v); }))
        << "method " << static_cast<int>(options.method) << " on " << points.rows() << " points";
  }
}

std::size_t count_with(const std::vector<std::string>& messages, std::string_view phrase) {
  return std::ranges::count_if(messages, [&](const std::string& message) {
    return message.find(phrase) != std::string::npos;
  });
}

SWATHE_BACKEND_SUITE(Embed);

TEST_P(Embed, every_method_straightens_a_curve) {
  Matrix<float> arc(200, 2);
  for (std::size_t i = 0; i < arc.rows(); ++i) {
    arc(i, 0) = std::cos(static_cast<float>(i) / 40);
    arc(i, 1) = std::sin(static_cast<float>(i) / 40);
  }
  for (EmbedOptions options : kMethods) {
    options.neighbors = 4;
    options.dimensions = 1;
    const Matrix<float> line = embed(exec(), arc, options);
    for (std::size_t i = 4; i < arc.rows(); i += 4) {
      ASSERT_EQ(line(i, 0) > line(i - 4, 0), line(199, 0) > line(0, 0)) << "point " << i;
    }
  }
}

TEST_P(Embed, every_method_settles_on_degenerate_points) {
  expect_every_method_gives_numbers(exec(), Matrix<float>(300, 5, 7));
  expect_every_method_gives_numbers(exec(), test::whole_samples(300, 2, 1, 3));
  expect_every_method_gives_numbers(exec(), test::whole_samples(300, 3, 1, 6));
  expect_every_method_gives_numbers(exec(), test::random_samples(400, 1, 2));
  expect_every_method_gives_numbers(exec(), test::random_samples(30, 2000, 3));
  expect_every_method_gives_numbers(exec(), test::random_samples(100, 4, 4, kLargestValue));
  expect_every_method_gives_numbers(exec(), test::random_samples(100, 4, 5, 1e-20F));
  expect_every_method_gives_numbers(exec(), test::random_samples(100, 4, 6), 1);
  expect_every_method_gives_numbers(exec(), test::random_samples(13, 4, 7), 12, 12);
  expect_every_method_gives_numbers(exec(), test::random_samples(2, 4, 8), 1, 1);
  expect_every_method_gives_numbers(exec(), test::far_clusters(700, 7, 9), 12, 16);
  expect_every_method_gives_numbers(exec(), test::far_clusters(700, 7, 9));
  EXPECT_EQ(count_with(warnings(), "did not settle"), 0);
}

TEST_P(Embed, every_method_tells_pieces_apart_and_warns) {
  const Matrix<float> points = test::far_clusters(120, 2, 1);
  for (const EmbedOptions& options : kMethods) {
    const Matrix<float> coordinates = embed(exec(), points, options);
    for (std::size_t i = 1; i < points.rows(); ++i) {
      ASSERT_LT(coordinates(i, 0) * coordinates(i - 1, 0), 0) << "point " << i;
    }
  }
  EXPECT_EQ(count_with(warnings(), "2 pieces"), kMethods.size());
}

TEST_P(Embed, every_method_refuses_what_it_cannot_embed) {
  Matrix<float> holed = test::random_samples(40, 3, 1);
  holed(7, 1) = std::numeric_limits<float>::quiet_NaN();
  for (EmbedOptions options : kMethods) {
    EXPECT_TRUE(test::refuses([&] { embed(exec(), holed, options); }, {"7"}));
    for (const std::size_t points : {0, 1, 12}) {
      EXPECT_TRUE(test::refuses([&] { embed(exec(), Matrix<float>(points, 3), options); },
                                {"neighbours is 12"}));
    }
    options.dimensions = 0;
    EXPECT_TRUE(test::refuses([&] { embed(exec(), holed, options); }, {"dimensions is 0"}));
  }
}

TEST_P(Embed, a_whole_flight_is_refused_from_its_shape) {
  constexpr std::size_t kPixels = 3'000'000;
  EXPECT_TRUE(test::refuses([&] { require_embeddable(exec(), kPixels, 224, kMethods[0]); },
                            {"exact Isomap of 3000000", "bytes", "landmark-isomap"}));
  EXPECT_GT(embed_bytes(kPixels, 224, kMethods[0]), 4.0 * kPixels * kPixels);
  EXPECT_LT(embed_bytes(kPixels, 224, kMethods[1]), 1e4 * kPixels);
}

TEST(EmbedOnCpu, does_not_depend_on_the_thread_count) {
  Executor one({.backend = Backend::cpu, .threads = 1});
  Executor three({.backend = Backend::cpu, .threads = 3});
  const Matrix<float> points = test::rolled_sheet(1100, 1).points;
  for (const EmbedOptions& options : kMethods) {
    EXPECT_TRUE(test::close_to(embed(three, points, options), embed(one, points, options), 0));
  }
}

}  // namespace
}  // namespace swathe::kernels
