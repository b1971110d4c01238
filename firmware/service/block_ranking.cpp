#include "firmware/service/block_ranking.hpp"

#include "hal/text/text.hpp"

namespace swathe::firmware {
namespace {

kernels::Label label_named(const std::string& name, std::string_view key,
                           const std::vector<pipeline::LegendEntry>& legend) {
  std::string names;
  for (std::size_t i = 0; i < legend.size(); ++i) {
    if (hal::lower_case(legend[i].name) == hal::lower_case(name))
      return static_cast<kernels::Label>(i + 1);
    names.append(hal::printable(legend[i].name)).append(", ");
  }
  kernels::require(hal::lower_case(name) == "unknown", key, " names ", hal::in_quotes(name),
                   ", but the model's classes are ", names, "and unknown");
  return kernels::kUnknown;
}

}  // namespace

BlockRanking::BlockRanking(const config::BlockRules& rules,
                           const std::vector<pipeline::LegendEntry>& legend) {
  for (const auto& [name, share] : rules.skip_over)
    most_shares_.emplace_back(label_named(name, "blocks.skip_over", legend), share);
  for (const std::string& name : rules.first) {
    first_.push_back(hal::lower_case(name) == "detections"
                         ? kernels::kNoData
                         : label_named(name, "blocks.first", legend));
  }
}

std::optional<BlockRanking::Rank> BlockRanking::rank(const Catalogue::Block& block) const {
  if (block.classes.empty()) return {};
  double unwanted_share = 0;
  for (const auto& [label, most_share] : most_shares_) {
    if (block.share_of(label) > most_share) return {};
    unwanted_share += block.share_of(label);
  }
  Rank rank;
  for (const kernels::Label label : first_)
    rank.push_back(label == kernels::kNoData ? block.detections : block.share_of(label));
  rank.push_back(-unwanted_share);
  return rank;
}

}  // namespace swathe::firmware
