#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <utility>

#include "kernels/core/views.hpp"

namespace swathe::ground {

/// Counts how a map agrees with the truth. Pixels that the truth leaves unlabelled or unknown are
/// passed over; on the others, no data and unknown are wrong answers.
class Confusion {
 public:
  using Label = kernels::Label;

  void add(std::span<const Label> map, std::span<const Label> truth);

  std::size_t pixels() const { return pixels_; }
  /// The pixels of each true class, and those given each answer.
  const std::map<Label, std::size_t>& classes() const { return classes_; }
  const std::map<Label, std::size_t>& answers() const { return answers_; }
  std::size_t count(Label truth, Label answer) const;

  // From 0 to 1. There must be a pixel.
  double accuracy(Label truth) const;
  double overall_accuracy() const;
  double average_accuracy() const;  ///< The mean over the classes.

  /// Cohen's kappa: 1 for a perfect map, 0 for one no better than chance.
  double kappa() const;

 private:
  std::size_t pixels_ = 0;
  std::map<Label, std::size_t> classes_;
  std::map<Label, std::size_t> answers_;
  std::map<std::pair<Label, Label>, std::size_t> counts_;
};

}  // namespace swathe::ground
