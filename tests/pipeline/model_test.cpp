#include "pipeline/model/model.hpp"

#include <cmath>
#include <functional>

#include "kernels/core/random.hpp"
#include "tests/pipeline/striped_scene.hpp"
#include "tests/support/data.hpp"
#include "tests/support/refusal.hpp"

namespace swathe::pipeline {
namespace {

using test::refuses;

class ModelFile : public testing::Test {
 protected:
  ModelFile() { save_model(model, path); }

  testing::AssertionResult refuses_bytes(const std::string& bytes, std::string_view cause) const {
    return refuses([&] { load_model(folder.write("bad.model", bytes)); }, {"bad.model", cause});
  }

  /// A model whose checksum is right, but whose contents are not.
  testing::AssertionResult refuses_changed(
      const std::function<void(std::vector<FittedStage>&)>& change, std::string_view cause) const {
    Model changed = model;
    change(changed.tiers.front().stages);
    save_model(changed, path);
    return refuses([&] { load_model(path); }, {cause});
  }

  kernels::Executor exec{{.backend = kernels::Backend::cpu}};
  test::StripedScene scene{12, 40, 5};
  Model model = train_on(exec, scene);
  test::TemporaryFolder folder;
  std::filesystem::path path = folder / "scene.model";
};

TEST_F(ModelFile, comes_back_whole) {
  model.bands.wavelengths_nm = {400, 500.5, 600, 700, 800};
  model.legend[1].name = "pr\xE9, {wet}";
  save_model(model, path);
  const Model loaded = load_model(path);
  EXPECT_TRUE(is_model_file(path));
  EXPECT_EQ(model_id(loaded), model_id(model));
  EXPECT_EQ(loaded.bands.wavelengths_nm, model.bands.wavelengths_nm);
  EXPECT_EQ(loaded.legend[1].name, model.legend[1].name);
  EXPECT_EQ(loaded.legend[2].rgb, model.legend[2].rgb);
  EXPECT_EQ(process(exec, loaded, scene), process(exec, model, scene));
}

TEST_F(ModelFile, a_missing_foreign_truncated_or_newer_file_is_named_as_such) {
  const std::string bytes = folder.read("scene.model");
  EXPECT_TRUE(refuses([&] { load_model(folder / "none.model"); }, {"none.model"}));
  EXPECT_TRUE(refuses_bytes("ENVI\nsamples = 4\nlines = 3\nbands = 2\n", "not a model"));
  for (const std::size_t kept :
       {std::size_t{0}, std::size_t{5}, std::size_t{24}, bytes.size() - 1}) {
    EXPECT_TRUE(refuses_bytes(bytes.substr(0, kept), "truncated"));
  }
  std::string newer = bytes;
  newer[8] = 9;
  EXPECT_TRUE(refuses_bytes(newer, "format version 9"));
}

TEST_F(ModelFile, any_flipped_bit_is_noticed) {
  kernels::Random random(1);
  for (std::size_t trial = 0; trial < 100; ++trial) {
    std::string bytes = folder.read("scene.model");
    char& byte = bytes[trial < 24 ? trial : random.below(bytes.size())];
    byte = static_cast<char>(byte ^ (1 << random.below(8)));
    EXPECT_TRUE(refuses_bytes(bytes, "model"));
  }
}

auto named(std::vector<FittedStage>& stages, std::string_view name) {
  return std::ranges::find(stages, name, &FittedStage::name);
}

TEST_F(ModelFile, stages_that_do_not_fit_together_are_refused) {
  using Stages = std::vector<FittedStage>;
  using kernels::Matrix;
  EXPECT_TRUE(
      refuses_changed([](Stages& s) { named(s, "opf")->name = "tsne"; }, "no stage 'tsne'"));
  EXPECT_TRUE(
      refuses_changed([](Stages& s) { s.erase(named(s, "neighbors")); }, "after neighbors"));
  EXPECT_TRUE(
      refuses_changed([](Stages& s) { s.erase(named(s, "opf"), s.end()); }, "no classifier"));
  EXPECT_TRUE(
      refuses_changed([](Stages& s) { s[0].arrays.erase("mean"); }, "lacks the array 'mean'"));
  EXPECT_TRUE(refuses_changed(
      [](Stages& s) { s[0].arrays["mean"] = Matrix<float>(5, 1, std::nanf("")); }, "not finite"));
  EXPECT_TRUE(refuses_changed([](Stages& s) { named(s, "neighbors")->settings["neighbors"] = 101; },
                              "from 1 to 100"));
  EXPECT_TRUE(refuses_changed(
      [](Stages& s) { named(s, "landmark-isomap")->arrays["geodesics"] = Matrix<float>(7, 20); },
      "7 by 20"));
  EXPECT_TRUE(refuses_changed(
      [](Stages& s) { named(s, "opf")->arrays["labels"] = Matrix<Label>(150, 1, 4); }, "label 4"));
}

TEST(Bands, wavelengths_may_differ_by_half_a_band) {
  const BandLayout expected{3, {400, 410, 420}};
  hal::SensorInfo sensor{.format = {1, 3}};
  EXPECT_NO_THROW(require_same_bands(expected, sensor));
  sensor.wavelengths_nm = {404, 414, 424};
  EXPECT_NO_THROW(require_same_bands(expected, sensor));
  sensor.wavelengths_nm[1] = 416;
  EXPECT_TRUE(refuses([&] { require_same_bands(expected, sensor); }, {"band 2", "410", "416"}));
}

}  // namespace
}  // namespace swathe::pipeline
