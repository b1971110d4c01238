#include <algorithm>
#include <cmath>
#include <filesystem>
#include <functional>
#include <set>

#include "hal/formats/envi_writer.hpp"
#include "tests/programs/rig.hpp"
#include "tests/support/backends.hpp"

namespace swathe::test {
namespace {

using kernels::Label;

/// Writes a cube again as the rig's changed.hdr, with `change(value, pixel, band)` for each value.
std::string write_changed(const Rig& rig, Cube cube,
                          const std::function<float(float, std::size_t, std::size_t)>& change) {
  for (std::size_t p = 0; p < cube.pixels.rows(); ++p) {
    for (std::size_t b = 0; b < cube.pixels.cols(); ++b)
      cube.pixels(p, b) = change(cube.pixels(p, b), p, b);
  }
  hal::write_envi(
      rig.path("changed.hdr"),
      {cube.lines,
       {cube.samples, cube.pixels.cols(), hal::SampleType::float32, hal::Orientation::pixel_rows}},
      std::as_bytes(cube.pixels.flat()));
  return rig.path("changed.hdr");
}

/// Trained with the crop survey, a scene must lose at most 3 points to each change.
void expect_crop_survey_to_last(const Rig& rig, const std::string& cube, const std::string& labels,
                                const std::string& truth, int dark_level) {
  const Words mission = {"-c", shipped_mission("crop-survey.yaml"), "--set",
                         "calibration.dark_level=" + std::to_string(dark_level)};
  rig.train(cube, labels, mission + Words{"--set", "train.cheaper_tiers=false"});
  const auto accuracy_with = [&](float light, std::size_t saturated_band) {
    const auto dark = static_cast<float>(dark_level);
    run(rig.sim(write_changed(rig, load_cube(cube),
                              [&](float value, std::size_t, std::size_t band) {
                                return band == saturated_band
                                           ? 65535
                                           : std::round((value - dark) * light + dark);
                              })) +
        mission);
    return rig.accuracy(truth);
  };
  constexpr std::size_t kNone = SIZE_MAX;
  const double as_trained = accuracy_with(1, kNone);
  EXPECT_GE(as_trained, 0.9);
  testing::Test::RecordProperty("as_trained", std::to_string(as_trained));
  for (const auto& [change, accuracy] : {std::pair{"dimmer", accuracy_with(0.8F, kNone)},
                                         {"brighter", accuracy_with(1.2F, kNone)},
                                         {"saturated", accuracy_with(1, 30)}}) {
    testing::Test::RecordProperty(change, std::to_string(accuracy));
    EXPECT_GE(accuracy, as_trained - 0.03) << change;
  }
}

SWATHE_BACKEND_SUITE(Training);

TEST_P(Training, the_crop_survey_outlasts_other_light_and_a_saturated_band) {
  const Rig rig(GetParam());
  rig.prepare(64, 64, 48);
  expect_crop_survey_to_last(rig, rig.path("cube.hdr"), rig.path("truth.hdr"),
                             rig.path("truth.hdr"), 0);
}

TEST(Clusters, need_no_labels_and_one_or_the_other_must_be_given) {
  const Rig rig;
  rig.prepare(64);
  const Words train = {"swathe", "train", rig.path("cube.hdr"), "-o", rig.path("model")};
  run(train + Words{"--clusters", "4"});
  run(rig.sim());
  const std::vector<Label> map = rig.map();
  EXPECT_EQ(std::set(map.begin(), map.end()), (std::set<Label>{1, 2, 3, 4}));
  EXPECT_NE(rig.folder.read("out/classes.hdr").find("Cluster 4"), std::string::npos);
  EXPECT_TRUE(exits_refusing(train, {"--labels", "--clusters"}));
  EXPECT_TRUE(exits_refusing(train + Words{"--clusters", "4", "--tune"}, {"tuning needs labels"}));
}

SWATHE_BACKEND_SUITE(TrainingReference);

TEST_P(TrainingReference, tuned_indian_pines_scores_98_and_91) {
  SWATHE_NEED_DATA();
  const Rig rig(GetParam());
  const std::string cube = data_path("indian_pines/cube.hdr");
  for (const auto& [split, least] :
       {std::pair<std::string, double>{"random", 0.985}, {"disjoint", 0.91}}) {
    rig.train(cube, data_path("indian_pines/train_" + split + ".hdr"), {"--tune"});
    run(rig.sim(cube));
    EXPECT_GE(rig.accuracy(data_path("indian_pines/test_" + split + ".hdr")), least);
  }
}

TEST_P(TrainingReference, the_crop_survey_outlasts_other_light_on_indian_pines) {
  SWATHE_NEED_DATA();
  expect_crop_survey_to_last(Rig(GetParam()), data_path("indian_pines/cube.hdr"),
                             data_path("indian_pines/train_random.hdr"),
                             data_path("indian_pines/test_random.hdr"), 1000);
}

TEST_P(TrainingReference, a_class_of_salinas_left_out_of_the_fit_is_unknown) {
  SWATHE_NEED_DATA();
  const Rig rig(GetParam());
  const Cube cube = load_cube("salinas_a/cube.hdr");
  const std::vector<Label> truth = load_labels("salinas_a/truth.hdr");
  std::set<Label> classes(truth.begin(), truth.end());
  classes.erase(kernels::kNoData);
  double of_left_out = 0;
  double of_the_rest = 0;
  for (const Label left_out : classes) {
    rig.train(write_changed(rig, cube,
                            [&](float value, std::size_t p, std::size_t) {
                              return truth[p] == left_out ? std::nanf("") : value;
                            }),
              data_path("salinas_a/train_random.hdr"),
              {"--set", "train.unknown=true", "--set", "train.cheaper_tiers=false"});
    run(rig.sim(data_path("salinas_a/cube.hdr")));
    const std::vector<Label> map = rig.map();
    const auto own = static_cast<double>(std::ranges::count(truth, left_out));
    const auto others =
        static_cast<double>(std::ssize(truth) - std::ranges::count(truth, kernels::kNoData)) - own;
    for (std::size_t p = 0; p < map.size(); ++p) {
      if (map[p] != kernels::kUnknown || truth[p] == kernels::kNoData) continue;
      (truth[p] == left_out ? of_left_out : of_the_rest) +=
          1 / (truth[p] == left_out ? own : others);
    }
  }
  const auto runs = static_cast<double>(classes.size());
  RecordProperty("left_out", std::to_string(of_left_out / runs));
  RecordProperty("rest", std::to_string(of_the_rest / runs));
  EXPECT_GE(of_left_out / runs, 0.8);
  EXPECT_LE(of_the_rest / runs, 0.05);
}

}  // namespace
}  // namespace swathe::test
