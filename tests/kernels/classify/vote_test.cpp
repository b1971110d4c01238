#include "kernels/classify/vote.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include "kernels/core/random.hpp"
#include "tests/support/backends.hpp"

namespace swathe::kernels {
namespace {

SWATHE_BACKEND_SUITE(Vote);

TEST_P(Vote, gives_each_region_its_commonest_label_and_ties_to_the_lower) {
  Random random(1);
  for (const std::size_t pixels : {1U, 1000U}) {
    for (const std::size_t classes : {1U, 5U, 65535U}) {
      std::vector<std::int32_t> regions(pixels);
      std::vector<Label> labels(pixels);
      std::map<std::int32_t, std::map<Label, int>> counts;
      for (std::size_t p = 0; p < pixels; ++p) {
        regions[p] = static_cast<std::int32_t>(random.below(pixels / 10 + 2)) - 1;
        labels[p] = static_cast<Label>(1 + random.below(classes));
        ++counts[regions[p]][labels[p]];
      }
      const auto voted = exec().allocate<Label>(pixels);
      exec().copy(std::span(labels), voted.data());
      const auto shared = exec().share(std::span(regions));
      exec().scratch().seal(vote_scratch_bytes(pixels));
      vote_in_regions(exec(), shared.flat(), voted.flat());

      std::vector<Label> expected;
      expected.reserve(pixels);
      for (const std::int32_t region : regions) {
        const auto best =
            std::ranges::max_element(counts[region], {}, [](auto entry) { return entry.second; });
        expected.push_back(region < 0 ? kNoData : best->first);
      }
      EXPECT_EQ(exec().download(voted.flat()), expected);
    }
  }
}

}  // namespace
}  // namespace swathe::kernels
