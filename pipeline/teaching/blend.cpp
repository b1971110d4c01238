#include "pipeline/teaching/blend.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include "pipeline/training/row_list.hpp"

namespace swathe::pipeline {
namespace {

using kernels::Label;
using RowsByClass = std::map<Label, std::vector<std::size_t>>;

RowsByClass rows_by_class(const Samples& samples) {
  RowsByClass rows;
  for (std::size_t row = 0; row < samples.labels.size(); ++row)
    rows[samples.labels[row]].push_back(row);
  return rows;
}

/// The mean, over the new samples, of their offsets from their class's old mean.
std::vector<double> day_offset(const Samples& old, const Samples& fresh) {
  const RowsByClass old_rows = rows_by_class(old);
  std::vector<double> offset(old.rows.cols());
  double count = 0;
  const auto add = [&](const Samples& samples, const std::vector<std::size_t>& rows,
                       double weight) {
    for (const std::size_t row : rows) {
      for (std::size_t col = 0; col < offset.size(); ++col)
        offset[col] += weight * samples.rows(row, col);
    }
  };
  for (const auto& [label, rows] : rows_by_class(fresh)) {
    const auto known = old_rows.find(label);
    if (known == old_rows.end()) continue;
    const auto size = static_cast<double>(rows.size());
    add(fresh, rows, 1);
    add(old, known->second, -size / static_cast<double>(known->second.size()));
    count += size;
  }
  for (double& value : offset) value /= std::max(count, 1.0);
  return offset;
}

std::size_t old_to_keep(Blend::Keep keep, std::size_t old, std::size_t fresh) {
  constexpr std::size_t kFewOfUntaught = 8;
  if (keep == Blend::Keep::all) return old;
  if (fresh == 0) return std::min(old, std::max(kFewOfUntaught, old / 8));
  return keep == Blend::Keep::few ? std::min(old, 2 * fresh) : 0;
}

}  // namespace

Samples blended(const Samples& old, const Samples& fresh, const Blend& blend) {
  constexpr std::size_t kMostSamples = 4096;
  const std::size_t most = std::max(kMostSamples, old.labels.size());
  const std::size_t room = std::min(old.labels.size(), most - std::min(most, fresh.labels.size()));
  const std::vector<double> offset =
      blend.moves ? day_offset(old, fresh) : std::vector<double>(old.rows.cols());
  RowsByClass fresh_rows = rows_by_class(fresh);

  RowList rows;
  std::vector<Label> labels;
  std::vector<float> moved(offset.size());
  for (const auto& [label, own] : rows_by_class(old)) {
    const std::size_t share = std::max<std::size_t>(own.size() * room / old.labels.size(), 1);
    const std::size_t count = old_to_keep(blend.keep, share, fresh_rows[label].size());
    for (std::size_t i = 0; i < count; ++i) {
      const float* row = old.rows.row(own[(2 * i + 1) * own.size() / (2 * count)]);
      for (std::size_t col = 0; col < moved.size(); ++col)
        moved[col] = static_cast<float>(row[col] + offset[col]);
      rows.add({moved.data(), 1, moved.size()});
      labels.push_back(label);
    }
  }
  rows.add(fresh.rows);
  labels.insert(labels.end(), fresh.labels.begin(), fresh.labels.end());
  return {rows.matrix(), std::move(labels)};
}

}  // namespace swathe::pipeline
