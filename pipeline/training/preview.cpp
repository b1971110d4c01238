#include "pipeline/training/preview.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/algebra/dense.hpp"
#include "kernels/core/random.hpp"
#include "kernels/spectral/prepare.hpp"
#include "kernels/spectral/statistics.hpp"
#include "pipeline/model/conditioning.hpp"
#include "pipeline/model/preview_codebook.hpp"
#include "pipeline/training/codebook.hpp"

namespace swathe::pipeline {
namespace {

using kernels::Matrix;

constexpr std::size_t kComponents = 16;
constexpr std::size_t kSampleLines = 256;
constexpr std::size_t kSamplePixels = 16384;

/// Appends up to `pixels` spectra with data, from lines spread over the scene.
void sample_scene(kernels::Executor& host, const TrainingScene& scene, FittedStage prepare,
                  std::size_t pixels, std::vector<float>& values) {
  const auto sensor = scene.open();
  const hal::SensorInfo& info = sensor->info();
  calibrate(prepare, scene.calibration, info);
  const kernels::Conditioning conditioning =
      calibration_alone(conditioning_of(prepare, info.format.samples, info.format.bands));
  const std::uint64_t all_lines = info.lines.value_or(kSampleLines);
  const std::size_t lines = std::min<std::uint64_t>(all_lines, kSampleLines);
  std::vector<std::byte> bytes(info.format.line_bytes());
  Matrix<float> spectra(info.format.samples, conditioning.bins(info.format.bands));
  std::vector<std::uint8_t> mask(info.format.samples);
  std::vector<std::size_t> order(info.format.samples);
  std::iota(order.begin(), order.end(), 0);
  kernels::Random random(pixels);
  for (std::size_t i = 0; i < lines; ++i) {
    sensor->seek(i * all_lines / lines);
    hal::LineInfo line;
    if (sensor->read(bytes, line, std::chrono::seconds(1)) != hal::ReadStatus::line || !line.valid)
      continue;
    const float gain = 1 / line.relative_exposure;
    prepare_spectra(host,
                    raw_lines({info.format, 1, info.no_data}, 1, bytes.data(), nullptr, &gain),
                    conditioning, spectra.view(), mask);
    random.shuffle(std::span(order));
    std::size_t wanted = kernels::divide_up(pixels, lines);
    for (auto sample = order.begin(); sample != order.end() && wanted > 0; ++sample) {
      if (mask[*sample] == 0) continue;
      values.insert(values.end(), spectra.row(*sample), spectra.row(*sample + 1));
      --wanted;
    }
  }
}

}  // namespace

Matrix<float> sample_spectra(const kernels::Executor& exec, std::span<const TrainingScene> scenes,
                             const FittedStage& prepare) {
  kernels::Executor host({.backend = kernels::Backend::cpu, .threads = exec.threads()});
  const std::size_t bins = prepare.array("mean").rows;
  std::vector<float> values;
  for (const TrainingScene& scene : scenes)
    sample_scene(host, scene, prepare, kernels::divide_up(kSamplePixels, scenes.size()), values);
  // The few lines with data may all have been passed over.
  if (values.empty()) values.resize(bins);
  return Matrix<float>({values.data(), values.size() / bins, bins});
}

FittedStage fit_preview(kernels::Executor& exec, kernels::MatrixView<const float> spectra) {
  const kernels::BandStatistics statistics =
      band_statistics(exec, {spectra, 1, spectra.rows, {}}, kernels::Noise::skip);
  kernels::EigenPairs axes = kernels::symmetric_eigen(statistics.covariance);
  kernels::fix_signs(axes.vectors.view());
  const kernels::Projection projection{
      {statistics.mean.begin(), statistics.mean.end()},
      kernels::leading_columns<float>(axes.vectors, std::min(kComponents, spectra.cols))};
  const Matrix<float> codes = fit_codebook(exec, project(exec, projection, spectra), kPreviewCodes);
  std::vector<Label> labels(codes.rows());
  std::iota(labels.begin(), labels.end(), Label{1});
  return {{},
          {},
          {{"mean", column(projection.mean)},
           {"weights", projection.weights},
           {"codes", codes},
           {"labels", column(labels)}}};
}

}  // namespace swathe::pipeline
