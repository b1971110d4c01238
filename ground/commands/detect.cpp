#include <algorithm>
#include <functional>

#include "ground/analysis/analysis.hpp"
#include "ground/analysis/true_values.hpp"
#include "ground/cli/console.hpp"
#include "ground/commands/commands.hpp"
#include "ground/maps/picture.hpp"
#include "hal/formats/envi_writer.hpp"
#include "hal/spectra/spectrum_source.hpp"
#include "kernels/core/random.hpp"
#include "kernels/detect/neighbor_anomaly.hpp"
#include "kernels/detect/targets.hpp"
#include "kernels/spectral/anomaly.hpp"
#include "pipeline/spectra/resample.hpp"

namespace swathe::ground {
namespace {

using kernels::Matrix;
using kernels::TargetMethod;

enum class Detector { unstated, rx, knn, ace, matched_filter, angle };
const Choices<Detector> kDetectors{{"rx", Detector::rx},
                                   {"knn", Detector::knn},
                                   {"ace", Detector::ace},
                                   {"matched-filter", Detector::matched_filter},
                                   {"angle", Detector::angle}};

/// As an ENVI list, which has no way to quote.
std::string band_names_of(const std::vector<hal::Spectrum>& targets) {
  std::string names;
  for (const hal::Spectrum& target : targets) {
    std::string name = target.name;
    std::ranges::replace_if(name, [](char c) { return c == ',' || c == '{' || c == '}'; }, ' ');
    names.append(names.empty() ? "{" : ", ").append(name);
  }
  return names + "}";
}

class DetectCommand final : public Analysis {
  /// Gives a column of scores for each band of the output.
  using Score = std::function<Matrix<float>(Pixels&)>;

  struct Peak {
    float score = kNoValue;
    std::size_t pixel = 0;
  };

  void declare_own(Options& options) override {
    options.choice("--method", method_, kDetectors, "By default rx, or ace with a target");
    options
        .custom("--target", "FILE[:NAME]",
                "A spectral library and one of its names, or a cube and LINE,SAMPLE", "a file",
                [this](const std::string& text) {
                  sources_.push_back(text);
                  return !text.empty();
                })
        .repeated();
  }

  Report analyse() override {
    if (method_ == Detector::unstated) method_ = sources_.empty() ? Detector::rx : Detector::ace;
    const bool finds_anomalies = method_ == Detector::rx || method_ == Detector::knn;
    kernels::require(
        finds_anomalies == sources_.empty(), "--method ", word_for(method_, kDetectors),
        finds_anomalies ? " finds whatever is rare, and takes no" : " needs a", " --target");
    const std::vector<hal::Spectrum> targets = read_targets();
    claim_output_and_picture();
    Report report;
    report.add("method", word_for(method_, kDetectors));
    if (!finds_anomalies) return report.add_all(find_targets(targets));
    const bool is_rx = method_ == Detector::rx;
    const std::vector<Peak> peaks = write_scores(
        values_header(1, is_rx ? "RX anomaly score" : "Nearest-neighbour anomaly score"),
        is_rx ? rx_score() : neighbor_score());
    return report.add("highest", describe(peaks[0]));
  }

  std::vector<hal::Spectrum> read_targets() {
    std::vector<hal::Spectrum> targets;
    for (const std::string& text : sources_) {
      const hal::SpectrumSource source(text);
      files().input(source.file);
      for (hal::Spectrum& spectrum :
           source.read(kernels::kMostTargets, std::bind_front(&Files::input_spectra, &files())))
        targets.push_back(std::move(spectrum));
      kernels::require(targets.size() <= kernels::kMostTargets, "there are over ",
                       kernels::kMostTargets, " targets, which is the limit");
    }
    return targets;
  }

  Score rx_score() {
    const kernels::BandStatistics statistics = gather_statistics(kernels::Noise::skip);
    return [this, background = compute([&] { return kernels::fit_rx(exec(), statistics); })](
               const Pixels& pixels) {
      return pipeline::column(kernels::rx_scores(exec(), background, pixels.values));
    };
  }

  Score neighbor_score() {
    const Matrix<float> sample = draw_sample();
    return [this, background = compute([&] { return fit_neighbor_background(exec(), sample); })](
               Pixels& pixels) {
      convert_to_true_values(cube(), pixels);
      return pipeline::column(neighbor_anomaly_scores(exec(), background, pixels.values));
    };
  }

