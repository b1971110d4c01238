#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "config/mission.hpp"
#include "firmware/wire/blocks.hpp"
#include "pipeline/model/model.hpp"

namespace swathe::firmware {

/// A mission's rules for which blocks are worth sending.
class BlockRanking {
 public:
  /// Of two blocks, the one with the greater rank goes first.
  using Rank = std::vector<double>;

  /// Throws std::invalid_argument if the rules name a class that the legend lacks.
  BlockRanking(const config::BlockRules& rules, const std::vector<pipeline::LegendEntry>& legend);

  /// Nothing for a block to skip.
  std::optional<Rank> rank(const Catalogue::Block& block) const;

 private:
  std::vector<std::pair<kernels::Label, double>> most_shares_;
  std::vector<kernels::Label> first_;  ///< kNoData stands for the detections.
};

}  // namespace swathe::firmware
