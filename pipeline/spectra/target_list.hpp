#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "hal/spectra/spectrum.hpp"
#include "kernels/detect/targets.hpp"
#include "pipeline/spectra/band_table.hpp"

namespace swathe::pipeline {

/// The spectra that are looked for, in the scene's bins. What breaks a limit throws
/// std::invalid_argument, and changes nothing.
class TargetList {
 public:
  static constexpr std::size_t kMostNameBytes = 128;

  /// Resamples it for this flight. It replaces a target of the same name.
  void add(const std::string& name, const hal::Spectrum& target, const hal::SensorInfo& sensor,
           const Model& model);
  void remove(const std::string& name);

  void require_suits(const BandTable& next) const { require_same_table(table_, next); }

  bool has(const std::string& name) const;
  std::size_t size() const { return names_.size(); }
  const std::vector<std::string>& names() const { return names_; }
  kernels::MatrixView<const float> spectra() const;
  /// It rises with every change.
  std::uint64_t revision() const { return revision_; }

 private:
  std::vector<std::string> names_;
  std::vector<float> values_;
  BandTable table_;
  std::uint64_t revision_ = 0;
};

/// The mission's keys for target detection.
struct TargetOptions {
  /// Each is a hal::SpectrumSource.
  std::vector<std::filesystem::path> sources = {};
  std::map<std::string, std::filesystem::path> named_sources = {};
  kernels::TargetMethod method = kernels::TargetMethod::ace;
  double false_alarms_per_megapixel = 1;
  std::size_t detections_per_minute = 120;

  /// Null in a mission. The product reads the sources into it, and shares it with its stages and
  /// the flight. Whoever changes it must then make the processor anew.
  std::shared_ptr<TargetList> flown = {};
};

}  // namespace swathe::pipeline
