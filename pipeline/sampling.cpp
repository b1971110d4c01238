#include "pipeline/sampling.hpp"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <vector>

#include "kernels/core/random.hpp"
#include "pipeline/tile_data.hpp"

namespace swathe::pipeline {
namespace {

using kernels::Matrix;
using kernels::require;

/// Enough pixels to place each anchor amid a cluster.
constexpr std::size_t kPixelsPerAnchor = 16;
constexpr std::size_t kValuesPerRead = std::size_t{1} << 21U;

/// An even sample of a stream of spectra whose length is not known.
class Reservoir {
 public:
  Reservoir(std::size_t capacity, std::size_t bands) : capacity_(capacity), bands_(bands) {
    values_.reserve(capacity * bands);
  }

  void offer(const float* spectrum, kernels::Random& random) {
    if (seen_++ < capacity_) {
      values_.insert(values_.end(), spectrum, spectrum + bands_);
    } else if (const std::size_t place = random.below(seen_); place < capacity_) {
      std::copy_n(spectrum, bands_, &values_[place * bands_]);
    }
  }

  kernels::MatrixView<const float> view() const {
    return {values_.data(), values_.size() / bands_, bands_};
  }

 private:
  std::size_t capacity_;
  std::size_t bands_;
  std::size_t seen_ = 0;
  std::vector<float> values_;
};

/// How many pixels of each class to keep: all of the small ones, and equal shares of the rest.
std::vector<std::size_t> class_quotas(std::span<const TrainingScene> scenes, std::size_t classes,
                                      std::size_t total) {
  std::vector<std::size_t> quotas(classes);
  for (const TrainingScene& scene : scenes) {
    for (const Label label : scene.labels) {
      if (label == kNoData || label == kUnknown) continue;
      require(label <= classes, "a pixel has the label ", label, ", but the legend ends at ",
              classes);
      ++quotas[label - 1];
    }
  }
  std::vector<std::size_t> by_size(classes);
  std::iota(by_size.begin(), by_size.end(), 0);
  std::ranges::stable_sort(by_size, {}, [&](std::size_t c) { return quotas[c]; });
  for (std::size_t rank = 0; rank < classes; ++rank) {
    std::size_t& quota = quotas[by_size[rank]];
    quota = std::min(quota, std::max<std::size_t>(total / (classes - rank), 1));
    total -= std::min(quota, total);
  }
  return quotas;
}

/// Reads lines until `valid` is full or the sensor ends, and returns how many.
std::size_t read_lines(hal::LineSensor& sensor, std::span<std::byte> bytes,
                       std::span<std::uint8_t> valid) {
  const std::size_t line_bytes = sensor.info().format.line_bytes();
  std::size_t count = 0;
  while (count < valid.size()) {
    hal::LineInfo line;
    const auto status =
        sensor.read(bytes.subspan(count * line_bytes, line_bytes), line, std::chrono::seconds(1));
    if (status == hal::ReadStatus::end) break;
    if (status == hal::ReadStatus::line) valid[count++] = line.valid ? 1 : 0;
  }
  return count;
}

class Sampler {
 public:
  Sampler(kernels::Executor& exec, std::size_t bands, const std::vector<std::size_t>& quotas,
          const TrainOptions& options)
      : exec_(exec),
        statistics_(exec, bands),
        random_(options.seed),
        scene_(kPixelsPerAnchor * options.anchors, bands) {
    by_class_.reserve(quotas.size());
    for (const std::size_t quota : quotas) by_class_.emplace_back(quota, bands);
  }

  void read(const TrainingScene& scene) {
    const hal::SensorInfo& info = scene.sensor->info();
    const std::size_t samples = info.format.samples;
    const TileFormat format{
        info.format, kernels::divide_up(kValuesPerRead, samples * info.format.bands), info.no_data};
    std::vector<std::byte> bytes(format.bytes());
    std::vector<std::uint8_t> valid(format.lines);
    std::vector<std::uint8_t> masks(format.pixels());
    Matrix<float> spectra(format.pixels(), info.format.bands);
    std::size_t done = 0;
    while (const std::size_t lines = read_lines(*scene.sensor, bytes, valid)) {
      const auto pixels = spectra.view().slice(0, lines * samples);
      const auto mask = std::span(masks).first(pixels.rows);
      unpack(raw_lines(format, lines, bytes.data(), valid.data()), pixels, mask);
      statistics_.add({pixels, lines, samples, mask});
      for (std::size_t p = 0; p < pixels.rows; ++p, ++done) {
        if (mask[p] != 0)
          offer(pixels.row(p), done < scene.labels.size() ? scene.labels[done] : kNoData);
      }
      if (info.lines)
        exec_.report_progress(
            "reading", static_cast<double>(done) / static_cast<double>(*info.lines * samples));
    }
    require(scene.labels.empty() || scene.labels.size() == done, "a cube has ", done,
            " pixels, but its label map has ", scene.labels.size());
  }

  TrainingSet result() const {
    TrainingSet set{statistics_.result(), Matrix<float>(scene_.view()), {}, {}, by_class_.size()};
    std::vector<float> values;
    for (std::size_t c = 0; c < by_class_.size(); ++c) {
      const auto kept = by_class_[c].view();
      values.insert(values.end(), kept.data, kept.data + kept.size());
      set.labels.insert(set.labels.end(), kept.rows, static_cast<Label>(c + 1));
    }
    set.labelled = Matrix<float>({values.data(), set.labels.size(), set.scene.cols()});
    return set;
  }

 private:
  void offer(const float* spectrum, Label label) {
    scene_.offer(spectrum, random_);
    if (label != kNoData && label != kUnknown) by_class_[label - 1].offer(spectrum, random_);
  }

  kernels::Executor& exec_;
  kernels::StatisticsAccumulator statistics_;
  kernels::Random random_;
  Reservoir scene_;
  std::vector<Reservoir> by_class_;
};

}  // namespace

TrainingSet sample_scenes(kernels::Executor& exec, std::span<const TrainingScene> scenes,
                          std::size_t classes, const TrainOptions& options) {
  const std::size_t bands = scenes.front().sensor->info().format.bands;
  const std::vector<std::size_t> quotas = class_quotas(scenes, classes, options.samples);
  const std::size_t kept =
      std::accumulate(quotas.begin(), quotas.end(), kPixelsPerAnchor * options.anchors);
  exec.require_memory(3.0 * sizeof(float) * static_cast<double>(kept) * static_cast<double>(bands),
                      "training", "use fewer anchors or samples");
  Sampler sampler(exec, bands, quotas, options);
  for (const TrainingScene& scene : scenes) sampler.read(scene);
  return sampler.result();
}

}  // namespace swathe::pipeline
