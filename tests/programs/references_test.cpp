#include <cmath>

#include "hal/formats/envi_writer.hpp"
#include "tests/programs/rig.hpp"

namespace swathe::test {
namespace {

/// A camera with a dark level of 100 counts, which gains 100 a millisecond from a white panel.
class References : public testing::Test {
 protected:
  using Fields = decltype(hal::CubeHeader::other_fields);
  static constexpr std::size_t kSamples = 24;
  static constexpr std::size_t kBands = 6;

  References() {
    capture("dark", 0, 12, 0, {{"tint", "20"}});
    capture("scene", 600, 12, 0, {{"tint", "20"}});
  }

  /// `lit_lines` that rise by `counts` over the dark level, and then `dark_lines`.
  void capture(const std::string& name, float counts, std::size_t lit_lines, std::size_t dark_lines,
               const Fields& fields, double first_nm = 450) const {
    hal::CubeHeader header{.lines = lit_lines + dark_lines,
                           .format = {kSamples, kBands, hal::SampleType::float32}};
    header.other_fields = fields;
    for (std::size_t band = 0; band < kBands; ++band)
      header.wavelengths_nm.push_back(first_nm + 90 * static_cast<double>(band));
    std::vector<float> values(header.lines * kSamples * kBands);
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = (i < lit_lines * kSamples * kBands ? counts : 0) + 100 +
                  std::sin(static_cast<float>(i * i % 1009));
    }
    hal::write_envi(rig_.path(name + ".hdr"), header, std::as_bytes(std::span(values)));
  }

  /// The ways to name the references: frames that are made from them, and the captures themselves.
  std::vector<Words> missions() const {
    run({"swathe", "calibrate", "--dark", rig_.path("dark.hdr"), "--white", rig_.path("white.hdr"),
         "-o", rig_.path("frames")});
    return {{"-c", rig_.path("frames/calibration.yaml")},
            set({"calibration.dark=" + rig_.path("dark.hdr"),
                 "calibration.white=" + rig_.path("white.hdr")})};
  }

  Words apply(const Words& more) const {
    return Words{"swathe", "calibrate", rig_.path("scene.hdr"), "-o", rig_.path("out.hdr")} + more;
  }

  /// Gives the warnings.
  std::string expect_reflectance(double expected, const Words& more) const {
    Program program(apply(more));
    EXPECT_EQ(program.status(), 0) << program.errors();
    EXPECT_NEAR(load_cube(rig_.path("out.hdr")).pixels(30, 2), expected, 0.005);
    return program.errors();
  }

  Rig rig_;
};

TEST_F(References, a_white_frame_is_scaled_to_the_scenes_exposure) {
  for (const Fields& fields :
       {Fields{{"tint", "10"}}, {{"shutter", "10.0"}}, {{"exposure time", "10000 us"}}}) {
    capture("white", 1000, 12, 0, fields);
    for (const Words& mission : missions()) {
      EXPECT_NE(expect_reflectance(0.3, mission).find("10 ms against 20"), std::string::npos);
      expect_reflectance(0.6, mission + set({"calibration.scale_exposure=false"}));
    }
  }
}

TEST_F(References, a_model_follows_each_scenes_exposure_and_else_keeps_its_own) {
  capture("white", 1000, 12, 0, {{"tint", "10"}});
  Program trained(Words{"swathe", "train", rig_.path("scene.hdr"), "--clusters", "2", "-o",
                        rig_.path("model")} +
                  missions()[0]);
  ASSERT_EQ(trained.status(), 0) << trained.errors();
  EXPECT_NE(trained.errors().find("10 ms against 20"), std::string::npos);
  capture("scene", 1200, 12, 0, {{"tint", "40"}});
  expect_reflectance(0.3, {"--model", rig_.path("model")});
  capture("scene", 600, 12, 0, {});
  expect_reflectance(0.3, {"--model", rig_.path("model")});
}

TEST_F(References, another_gain_is_warned_of) {
  capture("white", 2000, 12, 0, {{"tint", "20"}, {"gain", "6"}});
  capture("scene", 600, 12, 0, {{"tint", "20"}, {"gain", "0"}});
  for (const Words& mission : missions())
    EXPECT_NE(expect_reflectance(0.3, mission).find("gain, 6 against 0"), std::string::npos);
}

TEST_F(References, other_bands_are_refused_and_a_small_shift_is_warned_of) {
  capture("white", 2000, 12, 0, {});
  for (const Words& mission : missions()) {
    capture("scene", 600, 12, 0, {}, 450.2);
    EXPECT_EQ(expect_reflectance(0.3, mission), "");
    capture("scene", 600, 12, 0, {}, 455);
    EXPECT_NE(expect_reflectance(0.3, mission).find("other wavelengths"), std::string::npos);
    capture("scene", 600, 12, 0, {}, 750);
    EXPECT_TRUE(
        exits_refusing(apply(mission), {"dark.hdr", "other wavelengths", "450 nm against 750"}));
  }
}

TEST_F(References, dark_lines_after_a_white_capture_are_left_out_whether_marked_or_not) {
  for (const Fields& fields : {Fields{{"autodarkstartline", "12"}}, {}}) {
    capture("white", 2000, 12, 6, fields);
    for (const Words& mission : missions()) expect_reflectance(0.3, mission);
  }
}

TEST_F(References, a_scenes_own_dark_lines_serve_as_its_dark_frame_and_have_no_data) {
  capture("white", 2000, 12, 0, {});
  capture("scene", 600, 12, 6, {{"autodarkstartline", "12"}});
  expect_reflectance(0.3, set({"calibration.dark=" + rig_.path("scene.hdr"),
                               "calibration.white=" + rig_.path("white.hdr")}));
  const kernels::Matrix<float> out = load_cube(rig_.path("out.hdr")).pixels;
  EXPECT_NEAR(out(12 * kSamples - 1, 0), 0.3, 0.005);
  EXPECT_FALSE(kernels::is_usable(out(12 * kSamples, 0)));
}

}  // namespace
}  // namespace swathe::test
