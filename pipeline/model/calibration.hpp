#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "hal/sensor/line_sensor.hpp"
#include "pipeline/model/model.hpp"

namespace swathe::pipeline {

/// How a camera's raw values become spectra. A model keeps what it was trained with, and a flight
/// replaces only the parts that it sets.
///
/// A frame is an ENVI or .npy file with a value for each detector element: lines of the sensor's
/// shape, which are averaged, or a one-band image with a line for each band.
struct CalibrationOptions {
  std::filesystem::path dark = {};
  std::optional<double> dark_level = {};    ///< One level for all elements, instead of a frame.
  std::filesystem::path white = {};         ///< Gives reflectance: the gain is 1 / (white - dark).
  std::filesystem::path gain = {};          ///< Instead of white. Not above 0 marks a bad element.
  std::filesystem::path bad_elements = {};  ///< Not 0 marks a bad element.
  std::filesystem::path wavelengths = {};   ///< Each element's own, in nm or um, to undo smile.
  std::vector<std::size_t> bad_bands = {};  ///< From 1.
  std::optional<std::size_t> binning = {};  ///< Bands averaged into one.
  std::optional<double> saturation = {};    ///< The lowest raw value that counts as saturated.
  /// Where a cropped sensor's first sample lies in the frames.
  std::optional<std::size_t> crop_sample = {};
  /// Whether a white frame is scaled to the sensor's exposure, as it is by default.
  std::optional<bool> scale_exposure = {};
};

/// Puts the calibration, and the sensor's own bad bands, gains and offsets, into a prepare stage.
/// Throws std::invalid_argument, naming the file, for a frame that does not suit the sensor.
void calibrate(FittedStage& prepare, const CalibrationOptions& options,
               const hal::SensorInfo& sensor);

/// The model that flies on this sensor. If the calibration changes anything, it has its own id.
Model calibrated(Model model, const CalibrationOptions& options, const hal::SensorInfo& sensor);

/// Where the frames of a calibrated stage or model were not taken as the sensor's lines are.
std::vector<std::string> calibration_warnings(const FittedStage& prepare,
                                              const CalibrationOptions& options,
                                              const hal::SensorInfo& sensor);
std::vector<std::string> calibration_warnings(const Model& model, const CalibrationOptions& options,
                                              const hal::SensorInfo& sensor);

}  // namespace swathe::pipeline
