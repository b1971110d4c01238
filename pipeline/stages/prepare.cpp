#include "kernels/spectral/prepare.hpp"

#include "pipeline/model/conditioning.hpp"
#include "pipeline/stages/tables.hpp"

namespace swathe::pipeline {
namespace {

using kernels::Conditioning;

/// From raw bytes to the mask and the whitened components.
class Prepare {
 public:
  /// Everything else in training rests on it, so it is fitted while the scenes are read.
  static void fit(const Training& training, FittedStage& fitted) {
    fitted = training.set().prepare;
  }

  Prepare(Planner& plan, const FittedStage& fitted)
      : conditioning_(plan.provide(channels::kConditioning,
                                   loaded(conditioning_of(fitted, plan.samples(), plan.bands()),
                                          std::bind_front(&Planner::load_bytes, &plan)))),
        mean_(plan.load(fitted.array("mean", conditioning_.bins(plan.bands()), 1))),
        weights_(plan.load(fitted.array("weights", mean_.rows))),
        mask_(plan.write<std::uint8_t>(channels::kMask, Shape::pixels())),
        components_(plan.write<float>(channels::kComponents, Shape::pixels(weights_.cols))) {
    plan.alias(channels::kFeatures, components_);
    if (!conditioning_.levels.empty())
      faults_ = plan.write<std::uint8_t>(channels::kBandFaults, Shape::lines(plan.bands()));
    plan.need_scratch(prepare_scratch_bytes(plan.exec(), conditioning_, plan.bands()));
    plan.work_pixelwise();
  }

  void run(kernels::Executor& exec, TileView tile) const {
    Conditioning conditioning = conditioning_;
    if (faults_.is_present()) find_band_faults(exec, tile.raw(), conditioning, tile[faults_]);
    conditioning.band_faults = tile[faults_];
    prepare(exec, tile.raw(), conditioning, {mean_.flat(), weights_}, tile[components_],
            tile[mask_].flat());
  }

 private:
  const Conditioning& conditioning_;
  kernels::MatrixView<const float> mean_;
  kernels::MatrixView<const float> weights_;
  Output<std::uint8_t> mask_;
  Output<float> components_;
  Output<std::uint8_t> faults_;
};

}  // namespace

StageTypes prepare_stage() {
  return {{std::string(kPrepareStage), StageType::of<Prepare>()}};
}

}  // namespace swathe::pipeline
