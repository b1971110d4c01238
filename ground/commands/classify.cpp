#include <numeric>

#include "ground/analysis/analysis.hpp"
#include "ground/analysis/libopf.hpp"
#include "ground/commands/commands.hpp"
#include "ground/maps/confusion.hpp"
#include "ground/maps/picture.hpp"
#include "hal/formats/envi_writer.hpp"
#include "kernels/classify/dann.hpp"
#include "kernels/classify/knn_vote.hpp"
#include "kernels/classify/opf.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

using kernels::join_text;
using kernels::kNoData;
using kernels::kUnknown;
using Spectra = kernels::MatrixView<const float>;

enum class ClassifyMethod { opf, dann, knn };
const Choices<ClassifyMethod> kClassifyMethods{
    {"opf", ClassifyMethod::opf}, {"dann", ClassifyMethod::dann}, {"knn", ClassifyMethod::knn}};

struct Examples {
  std::vector<float> values;
  std::vector<Label> labels;
  Legend legend;

  Spectra spectra() const { return {values.data(), labels.size(), values.size() / labels.size()}; }
};

/// The labelled pixels that have data.
Examples gather_examples(const kernels::Executor& exec, hal::CubeReader& cube, LabelReader map) {
  const std::vector<std::size_t> counts = map.count();
  const std::size_t most = std::accumulate(counts.begin() + 1, counts.end() - 1, std::size_t{0});
  const std::size_t bands = cube.header().format.bands;
  if (most == 0) hal::refuse_file(map.path(), "has no labelled pixel");
  exec.require_memory(static_cast<double>(most) * static_cast<double>(bands * sizeof(float)),
                      join_text(map.path().string(), ": holding ", most, " labelled pixels"),
                      "label fewer (see swathe split), or use swathe train, which samples them");

  Examples examples{{}, {}, completed(stated_legend(map.header()), highest_label(counts))};
  examples.values.reserve(most * bands);
  stream_pixels(cube, "reading the labelled pixels", [&](const Pixels& pixels) {
    for (std::size_t line = 0, pixel = 0; line < pixels.lines; ++line) {
      for (const Label label : map.read_line(pixels.first_line + line)) {
        const float* spectrum = pixels.values.row(pixel);
        if (pixels.mask[pixel++] == 0 || label == kNoData || label == kUnknown) continue;
        examples.values.insert(examples.values.end(), spectrum, spectrum + bands);
        examples.labels.push_back(label);
      }
    }
  });
  if (examples.labels.empty()) hal::refuse_file(map.path(), "labels only pixels that have no data");
  return examples;
}

class ClassifyCommand final : public Analysis {
  void declare_own(Options& options) override {
    options
        .path("--labels", labels_,
              "The training labels: a map, a table, polygons, points, or a LibOPF file of other "
              "samples")
        .required();
    options.choice("--method", method_, kClassifyMethods, "The classifier");
    options.count("-k,--voters", dann_.voters, 1, kernels::kMostVoters,
                  "dann and knn: the nearest samples that vote");
    options.count("--neighborhood", dann_.neighborhood, 1, kernels::kMostDannNeighborhood,
                  "dann: the samples that shape the metric");
    options.number("--epsilon", epsilon_, 1e-6, 1e6,
                   "dann: the larger, the less a neighbourhood stretches");
    options.path("--truth", truth_path_, "Report the accuracy against these labels");
    label_input().declare(options);
  }

  hal::CubeFile inspect(const std::filesystem::path& path) override {
    const auto samples = inspect_libopf(path);
    files().input(path);
    return samples ? samples->features : Analysis::inspect(path);
  }

  Report analyse() override {
    const auto other_samples = inspect_libopf(labels_);
    LabelReader labels =
        other_samples ? LabelReader(other_samples->labels) : labels_over_cube(labels_);
    files().input(labels_);
    label_input().share_legend(labels);
    std::optional<LabelReader> truth = open_truth();
    claim_output_and_picture();

    std::optional<hal::CubeReader> other_cube;
    if (other_samples) require_same_features(other_cube.emplace(other_samples->features));
    const Examples examples =
        gather_examples(exec(), other_cube ? *other_cube : cube(), std::move(labels));
    dann_.epsilon = static_cast<float>(epsilon_);
    if (method_ == ClassifyMethod::opf)
      forest_ =
          compute([&] { return kernels::fit_opf(exec(), examples.spectra(), examples.labels); });

    const Confusion confusion = write_map(examples, truth);
    draw_labels(output(), picture());
    Report report;
    report.add("method", word_for(method_, kClassifyMethods))
        .add("training_pixels", examples.labels.size());
    if (truth)
      report.add("overall_accuracy", confusion.overall_accuracy()).add("kappa", confusion.kappa());
    return report;
  }

  std::optional<LabelReader> open_truth() {
    if (truth_path_.empty()) return std::nullopt;
    const auto samples = inspect_libopf(truth_path_);
    files().input(truth_path_);
    LabelReader truth = samples ? LabelReader::over(cube().file(), crop(), samples->labels)
                                : labels_over_cube(truth_path_);
    if (highest_label(truth.count()) == 0)
      hal::refuse_file(truth_path_, "has no labelled pixel to score");
    label_input().share_legend(truth);
    return truth;
  }

  void require_same_features(const hal::CubeReader& other) {
    if (other.header().format.bands == header().format.bands) return;
    hal::refuse_file(labels_,
                     join_text("has ", other.header().format.bands, " features, but ",
                               cube().file().header_path.string(), " has ", header().format.bands));
  }

  std::vector<Label> classify(const Examples& examples, Spectra queries) {
    if (queries.rows == 0) return {};
    if (method_ == ClassifyMethod::opf) return kernels::classify_opf(exec(), forest_, queries);
    if (method_ == ClassifyMethod::dann)
      return kernels::classify_dann(exec(), examples.spectra(), examples.labels, queries, dann_);
    return kernels::classify_knn(exec(), examples.spectra(), examples.labels, queries,
                                 dann_.voters);
  }

  Confusion write_map(const Examples& examples, std::optional<LabelReader>& truth) {
    hal::EnviWriter writer(
        output(),
        labels_header(examples.legend, "Classes by " + word_for(method_, kClassifyMethods)));
    Confusion confusion;
    stream("classifying", [&](Pixels& pixels) {
      const Spectra queries = pixels.pack();
      const std::vector<Label> packed = compute([&] { return classify(examples, queries); });
      const std::vector<Label> all =
          pixels.spread<Label>({packed.data(), packed.size(), 1}, kNoData);
      writer.write(std::as_bytes(std::span(all)));
      for (std::size_t line = 0; truth && line < pixels.lines; ++line) {
        confusion.add(std::span(all).subspan(line * pixels.samples, pixels.samples),
                      truth->read_line(pixels.first_line + line));
      }
    });
    writer.commit();
    return confusion;
  }

  std::filesystem::path labels_;
  std::filesystem::path truth_path_;
  ClassifyMethod method_ = ClassifyMethod::opf;
  kernels::DannParams dann_;
  double epsilon_ = dann_.epsilon;
  kernels::OpfModel forest_;
};

}  // namespace

std::unique_ptr<Command> classify_command() {
  return std::make_unique<ClassifyCommand>();
}

}  // namespace swathe::ground