  /// Reservoir sampling, which also shuffles.
  Matrix<float> draw_sample() {
    constexpr std::size_t kMostPixels = 32768;
    Matrix<float> sample(std::min(kMostPixels, header().pixels()), header().format.bands);
    kernels::Random random(1);
    std::size_t seen = 0;
    stream("sampling", [&](Pixels& pixels) {
      convert_to_true_values(cube(), pixels);
      const kernels::MatrixView<const float> usable = pixels.pack();
      for (std::size_t i = 0; i < usable.rows; ++i, ++seen) {
        const std::size_t place = random.below(seen + 1);
        if (place >= sample.rows()) continue;
        if (seen < sample.rows() && place != seen)
          std::copy_n(sample.row(place), sample.cols(), sample.row(seen));
        std::copy_n(usable.row(i), sample.cols(), sample.row(place));
      }
    });
    return Matrix<float>(sample.view().slice(0, std::min(seen, sample.rows())));
  }

  Report find_targets(const std::vector<hal::Spectrum>& targets) {
    auto sums = compute([&] {
      return kernels::StatisticsAccumulator(exec(), header().format.bands, kernels::Noise::skip);
    });
    stream("gathering statistics", [&](Pixels& pixels) {
      convert_to_true_values(cube(), pixels);
      compute([&] { sums.add(pixels.image()); });
    });
    const kernels::BandStatistics background = compute([&] { return sums.result(); });
    const Matrix<float> spectra = resampled(targets, typical_spectrum(draw_sample()));
    const TargetMethod method = method_ == Detector::ace     ? TargetMethod::ace
                                : method_ == Detector::angle ? TargetMethod::angle
                                                             : TargetMethod::matched_filter;
    const auto scorer =
        compute([&] { return kernels::TargetScorer(exec(), method, background, spectra); });

    hal::CubeHeader scores =
        values_header(targets.size(), "Target scores by " + word_for(method_, kDetectors));
    scores.other_fields["band names"] = band_names_of(targets);
    const std::vector<Peak> peaks = write_scores(scores, [&](Pixels& pixels) {
      convert_to_true_values(cube(), pixels);
      return scorer.scores(pixels.values);
    });
    std::vector<Report> found;
    found.reserve(targets.size());
    for (std::size_t i = 0; i < targets.size(); ++i) {
      found.push_back(Report()
                          .add("name", targets[i].name)
                          .add("bands_used", std::count_if(spectra.row(i), spectra.row(i + 1),
                                                           kernels::is_usable))
                          .add_all(describe(peaks[i])));
    }
    const Peak best = std::ranges::min(
        peaks, [this](const Peak& a, const Peak& b) { return is_better(a.score, b.score); });
    return Report()
        .add(method_ == Detector::angle ? "lowest" : "highest", describe(best))
        .add("targets", found);
  }

  Matrix<float> resampled(const std::vector<hal::Spectrum>& targets,
                          const std::vector<double>& typical) {
    pipeline::BandTable table = band_table_of(cube());
    table.set_unit_by(typical);
    Matrix<float> spectra(targets.size(), table.bins());
    for (std::size_t i = 0; i < targets.size(); ++i) {
      std::ranges::copy(compute([&] { return resample_target(targets[i], table); }),
                        spectra.row(i));
      if (targets[i].wavelengths_nm.empty() != table.wavelengths_nm.empty()) {
        warn(targets[i].name +
             " is matched with the cube band by band, since only one of them has wavelengths");
      }
    }
    return spectra;
  }

  bool is_better(float score, float other) const {
    return other == kNoValue || (method_ == Detector::angle ? score < other : score > other);
  }

  /// Gives each band's best score.
  std::vector<Peak> write_scores(const hal::CubeHeader& scores_header, const Score& score) {
    hal::EnviWriter writer(output(), scores_header);
    std::vector<Peak> peaks(scores_header.format.bands);
    stream("scoring", [&](Pixels& pixels) {
      Matrix<float> scores = compute([&] { return score(pixels); });
      for (std::size_t i = 0; i < scores.rows(); ++i) {
        for (std::size_t band = 0; band < peaks.size(); ++band) {
          if (pixels.mask[i] == 0) {
            scores(i, band) = kNoValue;
          } else if (is_better(scores(i, band), peaks[band].score)) {
            peaks[band] = {scores(i, band), pixels.first_line * pixels.samples + i};
          }
        }
      }
      writer.write(std::as_bytes(scores.flat()));
    });
    writer.commit();
    // What is sought is rare, so the usual stretch would not set it off from the background.
    constexpr double kRare = 0.002;
    draw_bands(
        output(), picture(),
        method_ == Detector::angle ? Stretch{.dark_share = kRare} : Stretch{.bright_share = kRare});
    return peaks;
  }

  Report describe(const Peak& peak) const {
    const std::size_t samples = header().format.samples;
    return Report()
        .add("score", peak.score)
        .add("line", peak.pixel / samples)
        .add("sample", peak.pixel % samples);
  }

  Detector method_ = Detector::unstated;
  std::vector<std::string> sources_;
};

}  // namespace

std::unique_ptr<Command> detect_command() {
  return std::make_unique<DetectCommand>();
}

}  // namespace swathe::ground
