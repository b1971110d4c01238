#include "pipeline/training/fit_prepare.hpp"

#include <algorithm>
#include <string>

#include "kernels/spectral/prepare.hpp"
#include "kernels/spectral/whitening.hpp"
#include "pipeline/model/conditioning.hpp"
#include "pipeline/training/scene_reader.hpp"

namespace swathe::pipeline {
namespace {

using kernels::Executor;
using Scenes = std::span<const TrainingScene>;

kernels::Conditioning conditioning_of(const SceneReader& reader) {
  return conditioning_of(reader.prepare(), reader.format().line.samples,
                         reader.format().line.bands);
}

/// A band that is bad in any scene is bad in all, and a bin of bad bands alone is left out.
void leave_out_bad_bands(const Executor& exec, FittedStage& stage, Scenes scenes) {
  for (const TrainingScene& scene : scenes) {
    FittedStage own = stage;
    const hal::SensorInfo sensor = scene.open()->info();
    calibrate(own, scene.calibration, sensor);
    for (const std::string& warning : calibration_warnings(own, scene.calibration, sensor))
      exec.warn(warning);
    if (own.arrays.contains("bad_bands")) stage.arrays["bad_bands"] = own.arrays["bad_bands"];
  }
  const auto bad = stage.optional_array<std::int32_t>("bad_bands").flat();
  const std::size_t binning = scenes.front().calibration.binning.value_or(1);
  std::vector<std::int32_t> unused(kernels::divide_up(bad.size(), binning), 1);
  for (std::size_t band = 0; band < bad.size(); ++band) unused[band / binning] &= bad[band];
  if (!unused.empty()) stage.arrays["unused_bins"] = column(unused);
}

void set_normalisation_and_repair(const Executor& exec, FittedStage& stage, Scenes scenes,
                                  std::size_t bands, const TrainOptions& options) {
  const Normalising normalisation = options.normalisation.value("normalisation");
  if (normalisation != Normalising::none)
    stage.settings["normalisation"] = static_cast<int>(normalisation);
  if (!options.repair_bands && normalisation != Normalising::slope) return;

  kernels::LevelAccumulator levels(bands);
  for (const TrainingScene& scene : scenes) {
    SceneReader reader(exec, scene, stage);
    const kernels::Conditioning conditioning = conditioning_of(reader);
    while (const auto raw = reader.next()) levels.add(*raw, conditioning);
  }
  if (options.repair_bands) stage.arrays["levels"] = column(levels.levels());
  const auto binning = static_cast<double>(scenes.front().calibration.binning.value_or(1));
  stage.settings["pivot"] = (levels.centroid() - (binning - 1) / 2) / binning;
}

kernels::BandStatistics gather_statistics(Executor& exec, const FittedStage& stage, Scenes scenes,
                                          std::size_t bands) {
  const std::size_t bins =
      kernels::divide_up(bands, scenes.front().calibration.binning.value_or(1));
  kernels::StatisticsAccumulator statistics(exec, bins);
  // The accumulator takes host memory, and both back ends prepare the same spectra.
  Executor host({.backend = kernels::Backend::cpu, .threads = exec.threads()});
  for (const TrainingScene& scene : scenes) {
    SceneReader reader(exec, scene, stage);
    kernels::Conditioning conditioning = conditioning_of(reader);
    kernels::Matrix<float> spectra(reader.format().pixels(), bins);
    kernels::Matrix<std::uint8_t> faults(reader.format().lines, bands);
    std::vector<std::uint8_t> masks(spectra.rows());
    while (const auto raw = reader.next()) {
      if (!conditioning.levels.empty()) {
        find_band_faults(host, *raw, conditioning, faults.view().slice(0, raw->lines));
        conditioning.band_faults = faults.view().slice(0, raw->lines);
      }
      const auto pixels = spectra.view().slice(0, raw->lines * raw->samples);
      const auto mask = std::span(masks).first(pixels.rows);
      prepare_spectra(host, *raw, conditioning, pixels, mask);
      statistics.add({pixels, raw->lines, raw->samples, mask});
    }
  }
  return statistics.result();
}

}  // namespace

FittedStage fit_prepare(Executor& exec, Scenes scenes, const TrainOptions& options) {
  const Whitening whitening = options.whitening.value("whitening");
  const hal::SensorInfo first = scenes.front().open()->info();
  FittedStage stage{std::string(kPrepareStage)};
  leave_out_bad_bands(exec, stage, scenes);
  set_normalisation_and_repair(exec, stage, scenes, first.format.bands, options);

  const kernels::BandStatistics statistics =
      gather_statistics(exec, stage, scenes, first.format.bands);
  const std::size_t components = std::min(options.components, statistics.mean.size());
  const kernels::Projection projection =
      whitening == Whitening::pca
          ? fit_pca(exec, statistics, components)
          : fit_mnf(exec, statistics, components, kernels::NoiselessBands::drop);
  calibrate(stage, scenes.front().calibration, first);
  stage.arrays["mean"] = column(projection.mean);
  stage.arrays["weights"] = projection.weights;
  return stage;
}

}  // namespace swathe::pipeline
