#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>

#include "hal/line/line_format.hpp"
#include "kernels/core/matrix.hpp"

/// Calibration frames: a row for each band, and a column for each sample.
namespace swathe::pipeline {

/// Reads a frame for a sensor, as CalibrationOptions describes it. An element without data is NaN.
/// If the sensor is cropped, the file may be wider.
kernels::Matrix<float> read_frame(const std::filesystem::path& path, const hal::LineFormat& sensor,
                                  std::optional<std::size_t> crop_sample = {});

/// The same from only the lines that were taken with the shutter shut, or in the light.
kernels::Matrix<float> read_dark_frame(const std::filesystem::path& path,
                                       const hal::LineFormat& sensor,
                                       std::optional<std::size_t> crop_sample);
kernels::Matrix<float> read_white_frame(const std::filesystem::path& path,
                                        const hal::LineFormat& sensor,
                                        std::optional<std::size_t> crop_sample,
                                        std::span<const float> dark);

kernels::Matrix<float> frame_columns(kernels::MatrixView<const float> frame, std::size_t first,
                                     std::size_t count);

/// Where each column sees each band's nominal wavelength, counted in bands. Without nominal
/// wavelengths, the mean over the columns serves.
kernels::Matrix<float> smile_positions(const kernels::Matrix<float>& wavelengths,
                                       std::span<const double> nominal_nm);

}  // namespace swathe::pipeline
