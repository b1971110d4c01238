#pragma once

#include <cstddef>
#include <filesystem>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "ground/analysis/pixels.hpp"
#include "ground/cli/compute.hpp"
#include "ground/cli/files.hpp"
#include "ground/cli/options.hpp"
#include "ground/cli/report.hpp"
#include "ground/labels/label_input.hpp"
#include "kernels/spectral/statistics.hpp"

namespace swathe::ground {

/// Marks a pixel without data in results that are floats. No result can come near it.
inline constexpr float kNoValue = std::numeric_limits<float>::lowest();

/// What the commands that analyse a cube share: CUBE, -o, --backend, --threads, --crop and --json,
/// and the first keys of the report.
class Analysis : public Command {
 public:
  void declare(Options& options) final;
  void run() override;

 protected:
  virtual void declare_own(Options& options) = 0;
  /// Names its further inputs, then claims its outputs, then works. Returns its part of the report.
  virtual Report analyse() = 0;

  virtual bool offers_hybrid() const { return false; }
  virtual hal::CubeFile inspect(const std::filesystem::path& path) {
    return files_.input_cube(path);
  }

  kernels::Executor& exec() { return *exec_; }
  Files& files() { return files_; }
  hal::CubeReader& cube() { return *cube_; }
  const hal::CubeHeader& header() const { return cube_->header(); }
  const std::optional<hal::Crop>& crop() const { return crop_; }
  const std::filesystem::path& cube_path() const { return cube_path_; }
  std::size_t threads() const { return threads_; }
  bool hybrid() const { return backend_ == BackendChoice::hybrid; }

  /// As -o gave it, and the header's path once it is claimed.
  const std::filesystem::path& output() const { return output_; }
  const std::filesystem::path& picture() const { return picture_; }
  void claim_output();
  void claim_output_and_picture();

  /// A label map of the cube's pixels.
  LabelReader labels_over_cube(const std::filesystem::path& path);
  LabelInput& label_input() { return label_input_; }

  /// The whole cube, unless it and `job_bytes` more would not fit in memory.
  Pixels read_all(double job_bytes, std::string_view advice);
  void stream(const std::string& task, const std::function<void(Pixels&)>& visit);
  /// For a cube that was read elsewhere. Refuses one in which no pixel has data.
  void count_with_data(std::size_t pixels) {
    require_data(cube(), pixels);
    pixels_with_data_ = pixels;
  }
  kernels::BandStatistics gather_statistics(kernels::Noise noise);

  /// Runs a kernel: counts its time, and gives its refusal the cube's name.
  auto compute(const auto& kernel) {
    try {
      return stopwatch_.time(kernel);
    } catch (const std::invalid_argument& error) {
      hal::refuse_file(cube_path_, error.what());
    }
  }

  /// For a result with the cube's shape and place.
  hal::CubeHeader values_header(std::size_t bands, std::string description) const;
  hal::CubeHeader labels_header(Legend legend, std::string description) const;

 private:
  enum class BackendChoice { automatic, cpu, cuda, hybrid };

  std::filesystem::path cube_path_;
  std::filesystem::path output_;
  std::filesystem::path picture_;
  BackendChoice backend_ = BackendChoice::automatic;
  std::size_t threads_ = 0;
  std::optional<hal::Crop> crop_;
  bool json_ = false;

  Files files_;
  LabelInput label_input_;
  std::optional<hal::CubeReader> cube_;
  std::optional<kernels::Executor> exec_;
  Stopwatch stopwatch_;
  std::size_t pixels_with_data_ = 0;
};

}  // namespace swathe::ground
