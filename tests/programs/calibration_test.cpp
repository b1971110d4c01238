#include <algorithm>
#include <cmath>
#include <cstdio>

#include "hal/formats/cube_file.hpp"
#include "tests/programs/flawed_camera.hpp"
#include "tests/programs/rig.hpp"
#include "tests/support/backends.hpp"

namespace swathe::test {
namespace {

/// Has a dark capture and one of a grey panel, and the frames made from them.
struct CameraRig : Rig {
  explicit CameraRig(kernels::Backend on = kernels::Backend::cpu)
      : Rig(on), backend(kernels::to_string(on)) {
    camera.capture_even("shut.hdr", 0);
    camera.capture_even("panel.hdr", FlawedCamera::kWhiteCounts / 2);
    run(make("--white", "frames") + Words{"--panel", "0.5"});
  }

  Words make(const std::string& kind, const std::string& out,
             const std::string& lit = "panel.hdr") const {
    return {"swathe", "calibrate", "--dark", path("shut.hdr"), kind, path(lit), "-o", path(out)};
  }
  Words with_frames() const { return {"-c", path("frames/calibration.yaml")}; }
  Words with_smile() const {
    return with_frames() + Words{"--set", "calibration.wavelengths=" + path("smile.hdr")};
  }

  kernels::Matrix<float> spectra(const std::string& cube, const Words& more = {}) const {
    run(Words{"swathe", "calibrate", path(cube), "-o", path("spectra.hdr"), "--backend", backend} +
        more);
    return load_cube(path("spectra.hdr")).pixels;
  }

