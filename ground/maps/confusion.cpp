#include "ground/maps/confusion.hpp"

namespace swathe::ground {
namespace {

double ratio(std::size_t part, std::size_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

void Confusion::add(std::span<const Label> map, std::span<const Label> truth) {
  // Maps come in runs, so counting a run at a time saves most of the look-ups.
  for (std::size_t first = 0, end = 0; first < truth.size(); first = end) {
    while (end < truth.size() && truth[end] == truth[first] && map[end] == map[first]) ++end;
    if (truth[first] == kernels::kNoData || truth[first] == kernels::kUnknown) continue;
    const std::size_t run = end - first;
    pixels_ += run;
    classes_[truth[first]] += run;
    answers_[map[first]] += run;
    counts_[{truth[first], map[first]}] += run;
  }
}

std::size_t Confusion::count(Label truth, Label answer) const {
  const auto found = counts_.find({truth, answer});
  return found == counts_.end() ? 0 : found->second;
}

double Confusion::accuracy(Label truth) const {
  return ratio(count(truth, truth), classes_.at(truth));
}

double Confusion::overall_accuracy() const {
  std::size_t right = 0;
  for (const auto& [label, size] : classes_) right += count(label, label);
  return ratio(right, pixels_);
}

double Confusion::average_accuracy() const {
  double sum = 0;
  for (const auto& [label, size] : classes_) sum += accuracy(label);
  return sum / static_cast<double>(classes_.size());
}

double Confusion::kappa() const {
  double chance = 0;
  for (const auto& [label, size] : classes_) {
    if (answers_.contains(label))
      chance += ratio(size, pixels_) * ratio(answers_.at(label), pixels_);
  }
  return chance < 1 ? (overall_accuracy() - chance) / (1 - chance) : 1;
}

}  // namespace swathe::ground
