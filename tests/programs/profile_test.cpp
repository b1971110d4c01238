#include <nlohmann/json.hpp>

#include "pipeline/model/model.hpp"
#include "tests/programs/rig.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/browser.hpp"

namespace swathe::test {
namespace {

using nlohmann::json;

/// Profiles the rig's cube and model into `out`, and gives the figures.
json profile(const Rig& rig, const Words& more) {
  Words command = rig.sim() + Words{"--seconds", "0.02"} + more;
  command[1] = "profile";
  run(command);
  return json::parse(rig.folder.read("out/profile.json"));
}

SWATHE_BACKEND_SUITE(Profile);

TEST_P(Profile, every_tier_has_its_rate_latency_energy_and_stages) {
  const Rig rig(GetParam());
  rig.prepare(40);
  const json backend = profile(rig, {"--set", "power.meter=model"})["backends"].at(0);
  EXPECT_EQ(backend["backend"], to_string(GetParam()));
  const pipeline::Model model = pipeline::load_model(rig.path("model"));
  ASSERT_EQ(backend["tiers"].size(), model.tiers.size());
  for (const json& tier : backend["tiers"]) {
    const json& energy = tier["energy"];
    EXPECT_EQ(energy["source"], "modelled");
    EXPECT_LE(tier["latency_ms"]["p50"], tier["latency_ms"]["p99"]);
    const double joules = energy["joules_per_megapixel"];
    EXPECT_NEAR(joules * tier["lines_per_second"].get<double>() * 40 / 1e6, energy["watts"], 1e-6);
    double stage_joules = 0;
    for (const json& stage : tier["stages"]) {
      stage_joules += stage["energy"]["joules_per_megapixel"].get<double>();
    }
    EXPECT_NEAR(stage_joules, joules, 1e-6 * joules);
    EXPECT_EQ(tier["stages"].back()["name"], "encode");
  }
}

TEST_P(Profile, the_missions_products_are_measured_too) {
  const Rig rig(GetParam());
  rig.prepare(40);
  const std::string stages =
      profile(rig, set({"products.alerts=true"}))["backends"][0]["tiers"][0]["stages"].dump();
  EXPECT_NE(stages.find("anomaly"), std::string::npos);
  EXPECT_EQ(stages.find("preview"), std::string::npos);
}

TEST_P(Profile, the_traces_spans_nest_and_name_every_stage) {
  const Rig rig(GetParam());
  rig.prepare(130);
  const json figures = profile(rig, {"--set", "power.meter=none"});
  const json& tier = figures["backends"][0]["tiers"][0];
  EXPECT_TRUE(tier["energy"]["watts"].is_null());

  const json trace = json::parse(rig.folder.read("out/trace.json"));
  std::vector<long> open_until;
  json first_tile = json::array();
  for (const json& event : trace["traceEvents"]) {
    if (event["ph"] != "X") continue;
    const long start = event["ts"];
    const long end = start + event["dur"].get<long>();
    while (!open_until.empty() && open_until.back() <= start && open_until.back() < end) {
      open_until.pop_back();
    }
    ASSERT_TRUE(open_until.empty() || end <= open_until.back()) << event;
    open_until.push_back(end);
    if (event["name"] == "tile" || !first_tile.empty()) first_tile.push_back(event["name"]);
  }
  for (std::size_t i = 0; i < tier["stages"].size(); ++i) {
    EXPECT_EQ(first_tile.at(i + 1), tier["stages"][i]["name"]);
  }
}

TEST(ProfilePage, it_draws_itself_offline_and_shows_names_as_text) {
  SWATHE_NEED_BROWSER();
  const std::string name = "</script><img src=x onerror=alert(1)>";
  const Rig rig;
  rig.prepare(130, 130);
  pipeline::Model model = pipeline::load_model(rig.path("model"));
  model.tiers[0].name = name;
  pipeline::save_model(model, rig.path("model"));
  profile(rig, {"--set", "budget.latency_ms=100"});

  Browser browser("file://" + rig.path("out/report.html"));
  const auto count = [&browser](const std::string& selector) {
    return std::stoul(browser.evaluate("document.querySelectorAll(`" + selector + "`).length"));
  };
  EXPECT_EQ(browser.evaluate("document.querySelector('td').textContent"), name);
  EXPECT_EQ(count("img"), 0U);
  EXPECT_EQ(count("svg"), 5U);
  EXPECT_EQ(count("svg[aria-label='Accuracy against energy'] circle"), model.tiers.size());
  EXPECT_EQ(browser.evaluate("/NaN|undefined/.test(document.querySelector('main').innerHTML)"),
            "false");
  EXPECT_EQ(browser.evaluate("performance.getEntriesByType('resource').length"), "0");
  EXPECT_EQ(browser.errors(), "");
}

TEST(ProfileInputs, a_missing_cube_or_model_is_made_up_for) {
  const Rig rig;
  rig.prepare(64);
  const Words command{
      "swathe",    "profile", "-o",    rig.path("out"),     "--seconds", "0.01",        "--json",
      "--backend", "cpu",     "--set", "train.anchors=128", "--set",     "tile.lines=8"};
  Program no_cube(command + Words{"--model", rig.path("model")});
  EXPECT_EQ(no_cube.number("/tile/samples"), 1024);
  EXPECT_EQ(no_cube.number("/tile/bands"), 16);
  EXPECT_GT(
      Program(command + Words{rig.path("cube.hdr")}).number("/backends/0/tiers/0/lines_per_second"),
      0);
  EXPECT_TRUE(exits_refusing(command + Words{rig.path("truth.hdr"), "--model", rig.path("model")},
                             {"truth.hdr", "bands"}));
}

}  // namespace
}  // namespace swathe::test
