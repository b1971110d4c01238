#include "pipeline/training/training.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/core/random.hpp"
#include "pipeline/training/block_chain.hpp"
#include "pipeline/training/row_list.hpp"

namespace swathe::pipeline {
namespace {

using kernels::Matrix;

/// Enough pixels to place each anchor amid a cluster, and never so few as to miss a rare material.
std::size_t scene_row_count(const TrainOptions& options) {
  return 16 * std::max({options.anchors, options.clusters, std::size_t{2048}});
}

/// For each block, a seeded choice among its pixels with data.
std::vector<std::vector<std::uint32_t>> draw_scene_pixels(const TrainingSet& set,
                                                          const TrainOptions& options) {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> all;
  // Where the random blocks hold no data at all, the labelled ones must do.
  for (const bool random_only : {true, false}) {
    for (std::uint32_t b = 0; b < set.blocks.size(); ++b) {
      const SceneBlock& block = set.blocks[b];
      for (std::uint32_t p = 0; (block.is_random || !random_only) && p < block.components.rows();
           ++p) {
        if (!std::isnan(block.components(p, 0))) all.emplace_back(b, p);
      }
    }
    if (!all.empty()) break;
  }
  kernels::Random(options.seed).shuffle(std::span(all));
  all.resize(std::min(all.size(), scene_row_count(options)));
  std::vector<std::vector<std::uint32_t>> drawn(set.blocks.size());
  for (const auto& [block, pixel] : all) drawn[block].push_back(pixel);
  return drawn;
}

}  // namespace

Training::Training(kernels::Executor& exec, const TrainingSet& set, TrainOptions options)
    : exec_(&exec),
      set_(&set),
      options_(std::move(options)),
      stages_{set.prepare},
      samples_(set.labelled) {
  gather_rows();
}

Training::Training(kernels::Executor& exec, const TrainingSet& set, TrainOptions options,
                   Matrix<float> labelled_rows)
    : exec_(&exec),
      set_(&set),
      options_(std::move(options)),
      stages_{set.prepare},
      gathered_stages_(1),
      samples_(set.labelled),
      labelled_rows_(std::move(labelled_rows)) {}

Matrix<float> Training::labelled_components() const {
  RowList rows;
  for (const LabelledPixel& sample : samples_)
    rows.add(set_->blocks[sample.block].components, sample.pixel);
  return rows.matrix();
}

Matrix<float> Training::labelled_features() const {
  // The later stages label whole tiles, and cannot run on loose rows.
  const auto first = stages_.begin() + static_cast<std::ptrdiff_t>(gathered_stages_);
  const auto end = std::ranges::find(first, stages_.end(), "confidence", &FittedStage::name);
  BlockChain chain(exec(), std::span(first, end),
                   {1, labelled_rows_.rows(), labelled_rows_.cols(), set_->classes});
  chain.run(labelled_rows_, 1);
  return chain.download<float>(channels::kFeatures);
}

std::vector<Label> Training::labels() const {
  std::vector<Label> labels(samples_.size());
  std::ranges::transform(samples_, labels.begin(), &LabelledPixel::label);
  return labels;
}

const FittedStage& Training::fitted(std::string_view name) const {
  const auto stage = std::ranges::find(stages_, name, &FittedStage::name);
  kernels::require(stage != stages_.end(), "the stage '", name, "' must come earlier");
  return *stage;
}

void Training::add_stage(const std::string& name) {
  const StageType& type = find_stage_type(name);
  FittedStage stage{name};
  for (const StageOption& option : type.options) stage.settings[option.name] = option.fallback;
  if (const auto given = options_.stage_options.find(name); given != options_.stage_options.end()) {
    for (const auto& [key, value] : given->second) {
      kernels::require(stage.settings.contains(key), "the stage '", name, "' has no option '", key,
                       "'");
      stage.settings[key] = value;
    }
  }
  if (type.fit) type.fit(*this, stage);
  stage.name = name;
  stages_.push_back(std::move(stage));
}

void Training::gather_rows() {
  BlockChain chain(exec(), std::span(stages_).subspan(1), block_size(*set_));
  auto pixels = draw_scene_pixels(*set_, options_);
  RowList scene;
  RowList labelled;
  auto sample = samples_.begin();
  for (std::uint32_t b = 0; b < set_->blocks.size(); ++b) {
    const std::size_t drawn = pixels[b].size();
    for (; sample != samples_.end() && sample->block == b; ++sample)
      pixels[b].push_back(sample->pixel);
    chain.run(set_->blocks[b]);
    const Matrix<float> rows = chain.rows_of<float>(channels::kFeatures, pixels[b]);
    scene.add(rows.view().slice(0, drawn));
    labelled.add(rows.view().slice(drawn, rows.rows() - drawn));
  }
  scene_rows_ = scene.matrix();
  labelled_rows_ = labelled.matrix();
  gathered_stages_ = stages_.size();
}

void Training::hold_out(unsigned fold) {
  constexpr std::size_t kMostKept = 8192;
  std::vector<std::int32_t> allowed;
  for (std::int32_t row = 0; row < std::ssize(samples_); ++row) {
    if ((samples_[row].barred >> fold & 1U) == 0) allowed.push_back(row);
  }
  std::vector<std::int32_t> kept(std::min(allowed.size(), kMostKept));
  std::vector<LabelledPixel> samples;
  for (std::size_t i = 0; i < kept.size(); ++i) {
    kept[i] = allowed[i * allowed.size() / kept.size()];
    samples.push_back(samples_[kept[i]]);
  }
  labelled_rows_ = take_rows(labelled_rows_.view(), kept);
  samples_ = std::move(samples);
}

}  // namespace swathe::pipeline
