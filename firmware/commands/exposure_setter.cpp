#include "firmware/commands/exposure_setter.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/core/require.hpp"
#include "pipeline/model/conditioning.hpp"

namespace swathe::firmware {

ExposureSetter::ExposureSetter(hal::LineSensor& sensor, bool is_simulated,
                               const pipeline::Model& model)
    : sensor_(sensor), is_simulated_(is_simulated), calibration_(judge(model)) {}

ExposureSetter::Calibration ExposureSetter::judge(const pipeline::Model& model) const {
  if (model.tiers.front().stages.front().name != pipeline::kPrepareStage)
    return Calibration::foreign;
  const hal::LineFormat& format = sensor_.info().format;
  const bool has_dark =
      pipeline::conditioning_of(model, format.samples, format.bands).dark.rows > 0;
  return has_dark ? Calibration::follows : Calibration::lacks_dark_level;
}

void ExposureSetter::require_following(Calibration calibration) const {
  kernels::require(calibration != Calibration::foreign,
                   "the model cannot follow a change of exposure, since its first stage is not "
                   "Swathe's own");
  kernels::require(calibration == Calibration::follows || is_simulated_,
                   "the model cannot follow a change of exposure without the camera's dark level; "
                   "train it with calibration.dark or calibration.dark_level");
}

std::string ExposureSetter::set(double exposure_us) {
  // Further off, a dark frame no longer holds, and the unit was probably mistaken.
  constexpr double kMostFactor = 100;
  const std::scoped_lock lock(mutex_);
  // A sensor that knows no exposure of its own gives the better reason below.
  if (const std::optional<double> usual_us = sensor_.usual_exposure_us()) {
    const double least_us = std::ceil(*usual_us / kMostFactor);
    const double most_us = std::floor(*usual_us * kMostFactor);
    kernels::require(exposure_us >= least_us && exposure_us <= most_us,
                     "the calibration can follow exposures from ", std::llround(least_us), " to ",
                     std::llround(most_us), " us");
    require_following(calibration_);
  }
  const double held_us = sensor_.set_exposure_us(exposure_us);
  has_set_ = true;
  return kernels::join_text(
      "the exposure is ", std::llround(held_us), " us",
      calibration_ == Calibration::follows
          ? ""
          : "; a real camera would refuse this, since the model has no dark level");
}

void ExposureSetter::admit(const pipeline::Model& model) {
  const Calibration next = judge(model);
  const std::scoped_lock lock(mutex_);
  if (has_set_) require_following(next);
  // The model may yet be refused for another reason, so the worse of the two stands.
  calibration_ = std::max(calibration_, next);
}

void ExposureSetter::adopt(const pipeline::Model& model) {
  const Calibration next = judge(model);
  const std::scoped_lock lock(mutex_);
  calibration_ = next;
}

}  // namespace swathe::firmware
