#include <functional>

#include "hal/formats/cube_file.hpp"
#include "hal/formats/envi_writer.hpp"
#include "tests/programs/rig.hpp"
#include "tests/support/backends.hpp"

namespace swathe::test {
namespace {

constexpr std::size_t kLines = 64;
constexpr std::size_t kSamples = 40;
constexpr std::size_t kBands = 16;

/// Has a scene in cube.hdr, and writes variants of it.
struct VariantRig : Rig {
  using Change = std::function<float(std::size_t pixel, std::size_t band, float value)>;

  explicit VariantRig(kernels::Backend backend) : Rig(backend) {
    prepare(kLines, kSamples, kBands);
    header = hal::inspect_cube(path("cube.hdr")).header;
    header.format = {kSamples, kBands, hal::SampleType::float32, hal::Orientation::pixel_rows};
  }

  void write(const std::string& name, const Change& change) const {
    kernels::Matrix<float> pixels = load_cube(path("cube.hdr")).pixels;
    for (std::size_t i = 0; i < pixels.flat().size(); ++i) {
      pixels.flat()[i] = change(i / kBands, i % kBands, pixels.flat()[i]);
    }
    hal::write_envi(path(name), header, std::as_bytes(pixels.flat()));
  }

  /// Gives the model's bytes.
  std::string train_on(const std::string& cube) const {
    train(cube, "truth.hdr",
          {"--set", "train.anchors=128", "--set", "train.landmarks=32", "--set",
           "train.samples=256"});
    return folder.read("model");
  }

  std::vector<kernels::Label> fly(const std::string& cube) const {
    run(sim(cube));
    return map();
  }

  hal::CubeHeader header;
};

float rubbish(std::size_t pixel) {
  return static_cast<float>(pixel * 7919 % 60000);
}

SWATHE_BACKEND_SUITE(HeaderFields);

TEST_P(HeaderFields, what_a_band_outside_bbl_holds_changes_neither_model_nor_map) {
  VariantRig rig(GetParam());
  rig.header.good_bands.assign(kBands, true);
  rig.header.good_bands[0] = rig.header.good_bands[7] = false;
  rig.header.no_data = -9999;
  rig.write("kept.hdr", [](auto, auto, float value) { return value; });
  rig.write("ruined.hdr", [](std::size_t pixel, std::size_t band, float value) {
    if (band == 0) return -9999.0F;
    return band == 7 ? rubbish(pixel) : value;
  });
  // The first model was trained with every band.
  EXPECT_EQ(rig.fly("kept.hdr"), rig.fly("ruined.hdr"));
  EXPECT_GT(rig.accuracy("truth.hdr"), 0.8);
  EXPECT_TRUE(rig.train_on("kept.hdr") == rig.train_on("ruined.hdr"));
  EXPECT_EQ(rig.fly("cube.hdr"), rig.fly("ruined.hdr"));
  EXPECT_GT(rig.accuracy("truth.hdr"), 0.8);
}

TEST_P(HeaderFields, ignored_pixels_are_no_data_and_teach_the_model_nothing) {
  VariantRig rig(GetParam());
  const auto is_missing = [](std::size_t pixel) { return pixel % kSamples < 3 || pixel % 97 == 0; };
  rig.header.no_data = -9999;
  rig.write("all.hdr", [&](std::size_t pixel, auto, float value) {
    return is_missing(pixel) ? -9999 : value;
  });
  rig.header.no_data = 65535;
  rig.write("one.hdr", [&](std::size_t pixel, std::size_t band, float value) {
    if (!is_missing(pixel)) return value;
    return band == 5 ? 65535 : rubbish(pixel);
  });
  EXPECT_TRUE(rig.train_on("all.hdr") == rig.train_on("one.hdr"));
  const std::vector<kernels::Label> map = rig.fly("all.hdr");
  EXPECT_EQ(rig.fly("one.hdr"), map);
  for (std::size_t pixel = 0; pixel < map.size(); ++pixel)
    ASSERT_EQ(map[pixel] == 0, is_missing(pixel)) << pixel;
}

TEST_P(HeaderFields, scale_factors_make_differently_stored_cubes_the_same) {
  VariantRig rig(GetParam());
  const std::vector<kernels::Label> plain = rig.fly("cube.hdr");
  // Powers of two, so that nothing is rounded.
  rig.header.reflectance_scale = 4;
  for (std::size_t band = 0; band < kBands; ++band) {
    rig.header.gains.push_back(band % 2 == 0 ? 0.5 : 8);
    rig.header.offsets.push_back(64.0 * static_cast<double>(band));
  }
  rig.write("scaled.hdr", [&](auto, std::size_t band, float value) {
    return static_cast<float>((4 * value - rig.header.offsets[band]) / rig.header.gains[band]);
  });
  EXPECT_EQ(rig.fly("scaled.hdr"), plain);
  rig.train_on("scaled.hdr");
  EXPECT_EQ(rig.fly("cube.hdr"), plain);
}

TEST_P(HeaderFields, an_offset_that_the_dark_capture_shares_cancels) {
  VariantRig rig(GetParam());
  rig.header.gains.assign(kBands, 2);
  rig.header.offsets.assign(kBands, -50);
  rig.write("shut.hdr", [](auto, auto, auto) { return 100.0F; });
  rig.write("lit.hdr", [](auto, auto, auto) { return 130.0F; });
  run({"swathe", "calibrate", rig.path("lit.hdr"), "-o", rig.path("out.hdr"), "--set",
       "calibration.dark=" + rig.path("shut.hdr"), "--backend",
       std::string(kernels::to_string(GetParam()))});
  EXPECT_EQ(load_cube(rig.path("out.hdr")).pixels(0, 0), 60);
}

}  // namespace
}  // namespace swathe::test