  std::string backend;
  FlawedCamera camera{folder.path()};
};

/// Root mean square, as a share of the truth's.
double relative_error(const kernels::Matrix<float>& found, const kernels::Matrix<float>& truth) {
  double errors = 0;
  double squares = 0;
  for (std::size_t i = 0; i < truth.flat().size(); ++i) {
    errors += std::pow(found.flat()[i] - truth.flat()[i], 2);
    squares += std::pow(truth.flat()[i], 2);
  }
  return std::sqrt(errors / squares);
}

TEST(Calibrate, finds_exactly_the_dead_hot_and_noisy_elements_despite_cosmic_rays) {
  const CameraRig rig;
  const std::string found = rig.folder.read("frames/bad_elements.img");
  EXPECT_TRUE(std::ranges::equal(found, rig.camera.faults().flat()));

  Program again(rig.make("--flat", "flat") + Words{"--json"});
  EXPECT_EQ(again.number("/dead_elements"), std::ranges::count(found, 1));
  EXPECT_EQ(again.number("/hot_elements"), std::ranges::count(found, 2));
  EXPECT_EQ(again.number("/noisy_elements"), std::ranges::count(found, 3));
  EXPECT_GT(again.number("/noisy_elements"), 5);
  EXPECT_NEAR(again.number("/dark_level"), 200, 2);
  EXPECT_NEAR(again.number("/dark_noise"), 3, 0.3);
}

TEST(Calibrate, the_printed_lines_work_as_a_mission_and_a_flat_field_evens_out_the_swath) {
  const CameraRig rig;
  Program made(rig.make("--flat", "it's \"#1\": a\\b"));
  ASSERT_EQ(made.status(), 0) << made.errors();
  rig.folder.write("pasted.yaml", made.output().substr(made.output().find("calibration:\n")));
  rig.camera.capture_even("wall.hdr", 1000);
  const kernels::Matrix<float> wall =
      rig.spectra("wall.hdr", {"-c", rig.path("pasted.yaml"), "--crop", "1,0,1,128"});
  std::size_t uneven = 0;
  for (std::size_t i = 0; i < wall.flat().size(); ++i) {
    uneven += std::abs(wall.flat()[i] / wall(64, i % wall.cols()) - 1) < 0.025 ? 0 : 1;
  }
  // A repaired element, or a cosmic ray.
  EXPECT_LT(uneven, wall.flat().size() / 200);
}

TEST(Calibrate, captures_that_cannot_serve_are_refused_and_nothing_is_written) {
  const CameraRig rig;
  rig.camera.capture_even("glare.hdr", 40000);
  run({"swathe", "convert", rig.path("panel.hdr"), "-o", rig.path("narrow.hdr"), "--crop",
       "0,0,4,100"});
  EXPECT_TRUE(exits_refusing(rig.make("--white", "out", "shut.hdr"), {"shut.hdr", "brighter"}));
  EXPECT_TRUE(exits_refusing(rig.make("--white", "out", "glare.hdr"), {"glare.hdr", "saturated"}));
  EXPECT_TRUE(exits_refusing(rig.make("--flat", "out", "narrow.hdr"),
                             {"narrow.hdr", "100 samples", "128"}));
  EXPECT_TRUE(exits_refusing({"swathe", "calibrate", "-o", rig.path("out")}, {"--dark", "cube"}));
  EXPECT_FALSE(std::filesystem::exists(rig.path("out/dark.hdr")));
  EXPECT_TRUE(exits_refusing(rig.make("--white", "frames", "frames/white.hdr"),
                             {"white.hdr", "is an input"}));
  EXPECT_TRUE(exits_refusing(
      Words{"swathe", "calibrate", rig.path("panel.hdr"), "-o", rig.path("frames/dark.hdr")} +
          rig.with_frames(),
      {"dark.hdr", "is an input"}));
}

SWATHE_BACKEND_SUITE(Calibration);

TEST_P(Calibration, a_distorted_scene_comes_back) {
  const CameraRig rig(GetParam());
  rig.camera.capture_scene(0);
  const kernels::Matrix<float> truth = rig.spectra("clean.hdr");
  const double as_it_is = relative_error(load_cube(rig.path("raw.hdr")).pixels,
                                         load_cube(rig.path("clean.hdr")).pixels);
  const double with_frames = relative_error(rig.spectra("raw.hdr", rig.with_frames()), truth);
  const double with_smile = relative_error(rig.spectra("raw.hdr", rig.with_smile()), truth);
  std::printf("error: raw %.4f, with frames %.4f, and smile %.4f\n", as_it_is, with_frames,
              with_smile);
  EXPECT_GT(as_it_is, 0.1);
  EXPECT_LT(with_smile, with_frames / 3);
  EXPECT_LT(with_smile, 0.002);
}

TEST_P(Calibration, a_distorted_scene_classifies_within_a_point_of_the_clean_one) {
  const CameraRig rig(GetParam());
  rig.camera.capture_scene(60);
  run({"swathe", "split", rig.path("truth.hdr"), "--train", rig.path("train.hdr"), "--test",
       rig.path("test.hdr")});
  const Words small{"--set", "train.anchors=512",        "--set", "train.landmarks=64",
                    "--set", "train.cheaper_tiers=false"};
  const auto fly = [&](const std::string& cube, const Words& more = {}) {
    run(rig.sim(cube) + more);
    return rig.accuracy("test.hdr");
  };
  rig.train("clean.hdr", "train.hdr", small);
  const double clean = fly("clean.hdr");
  const double uncalibrated = fly("raw.hdr");
  const double calibrated_in_flight = fly("raw.hdr", rig.with_smile());
  rig.train("raw.hdr", "train.hdr", small + rig.with_smile());
  const double calibrated_in_training = fly("raw.hdr");
  std::printf("accuracy: clean %.4f, raw %.4f, calibrated in flight %.4f, in training %.4f\n",
              clean, uncalibrated, calibrated_in_flight, calibrated_in_training);
  EXPECT_GT(clean, 0.9);
  EXPECT_LT(uncalibrated, clean - 0.1);
  EXPECT_NEAR(calibrated_in_flight, clean, 0.01);
  EXPECT_NEAR(calibrated_in_training, clean, 0.01);
  EXPECT_EQ(rig.spectra("raw.hdr", {"--model", rig.path("model")}),
            rig.spectra("raw.hdr", rig.with_smile()));
}

TEST_P(Calibration, a_crop_and_binning_keep_each_elements_own_calibration) {
  const CameraRig rig(GetParam());
  rig.camera.capture_scene(0);
  const kernels::Matrix<float> whole = rig.spectra("raw.hdr", rig.with_smile());
  const kernels::Matrix<float> part =
      rig.spectra("raw.hdr", rig.with_smile() +
                                 Words{"--crop", "2,100,1,20", "--set", "calibration.binning=2"});
  const std::size_t first = 2 * FlawedCamera::kSamples + 100;
  for (std::size_t i = 0; i < part.flat().size(); ++i) {
    const float* pair = whole.row(first) + 2 * i;
    ASSERT_FLOAT_EQ(part.flat()[i], (pair[0] + pair[1]) / 2);
  }
  const auto wavelengths = [&](const char* name) {
    return hal::inspect_cube(rig.path(name)).header.wavelengths_nm;
  };
  EXPECT_NEAR(wavelengths("spectra.hdr").at(0),
              (wavelengths("raw.hdr")[0] + wavelengths("raw.hdr")[1]) / 2, 1e-9);
}

TEST(CalibrationReference, emit_frames_give_its_dark_level_and_apply_to_a_lit_capture) {
  SWATHE_NEED_DATA();
  const Rig rig;
  const std::string emit = data_path("envi/real/emit_raw/");
  const std::string lit = emit + "emit20220305t002601_subset_raw";
  Program made({"swathe", "calibrate", "--dark", emit + "emit20220305t002444_subset_raw", "-o",
                rig.path("frames"), "--json"});
  EXPECT_NEAR(made.number("/dark_level"), 2000, 20);
  EXPECT_GT(made.number("/hot_elements"), 10);
  EXPECT_GT(made.number("/good_elements"), 0.999 * 1280 * 328);

  Program applied({"swathe", "calibrate", lit, "-o", rig.path("out.hdr"), "--json", "-c",
                   rig.path("frames/calibration.yaml"), "--set",
                   "calibration.gain=" + emit + "EMIT_FlatField_20220504", "--set",
                   "calibration.bad_elements=" + emit + "EMIT_BadElements_20220307", "--set",
                   "calibration.bad_bands=1-19,308-328", "--crop", "0,30,3,1200"});
  EXPECT_LT(applied.number("/no_data_pixels"), 0.02 * 3600);
  const kernels::Matrix<float> spectra = load_cube(rig.path("out.hdr")).pixels;
  const float raw = load_cube(lit).pixels(130, 100);
  const float dark = load_cube(rig.path("frames/dark.hdr")).pixels(130, 100);
  const float gain = load_cube(emit + "EMIT_FlatField_20220504").pixels(100 * 1280 + 130, 0);
  EXPECT_GT(raw - dark, 1000);
  EXPECT_FLOAT_EQ(spectra(100, 100), (raw - dark) * gain);
}

TEST(CalibrationReference, one_headwall_dark_line_is_enough_and_another_camera_is_refused) {
  SWATHE_NEED_DATA();
  const Rig rig;
  const std::string headwall = data_path("envi/real/headwall/");
  Program made({"swathe", "calibrate", "--dark", headwall + "darkReference", "-o",
                rig.path("frames"), "--json"});
  EXPECT_EQ(made.number("/dark_level"), 14);
  EXPECT_GT(made.number("/hot_elements"), 0);
  EXPECT_GT(made.number("/good_elements"), 0.999 * 1600 * 978);

  const Words apply{
      "swathe", "calibrate", "-o", rig.path("out.hdr"), "-c", rig.path("frames/calibration.yaml")};
  run(apply + Words{headwall + "darkReference"});
  const Cube out = load_cube(rig.path("out.hdr"));
  EXPECT_EQ(std::ranges::count(out.pixels.flat(), 0.0F), 1600 * 978);
  EXPECT_TRUE(exits_refusing(apply + Words{headwall + "corn-kernel-hyperspectral.hdr"},
                             {"dark.hdr", "978 bands", "580"}));
}

}  // namespace
}  // namespace swathe::test
