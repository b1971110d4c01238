#include "pipeline/model/calibration.hpp"

#include <algorithm>
#include <stdexcept>

#include "hal/formats/capture_fields.hpp"
#include "hal/storage/file.hpp"
#include "pipeline/model/conditioning.hpp"
#include "pipeline/model/frames.hpp"
#include "pipeline/model/references.hpp"

namespace swathe::pipeline {
namespace {

using kernels::is_usable;
using kernels::Matrix;
using kernels::MatrixView;
using kernels::require;

/// A stage keeps the camera's settings for each frame, under names such as "white.tint".
std::optional<double> frame_setting(const FittedStage& prepare, const std::string& frame,
                                    const std::string& setting) {
  const std::string key = frame + "." + setting;
  return prepare.settings.contains(key) ? std::optional(prepare.setting(key)) : std::nullopt;
}

/// The factor that was last applied to the white frame, where that is not 1.
constexpr const char* kWhiteFactor = "white.factor";

/// What makes up for a white frame of another exposure than the sensor's. A sensor that states none
/// is taken to be exposed as the scene that the model was trained on.
float exposure_factor(const FittedStage& prepare, const hal::SensorInfo& sensor) {
  constexpr double kMostFactor = 200;  // Beyond it, the two are surely in different units.
  const auto white_ms = frame_setting(prepare, "white", hal::kExposureSetting);
  const auto scene_ms = sensor.camera_settings.find(hal::kExposureSetting);
  if (!white_ms || prepare.setting("scale_exposure", 1) == 0) return 1;
  if (scene_ms == sensor.camera_settings.end())
    return static_cast<float>(prepare.setting(kWhiteFactor, 1));
  if (!hal::setting_difference(hal::kExposureSetting, *white_ms, scene_ms->second)) return 1;
  const double factor = *white_ms / scene_ms->second;
  return factor <= kMostFactor && factor >= 1 / kMostFactor ? static_cast<float>(factor) : 1;
}

/// Refuses frames of other bands, and warns of those that are a little off.
std::vector<std::string> check_frame_wavelengths(const CalibrationOptions& options,
                                                 const hal::SensorInfo& sensor) {
  std::vector<std::string> warnings;
  for (const auto& path : {options.dark, options.white, options.gain, options.bad_elements}) {
    if (path.empty()) continue;
    const auto warning = compare_wavelengths(path, hal::inspect_cube(path).header.wavelengths_nm,
                                             "the scene", sensor.wavelengths_nm);
    if (warning && warnings.empty()) warnings.push_back(*warning);
  }
  return warnings;
}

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
    check_frame_wavelengths(options_, sensor_);
    read_frames();
    if (options_.scale_exposure)
      stage_.settings["scale_exposure"] = *options_.scale_exposure ? 1 : 0;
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

  static Matrix<float> storable(Matrix<float> values) {
    std::ranges::replace_if(values.flat(), [](float value) { return !is_usable(value); }, kMissing);
    return values;
  }

  void forget(const std::string& key) {
    stage_.arrays.erase(key);
    std::erase_if(stage_.settings,
                  [&](const auto& setting) { return setting.first.starts_with(key + "."); });
  }

  void keep(const std::string& key, Matrix<float> values) {
    forget(key);
    stage_.arrays[key] = storable(std::move(values));
  }

  void keep_reference(const std::string& key, const std::filesystem::path& path,
                      Matrix<float> values) {
    values = storable(std::move(values));
    // The very frame that a model was trained with goes on being used as it was in training.
    if (std::ranges::equal(values.flat(), stage_.optional_array(key).flat())) return;
    keep(key, std::move(values));
    for (const auto& [name, value] : hal::camera_settings(hal::inspect_cube(path).header))
      stage_.settings[kernels::join_text(key, ".", name)] = value;
  }

  void read_frames() {
    const hal::LineFormat& format = sensor_.format;
    const std::optional<std::size_t> crop = options_.crop_sample;
    if (!options_.dark.empty())
      keep_reference("dark", options_.dark, read_dark_frame(options_.dark, format, crop));
    if (options_.dark_level)
      keep("dark", Matrix<float>(bands_, 1, static_cast<float>(*options_.dark_level)));
    if (!options_.white.empty()) {
      forget("given_gain");
      const auto dark = stage_.optional_array("dark").flat();
      keep_reference("white", options_.white, read_white_frame(options_.white, format, crop, dark));
    }
    if (!options_.gain.empty()) {
      forget("white");
      keep("given_gain", read_frame(options_.gain, format, crop));
    }
    if (!options_.bad_elements.empty())
      keep("bad_elements", read_frame(options_.bad_elements, format, crop));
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
    const float factor = exposure_factor(stage_, sensor_);
    stage_.settings.erase(kWhiteFactor);
    if (factor != 1) stage_.settings[kWhiteFactor] = factor;
    Matrix<float> gain(bands_, sensor_.format.samples);
    for (std::size_t band = 0; band < bands_; ++band) {
      for (std::size_t sample = 0; sample < gain.cols(); ++sample) {
        const auto at = [&](MatrixView<const float> values, float absent) {
          return kernels::frame_value(values, band, sample, absent);
        };
        const float span = at(white, 0) - at(dark, 0);
        const float value =
            white.rows > 0 && span > 0 ? factor / span : at(given, white.rows > 0 ? 0 : 1);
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

std::vector<std::string> calibration_warnings(const FittedStage& prepare,
                                              const CalibrationOptions& options,
                                              const hal::SensorInfo& sensor) {
  std::vector<std::string> warnings = check_frame_wavelengths(options, sensor);
  for (const auto& [frame, path] : {std::pair("dark", options.dark), {"white", options.white}}) {
    std::map<std::string, double> stated;
    if (!path.empty()) stated = hal::camera_settings(hal::inspect_cube(path).header);
    for (const auto& [name, value] : sensor.camera_settings) {
      const double kept = frame_setting(prepare, frame, name)
                              .value_or(stated.contains(name) ? stated.at(name) : value);
      const auto difference = hal::setting_difference(name, kept, value);
      if (!difference) continue;
      const bool is_scaled = frame == std::string_view("white") && name == hal::kExposureSetting &&
                             exposure_factor(prepare, sensor) != 1;
      warnings.push_back(kernels::join_text(
          "the ", frame, " frame and the scene differ in ", *difference,
          is_scaled ? "; the frame is scaled to match, unless calibration.scale_exposure is false"
                    : "; the frame is used as it is, so capture it with the scene's settings"));
    }
  }
  return warnings;
}

std::vector<std::string> calibration_warnings(const Model& model, const CalibrationOptions& options,
                                              const hal::SensorInfo& sensor) {
  for (const Tier& tier : model.tiers) {
    for (const FittedStage& stage : tier.stages) {
      if (stage.name == kPrepareStage) return calibration_warnings(stage, options, sensor);
    }
  }
  return {};
}

}  // namespace swathe::pipeline
