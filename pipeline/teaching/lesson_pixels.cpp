#include "pipeline/teaching/lesson_pixels.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "pipeline/training/block_reader.hpp"
#include "pipeline/training/folds.hpp"
#include "pipeline/training/sampling.hpp"

namespace swathe::pipeline {
namespace {

using kernels::require;

/// The lesson's pixels in their blocks, each once.
TrainingSet laid_out(const Lesson& lesson, const hal::SensorInfo& scene, std::size_t classes,
                     kernels::Random& random) {
  std::map<PixelPosition, std::vector<Lesson::Mark>> by_block;
  for (const Lesson::Mark& mark : lesson.marks) {
    const auto [line, sample, label] = mark;
    require(line < scene.lines && sample < scene.format.samples, "a label lies at line ", line,
            ", sample ", sample, ", but there are only ", scene.lines.value_or(0), " lines of ",
            scene.format.samples, " samples");
    require(label >= 1 && label <= classes, "a pixel has the label ", label,
            ", but the legend ends at ", classes);
    by_block[position_of(block_around(scene, line, sample), 0)].push_back(mark);
  }

  TrainingSet set{{}, classes};
  std::vector<std::vector<LabelledPixel>> by_class(classes);
  for (auto& [corner, marks] : by_block) {
    const auto index = static_cast<std::uint32_t>(set.blocks.size());
    const SceneBlock& block =
        set.blocks.emplace_back(block_around(scene, corner.line, corner.sample));
    std::ranges::sort(marks);
    for (std::size_t i = 0; i < marks.size(); ++i) {
      const auto [line, sample, label] = marks[i];
      if (i > 0 && line == marks[i - 1].line && sample == marks[i - 1].sample) {
        require(label == marks[i - 1].label, "line ", line, ", sample ", sample,
                " has two different labels");
        continue;
      }
      const std::size_t pixel = (line - block.line) * block.samples + sample - block.sample;
      by_class[label - 1].push_back({index, static_cast<std::uint32_t>(pixel), label});
    }
  }
  set.labelled = thinned(std::move(by_class), Lesson::kMostMarks, random);
  return set;
}

/// Reads the blocks that have any of these pixels, which are in order of block.
template <class Visit>
void read_blocks_of(SceneBlocks& scene, const std::vector<SceneBlock>& blocks,
                    const std::vector<LabelledPixel>& pixels, const Visit& visit) {
  std::vector<SceneBlock> wanted;
  std::vector<std::vector<LabelledPixel>> members;
  for (const LabelledPixel& pixel : pixels) {
    if (members.empty() || members.back().front().block != pixel.block) {
      wanted.push_back(blocks[pixel.block]);
      members.emplace_back();
    }
    members.back().push_back(pixel);
  }
  scene.read(wanted,
             [&](std::size_t index, const SceneBlock& block) { visit(block, members[index]); });
}

std::vector<std::uint32_t> indices_of(std::span<const LabelledPixel> pixels) {
  std::vector<std::uint32_t> indices(pixels.size());
  std::ranges::transform(pixels, indices.begin(), &LabelledPixel::pixel);
  return indices;
}

kernels::Matrix<Label> answers_of(const SceneBlocks& scene, const Tier& tier, std::size_t classes,
                                  const SceneBlock& block, std::span<const std::uint32_t> pixels) {
  BlockChain chain = scene.chain_of(std::span(tier.stages).subspan(1), classes);
  chain.run(block);
  return chain.rows_of<Label>(channels::kLabels, pixels);
}

}  // namespace

LessonPixels::LessonPixels(SceneBlocks& scene, const Model& model,
                           std::span<const TeachableTier> tiers, const Lesson& lesson)
    : scene_(scene), features_(tiers.size()), rated_(tiers.size()) {
  kernels::Random random(1);
  set_ = laid_out(lesson, scene.info(), model.legend.size() + lesson.new_classes.size(), random);
  const std::vector<LabelledPixel> given = std::exchange(set_.labelled, {});
  read_blocks_of(
      scene, set_.blocks, given, [&](const SceneBlock& block, std::vector<LabelledPixel>& own) {
        without_data_ += std::erase_if(
            own, [&](const LabelledPixel& pixel) { return !has_data(block, pixel.pixel); });
        if (!own.empty()) add_block(block, indices_of(own), model, tiers);
        set_.labelled.insert(set_.labelled.end(), own.begin(), own.end());
      });
  require(!set_.labelled.empty(), "no labelled pixel has data");
  assign_folds(set_, random);
}

void LessonPixels::add_block(const SceneBlock& block, std::span<const std::uint32_t> pixels,
                             const Model& model, std::span<const TeachableTier> tiers) {
  const auto answers = answers_of(scene_, model.tiers.front(), set_.classes, block, pixels);
  old_answers_.insert(old_answers_.end(), answers.flat().begin(), answers.flat().end());
  for (std::size_t tier = 0; tier < tiers.size(); ++tier) {
    BlockChain chain = scene_.chain_of(tiers[tier].feature_stages(), set_.classes);
    chain.run(block);
    features_[tier].add(chain.rows_of<float>(channels::kFeatures, pixels));
    if (const std::string_view rated = tiers[tier].rated_channel(); !rated.empty())
      rated_[tier].add(chain.rows_of<float>(rated, pixels));
    if (tier == 0) described_.add(chain.rows_of<float>(tiers[0].described_channel(), pixels));
  }
}

std::vector<std::int32_t> LessonPixels::rows_outside(std::optional<unsigned> fold) const {
  std::vector<std::int32_t> rows;
  for (std::int32_t row = 0; row < std::ssize(all()); ++row) {
    if (!fold || (all()[row].barred >> *fold & 1U) == 0) rows.push_back(row);
  }
  return rows;
}

Samples LessonPixels::samples(std::size_t tier, std::optional<unsigned> fold) const {
  const std::vector<std::int32_t> rows = rows_outside(fold);
  Samples taken{take_rows(features(tier), rows), {}};
  for (const std::int32_t row : rows) taken.labels.push_back(all()[row].label);
  return taken;
}

kernels::Matrix<float> LessonPixels::rated_rows(std::size_t tier,
                                                std::optional<unsigned> fold) const {
  if (rated_[tier].view().rows == 0) return {};
  return take_rows(rated_[tier].view(), rows_outside(fold));
}

std::vector<std::size_t> LessonPixels::count_right(std::span<const Tier> tiers,
                                                   unsigned fold) const {
  std::vector<LabelledPixel> held_out = all();
  std::erase_if(held_out, [&](const LabelledPixel& pixel) { return pixel.fold != fold; });
  std::vector<std::size_t> right(tiers.size());
  read_blocks_of(scene_, set_.blocks, held_out,
                 [&](const SceneBlock& block, const std::vector<LabelledPixel>& own) {
                   for (std::size_t tier = 0; tier < tiers.size(); ++tier) {
                     const auto answers =
                         answers_of(scene_, tiers[tier], set_.classes, block, indices_of(own));
                     for (std::size_t i = 0; i < own.size(); ++i)
                       right[tier] += answers(i, 0) == own[i].label ? 1 : 0;
                   }
                 });
  return right;
}

}  // namespace swathe::pipeline
