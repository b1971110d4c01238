#include <iostream>
#include <set>

#include "ground/cli/console.hpp"
#include "ground/cli/files.hpp"
#include "ground/cli/report.hpp"
#include "ground/commands/commands.hpp"
#include "ground/formats/import.hpp"
#include "ground/labels/label_input.hpp"
#include "ground/maps/confusion.hpp"

namespace swathe::ground {
namespace {

// The matrix grows with the square of the labels, and a map of regions can have thousands.
constexpr std::size_t kMostPrintedLabels = 40;
constexpr std::size_t kMostJsonLabels = 1024;

std::string percent(double share) {
  return fixed(100 * share, 2) + "%";
}

std::vector<Label> labels_of(const Confusion& confusion) {
  std::set<Label> labels;
  for (const auto& [label, size] : confusion.classes()) labels.insert(label);
  for (const auto& [label, size] : confusion.answers()) labels.insert(label);
  return {labels.begin(), labels.end()};
}

Report::Value matrix_value(const Confusion& confusion) {
  const std::vector<Label> labels = labels_of(confusion);
  if (labels.size() > kMostJsonLabels) return nullptr;
  std::vector<std::vector<std::size_t>> counts;
  for (const Label truth : labels) {
    counts.emplace_back();
    for (const Label answer : labels) counts.back().push_back(confusion.count(truth, answer));
  }
  return Report().add("labels", labels).add("counts", counts);
}

void print_json(const Confusion& confusion, const Legend& legend) {
  std::vector<Report> classes;
  for (const auto& [label, size] : confusion.classes()) {
    classes.push_back(Report()
                          .add("label", label)
                          .add("name", legend[label - 1].name)
                          .add("pixels", size)
                          .add("accuracy", confusion.accuracy(label)));
  }
  Report()
      .add("pixels", confusion.pixels())
      .add("overall_accuracy", confusion.overall_accuracy())
      .add("average_accuracy", confusion.average_accuracy())
      .add("kappa", confusion.kappa())
      .add("classes", classes)
      .add("confusion", matrix_value(confusion))
      .print(true);
}

std::string matrix_text(const Confusion& confusion) {
  const std::vector<Label> labels = labels_of(confusion);
  if (labels.size() > kMostPrintedLabels) return "  too wide to print; use --json\n";
  std::vector<std::vector<std::string>> rows{{""}};
  for (const Label answer : labels) rows[0].push_back(std::to_string(answer));
  if (labels.front() == kernels::kNoData) rows[0][1] = "no data";
  if (labels.back() == kernels::kUnknown) rows[0].back() = "unknown";
  for (const auto& [truth, size] : confusion.classes()) {
    rows.push_back({std::to_string(truth)});
    for (const Label answer : labels)
      rows.back().push_back(std::to_string(confusion.count(truth, answer)));
  }
  return format_table(rows, "  ");
}

void print_text(const Confusion& confusion, const Legend& legend) {
  Report()
      .add("overall_accuracy", percent(confusion.overall_accuracy()))
      .add("average_accuracy", percent(confusion.average_accuracy()))
      .add("kappa", fixed(confusion.kappa(), 4))
      .add("pixels", confusion.pixels())
      .print(false);
  std::vector<std::vector<std::string>> rows{{"label", "name", "pixels", "accuracy"}};
  for (const auto& [label, size] : confusion.classes()) {
    rows.push_back({std::to_string(label), legend[label - 1].name, std::to_string(size),
                    percent(confusion.accuracy(label))});
  }
  std::cout << "\nclasses\n"
            << format_table(rows, "  ")
            << "\nconfusion matrix: a row for each true class, a column for each answer\n"
            << matrix_text(confusion);
}

class ScoreCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.path("MAP", map_, "The class map").required();
    options.path("TRUTH", truth_, "The true labels: a map, a table, polygons or points").required();
    label_input_.declare(options);
    options.crop(crop_);
    options.json(json_);
  }

  void run() override {
    Files files;
    const hal::CubeFile map_file = files.accept(open_map(map_));
    const auto [truth_file, by_place] = label_input_.open(files, truth_, map_file, crop_);
    // Labels that were laid on a map of the crop have been cut already.
    if (by_place && has_size_of_crop(map_file)) crop_.reset();
    const hal::CubeFile& whole = has_size_of_crop(truth_file) ? map_file : truth_file;
    LabelReader truth = LabelReader::over(whole, crop_, truth_file);
    LabelReader map = LabelReader::over(whole, crop_, map_file);
    label_input_.share_legend(map);
    label_input_.share_legend(truth);
    Confusion confusion;
    for (std::size_t line = 0; line < truth.header().lines; ++line) {
      confusion.add(map.read_line(line), truth.read_line(line));
      show_progress("scoring",
                    static_cast<double>(line) / static_cast<double>(truth.header().lines));
    }
    if (confusion.pixels() == 0) hal::refuse_file(truth_, "has no labelled pixel to score");

    (json_ ? print_json : print_text)(confusion, label_input_.legend());
  }

 private:
  bool has_size_of_crop(const hal::CubeFile& file) const {
    return crop_ && crop_->lines == file.header.lines &&
           crop_->samples == file.header.format.samples;
  }

  std::filesystem::path map_;
  std::filesystem::path truth_;
  LabelInput label_input_;
  std::optional<hal::Crop> crop_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> score_command() {
  return std::make_unique<ScoreCommand>();
}

}  // namespace swathe::ground
