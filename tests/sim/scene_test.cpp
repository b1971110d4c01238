#include "sim/scene.hpp"

#include <cmath>
#include <set>

#include "tests/support/refusal.hpp"

namespace swathe::sim {
namespace {

struct Line {
  std::vector<std::uint16_t> counts;
  std::vector<kernels::Label> truth;

  Line(const SceneOptions& options, std::size_t line)
      : counts(options.samples * options.bands), truth(options.samples) {
    Scene(options).draw_line(line, counts, truth);
  }
};

TEST(Scene, a_line_depends_only_on_the_options_and_its_number) {
  EXPECT_EQ(Line({}, 100).counts, Line({}, 100).counts);
  EXPECT_NE(Line({}, 100).counts, Line({}, 101).counts);
  EXPECT_NE(Line({}, 100).counts, Line({.seed = 2}, 100).counts);
}

TEST(Scene, every_class_occurs_even_in_a_small_scene) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const SceneOptions options{
        .lines = 20 + seed, .samples = 31, .bands = 1, .classes = 6, .seed = seed};
    std::set<kernels::Label> seen;
    for (std::size_t line = 0; line < options.lines; ++line) {
      const Line drawn(options, line);
      seen.insert(drawn.truth.begin(), drawn.truth.end());
    }
    EXPECT_EQ(seen, (std::set<kernels::Label>{1, 2, 3, 4, 5, 6})) << seed;
  }
}

TEST(Scene, the_noise_has_the_stated_deviation) {
  const Line clean({.noise_counts = 0}, 7);
  const Line noisy({.noise_counts = 50}, 7);
  double squares = 0;
  for (std::size_t i = 0; i < clean.counts.size(); ++i)
    squares += std::pow(noisy.counts[i] - clean.counts[i], 2);
  EXPECT_NEAR(std::sqrt(squares / static_cast<double>(clean.counts.size())), 50, 1);
}

TEST(Scene, fields_are_pure_and_their_borders_are_mixed) {
  const SceneOptions options{.samples = 2048, .bands = 16, .classes = 2, .noise_counts = 0};
  const Line line(options, 50);
  // Brightness does not change the ratio of two bands above the dark level; mixing does.
  const auto ratio = [&](std::size_t i, std::size_t band) {
    return (line.counts[band * options.samples + i] - 200.0) / (line.counts[i] - 200.0);
  };
  std::size_t steady = 0;
  std::size_t borders = 0;
  std::size_t mixed = 0;
  for (std::size_t i = 1; i + 1 < options.samples; ++i) {
    bool same_as_last = true;
    for (std::size_t band = 1; band < options.bands; ++band)
      same_as_last &= std::abs(ratio(i, band) - ratio(i - 1, band)) < 4e-3;
    steady += same_as_last ? 1 : 0;
    if (line.truth[i] == line.truth[i + 1]) continue;
    ++borders;
    mixed += same_as_last ? 0 : 1;
  }
  EXPECT_GT(steady, options.samples * 3 / 4);
  EXPECT_GT(mixed, borders / 2);
}

TEST(Scene, sizes_beyond_the_limits_are_refused) {
  EXPECT_TRUE(test::refuses([] { Scene({.bands = 0}); }, {"bands is 0"}));
  EXPECT_TRUE(test::refuses([] { Scene({.classes = 256}); }, {"classes is 256", "255"}));
}

}  // namespace
}  // namespace swathe::sim
