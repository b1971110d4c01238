#include "pipeline/model/model.hpp"
#include "tests/programs/rig.hpp"
#include "tests/support/browser.hpp"

namespace swathe::test {
namespace {

/// The labels that touch another or leave their chart.
constexpr const char* kMisplacedLabels =
    R"([...document.querySelectorAll('svg')].flatMap((chart) => {
  const frame = chart.getBoundingClientRect();
  const labels = [...chart.querySelectorAll('text')].filter((text) => text.textContent);
  const boxes = labels.map((text) => text.getBoundingClientRect());
  const meet = (a, b) => a !== b && a.left < b.right && b.left < a.right &&
                         a.top < b.bottom && b.top < a.bottom;
  return labels.filter((_, i) => boxes[i].left < frame.left - 1 || boxes[i].right > frame.right + 1 ||
                                 boxes.some((other) => meet(boxes[i], other)));
}).map((text) => text.textContent).join())";

TEST(ProfilePage, many_tiers_and_stages_share_no_colour_and_no_label_covers_another) {
  SWATHE_NEED_BROWSER();
  const Rig rig;
  rig.prepare(130, 130);
  pipeline::Model model = pipeline::load_model(rig.path("model"));
  while (model.tiers.size() < 12) {
    model.tiers.push_back(model.tiers.back());
    model.tiers.back().name = "a-rather-long-name-for-tier-" + std::to_string(model.tiers.size());
  }
  pipeline::save_model(model, rig.path("model"));
  Words command = rig.sim() + Words{"--seconds", "0.01"} +
                  set({"sensor.line_rate_hz=1000000", "tile.lines=8", "products.alerts=true",
                       "products.preview=true", "products.regions=true"});
  command[1] = "profile";
  run(command);

  Browser browser("file://" + rig.path("out/report.html"));
  EXPECT_EQ(browser.evaluate(kMisplacedLabels), "");
  const std::string colours =
      "[...document.querySelectorAll('.legend i')].map((i) => getComputedStyle(i).backgroundColor)";
  EXPECT_GT(std::stoi(browser.evaluate(colours + ".length")), 24);
  EXPECT_EQ(browser.evaluate("new Set(" + colours + ").size"),
            browser.evaluate(colours + ".length"));
  EXPECT_EQ(browser.evaluate("document.querySelector('.verdict strong').textContent"), "No-go");
  EXPECT_EQ(browser.errors(), "");
}

}  // namespace
}  // namespace swathe::test
