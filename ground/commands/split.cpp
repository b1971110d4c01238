#include <algorithm>
#include <cmath>

#include "ground/cli/files.hpp"
#include "ground/cli/report.hpp"
#include "ground/commands/commands.hpp"
#include "ground/labels/label_input.hpp"
#include "hal/formats/envi_writer.hpp"
#include "kernels/core/random.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

/// Draws an exact number of each class's pixels as they go by, every choice being equally likely
/// (Knuth's Algorithm S).
class Draw {
 public:
  /// `wanted` gives how many to draw from a class of some size.
  Draw(std::vector<std::size_t> counts, const auto& wanted, std::uint64_t seed)
      : to_come_(std::move(counts)), wanted_(to_come_.size()), random_(seed) {
    std::ranges::transform(to_come_, wanted_.begin(), wanted);
  }

  bool takes(Label label) {
    const bool taken = random_.below(to_come_[label]--) < wanted_[label];
    if (taken) --wanted_[label];
    return taken;
  }

 private:
  std::vector<std::size_t> to_come_;
  std::vector<std::size_t> wanted_;
  kernels::Random random_;
};

/// One side of the split.
struct Part {
  hal::EnviWriter writer;
  std::vector<Label> line;
  std::size_t pixels = 0;

  Part(const std::filesystem::path& path, const hal::CubeHeader& header)
      : writer(path, header), line(header.format.samples) {}

  void end_line() {
    writer.write(std::as_bytes(std::span(line)));
    std::ranges::fill(line, kernels::kNoData);
  }
};

constexpr double kUsualShare = 0.1;

class SplitCommand final : public Command {
 public:
  void declare(Options& options) override {
    options
        .path("LABELS", labels_,
              "A label map, where 0 is unlabelled, or a table, polygons or points")
        .required();
    options.path("--train", train_, "The ENVI header to write the training pixels to").required();
    options.path("--test", test_, "The ENVI header to write the others to").required();
    options.number("--share", share_, 0, 1, "Of each class, for training");
    options.count("--count", count_, 1, 1'000'000'000,
                  "Instead of a share: so many of each class, and at most half of it");
    options.path("--like", like_, "The cube whose pixels the labels are laid on");
    label_input_.declare(options);
    options.seed(seed_);
    options.json(json_);
  }

  void run() override {
    kernels::require(count_ == 0 || share_ == kUsualShare, "give either --share or --count");
    Files files;
    LabelReader labels(label_input_.open_like(files, labels_, like_));
    const std::vector<std::size_t> counts = labels.count();
    if (highest_label(counts) == 0) hal::refuse_file(labels_, "has no labelled pixel");
    const hal::CubeHeader& source = labels.header();
    hal::CubeHeader header = hal::classification_header(
        source.lines, source.format.samples,
        completed(stated_legend(source), highest_label(counts)), source.georeference);
    header.classes[0].name = "Unlabelled";
    train_ = files.output_envi(train_);
    test_ = files.output_envi(test_);

    Part train(train_, header);
    Part test(test_, header);
    Draw draw(counts, std::bind_front(&SplitCommand::to_draw, this), seed_);
    for (std::size_t line = 0; line < source.lines; ++line) {
      const std::span<const Label> row = labels.read_line(line);
      for (std::size_t sample = 0; sample < row.size(); ++sample) {
        if (row[sample] == kernels::kNoData || row[sample] == kernels::kUnknown) continue;
        Part& part = draw.takes(row[sample]) ? train : test;
        part.line[sample] = row[sample];
        ++part.pixels;
      }
      train.end_line();
      test.end_line();
    }
    train.writer.commit();
    test.writer.commit();
    Report()
        .add("train_pixels", train.pixels)
        .add("test_pixels", test.pixels)
        .add("train", train_)
        .add("test", test_)
        .print(json_);
  }

 private:
  std::size_t to_draw(std::size_t size) const {
    if (count_ > 0) return std::min(count_, size / 2);
    const auto rounded = static_cast<std::size_t>(std::llround(share_ * static_cast<double>(size)));
    // Both sides get a pixel of any class that has two.
    return size < 2 ? size : std::clamp<std::size_t>(rounded, 1, size - 1);
  }

  std::filesystem::path labels_;
  std::filesystem::path like_;
  LabelInput label_input_;
  std::filesystem::path train_;
  std::filesystem::path test_;
  double share_ = kUsualShare;
  std::size_t count_ = 0;
  std::size_t seed_ = 1;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> split_command() {
  return std::make_unique<SplitCommand>();
}

}  // namespace swathe::ground
