#include "pipeline/model/calibration.hpp"

#include <algorithm>
#include <stdexcept>

#include "hal/storage/file.hpp"
#include "pipeline/model/conditioning.hpp"
#include "pipeline/model/frames.hpp"

namespace swathe::pipeline {
namespace {

using kernels::is_usable;
using kernels::Matrix;
using kernels::MatrixView;
using kernels::require;

/// Edits one prepare stage. Besides what the kernel reads, the stage keeps `white`, `bad_elements`
/// and `given_gain` as they came, so that a flight can replace any one and have the gain made anew.
class Calibrator {
 public:
  Calibrator(FittedStage& prepare, const CalibrationOptions& options, const hal::SensorInfo& sensor)
      : stage_(prepare), options_(options), sensor_(sensor), bands_(sensor.format.bands) {}

  void run() {
    require(options_.dark.empty() || !options_.dark_level,
            "calibration.dark and calibration.dark_level are both set; give one");
    require(options_.white.empty() || options_.gain.empty(),
            "calibration.white and calibration.gain are both set; give one");
    crop_kept_frames();
    read_frames();
    make_gain();
    read_smile();
    set_bad_bands();
    set_list("scale", sensor_.gains, 1);
    set_list("offset", sensor_.offsets, 0);
    // A dark level is a stored value too, so subtracting it takes the header's offset away.
    if (stage_.arrays.contains("dark")) stage_.arrays.erase("offset");
    if (options_.saturation) stage_.settings["saturation"] = *options_.saturation;
    set_binning();
    conditioning_of(stage_, sensor_.format.samples, bands_);
  }

 private:
  static constexpr float kMissing = -kernels::kLargestValue;  // A model cannot hold NaN.

  void crop_kept_frames() {
    const std::size_t samples = sensor_.format.samples;
    for (const char* key : {"dark", "white", "given_gain", "bad_elements", "positions"}) {
      const MatrixView<const float> frame = stage_.optional_array(key);
      if (options_.crop_sample && frame.cols > samples &&
          frame.cols >= *options_.crop_sample + samples) {
        stage_.arrays[key] = frame_columns(frame, *options_.crop_sample, samples);
      }
    }
  }

  void read_frame_into(const char* key, const std::filesystem::path& path) {
    if (path.empty()) return;
    Matrix<float> frame = read_frame(path, sensor_.format, options_.crop_sample);
    std::ranges::replace_if(frame.flat(), [](float value) { return !is_usable(value); }, kMissing);
    stage_.arrays[key] = std::move(frame);
  }

  void read_frames() {
    read_frame_into("dark", options_.dark);
    if (options_.dark_level)
      stage_.arrays["dark"] = Matrix<float>(bands_, 1, static_cast<float>(*options_.dark_level));
    if (!options_.white.empty()) stage_.arrays.erase("given_gain");
    if (!options_.gain.empty()) stage_.arrays.erase("white");
    read_frame_into("white", options_.white);
    read_frame_into("given_gain", options_.gain);
    read_frame_into("bad_elements", options_.bad_elements);
  }

  MatrixView<const float> frame(const char* key) const {
    const MatrixView<const float> kept = stage_.optional_array(key);
    require(kept.rows == 0 ||
                (kept.rows == bands_ && (kept.cols == 1 || kept.cols == sensor_.format.samples)),
            "the model was calibrated for ", kept.cols, " samples, but these lines have ",
            sensor_.format.samples, "; give this sensor's own frames under calibration");
    return kept;
  }

  void make_gain() {
    const auto dark = frame("dark");
    const auto white = frame("white");
    const auto given = frame("given_gain");
    const auto bad = frame("bad_elements");
    stage_.arrays.erase("gain");
    if (white.rows + given.rows + bad.rows == 0 && std::ranges::count(dark.flat(), kMissing) == 0)
      return;
    Matrix<float> gain(bands_, sensor_.format.samples);
    for (std::size_t band = 0; band < bands_; ++band) {
      for (std::size_t sample = 0; sample < gain.cols(); ++sample) {
        const auto at = [&](MatrixView<const float> values, float absent) {
          return kernels::frame_value(values, band, sample, absent);
        };
        const float span = at(white, 0) - at(dark, 0);
        const float value =
            white.rows > 0 && span > 0 ? 1 / span : at(given, white.rows > 0 ? 0 : 1);
        const bool good =
            value > 0 && is_usable(value) && at(bad, 0) == 0 && at(dark, 0) != kMissing;
        gain(band, sample) = good ? value : 0;
      }
    }
    require(std::ranges::max(gain.flat()) > 0,
            "the calibration leaves no good element; is the white frame brighter than the dark?");
    stage_.arrays["gain"] = std::move(gain);
  }

  void read_smile() {
    if (options_.wavelengths.empty()) return;
    const Matrix<float> wavelengths =
        read_frame(options_.wavelengths, sensor_.format, options_.crop_sample);
    try {
      stage_.arrays["positions"] = smile_positions(wavelengths, sensor_.wavelengths_nm);
    } catch (const std::invalid_argument& error) {
      hal::refuse_file(options_.wavelengths, error.what());
    }
  }

  /// Bands only ever go bad: one that training did without is of no use in flight.
  void set_bad_bands() {
    const auto kept = stage_.optional_array<std::int32_t>("bad_bands").flat();
    std::vector<std::int32_t> bad(kept.begin(), kept.end());
    bad.resize(bands_);
    for (std::size_t band = 0; band < sensor_.bad_bands.size(); ++band)
      bad.at(band) |= sensor_.bad_bands[band] ? 1 : 0;
    for (const std::size_t band : options_.bad_bands) {
      require(band >= 1 && band <= bands_, "calibration.bad_bands has ", band,
              "; the limits are 1 and ", bands_);
      bad[band - 1] = 1;
    }
    const auto good = std::ranges::count(bad, 0);
    require(good > 0, "every band is marked as bad");
    if (good < std::ssize(bad)) stage_.arrays["bad_bands"] = column(bad);
  }

  /// A header's gains convert stored values. With a white frame, they cancel.
  void set_list(const char* key, const std::vector<double>& values, double neutral) {
    stage_.arrays.erase(key);
    if (std::ranges::count(values, neutral) == std::ssize(values) ||
        stage_.arrays.contains("white"))
      return;
    stage_.arrays[key] = column(std::vector<float>(values.begin(), values.end()));
  }

  void set_binning() {
    if (!options_.binning) return;
    const auto binning = static_cast<double>(*options_.binning);
    const double trained = stage_.setting("binning", 1);
    require(!stage_.arrays.contains("weights") || binning == trained, "calibration.binning is ",
            *options_.binning, ", but the model was trained with ",
            static_cast<std::size_t>(trained));
    if (binning != trained) stage_.settings["binning"] = binning;
  }

  FittedStage& stage_;
  const CalibrationOptions& options_;
  const hal::SensorInfo& sensor_;
  std::size_t bands_;
};

}  // namespace

void calibrate(FittedStage& prepare, const CalibrationOptions& options,
               const hal::SensorInfo& sensor) {
  Calibrator(prepare, options, sensor).run();
}

Model calibrated(Model model, const CalibrationOptions& options, const hal::SensorInfo& sensor) {
  require_same_bands(model.bands, sensor);
  for (Tier& tier : model.tiers) {
    for (FittedStage& stage : tier.stages) {
      if (stage.name == kPrepareStage) calibrate(stage, options, sensor);
    }
  }
  return model;
}

}  // namespace swathe::pipeline
