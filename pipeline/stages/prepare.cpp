#include "pipeline/stages/prepare.hpp"

#include <algorithm>

#include "kernels/spectral/prepare.hpp"
#include "pipeline/stages/built_in.hpp"

namespace swathe::pipeline {
namespace {

using kernels::Conditioning;
using kernels::Executor;
using kernels::require;

/// `arrays` is the fitted stage itself, or its loaded form.
template <class Arrays>
Conditioning read_conditioning(const FittedStage& fitted, const Arrays& arrays) {
  const double normalisation = fitted.setting("normalisation", 0);
  require(normalisation == 0 || normalisation == 1 || normalisation == 2,
          "its normalisation is not known");
  return {.dark = arrays.optional_array("dark"),
          .gain = arrays.optional_array("gain"),
          .scale = arrays.optional_array("scale").flat(),
          .offset = arrays.optional_array("offset").flat(),
          .bad_bands = arrays.template optional_array<std::int32_t>("bad_bands").flat(),
          .saturation = static_cast<float>(fitted.setting("saturation", Conditioning{}.saturation)),
          .levels = arrays.optional_array("levels").flat(),
          .positions = arrays.optional_array("positions"),
          .binning = fitted.settings.contains("binning") ? fitted.count("binning") : 1,
          .unused_bins = arrays.template optional_array<std::int32_t>("unused_bins").flat(),
          .normalisation = static_cast<kernels::Normalisation>(static_cast<int>(normalisation)),
          .pivot = static_cast<float>(fitted.setting("pivot", 0))};
}

/// From raw bytes to the mask and the whitened components.
class Prepare final : public Stage {
 public:
  /// Everything else in training rests on it, so it is fitted while the scenes are read.
  FittedStage fit(const Training& training) const override { return training.set().prepare; }

  std::size_t declare(const Executor& exec, const FittedStage& fitted,
                      TileLayout& layout) const override {
    require(layout.components == 0, "it must be the first stage");
    const Conditioning conditioning = conditioning_of(fitted, layout.samples, layout.bands);
    const std::size_t bins = conditioning.bins(layout.bands);
    fitted.array("mean", bins, 1);
    layout.components = fitted.array("weights", bins).cols;
    layout.rows = layout.pixels();
    layout.has_band_faults = !conditioning.levels.empty();
    if (layout.has_band_faults) layout.reserve<std::uint8_t>(layout.lines, layout.bands);
    layout.reserve<std::uint8_t>(layout.pixels());
    layout.reserve<float>(layout.pixels(), layout.components);
    layout.bins = bins;
    layout.prepare_scratch_bytes = prepare_scratch_bytes(exec, conditioning, layout.bands);
    return layout.prepare_scratch_bytes;
  }

  void run(Executor& exec, const LoadedStage& stage, TileData& tile) const override {
    tile.conditioning = conditioning_of(stage);
    if (!tile.conditioning.levels.empty()) {
      const auto faults = tile.take<std::uint8_t>(tile.raw.lines, tile.raw.bands);
      find_band_faults(exec, tile.raw, tile.conditioning, faults);
      tile.conditioning.band_faults = faults;
    }
    const auto mask = tile.take<std::uint8_t>(tile.pixels()).flat();
    const auto components = tile.take<float>(tile.pixels(), stage.array("weights").cols);
    prepare(exec, tile.raw, tile.conditioning, {stage.array("mean").flat(), stage.array("weights")},
            components, mask);
    tile.mask = mask;
    tile.features = tile.rows = tile.components = components;
  }
};

}  // namespace

Conditioning conditioning_of(const FittedStage& prepare, std::size_t samples, std::size_t bands) {
  const Conditioning conditioning = read_conditioning(prepare, prepare);
  require_conditioning(conditioning, samples, bands);
  for (const float position : conditioning.positions.flat()) {
    require(position >= 0 && position <= static_cast<float>(bands - 1),
            "its smile leads outside the bands");
  }
  return conditioning;
}

Conditioning conditioning_of(const LoadedStage& prepare) {
  return read_conditioning(prepare.fitted(), prepare);
}

std::size_t calibrated_samples(const FittedStage& prepare) {
  const Conditioning conditioning = read_conditioning(prepare, prepare);
  return std::max({conditioning.dark.cols, conditioning.gain.cols, conditioning.positions.cols,
                   std::size_t{1}});
}

void add_prepare_stage(StageTable& table) {
  table[std::string(kPrepareStage)] = std::make_unique<Prepare>();
}

}  // namespace swathe::pipeline
