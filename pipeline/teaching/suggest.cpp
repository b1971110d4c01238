#include "pipeline/teaching/suggest.hpp"

#include <algorithm>

#include "firmware/wire/limits.hpp"
#include "kernels/neighbors/knn.hpp"
#include "pipeline/teaching/teachable_tier.hpp"
#include "pipeline/training/codebook.hpp"
#include "pipeline/training/row_list.hpp"

namespace swathe::pipeline {

std::vector<PixelPosition> suggest(SceneBlocks& scene, const Model& model, std::size_t count,
                                   const PixelFilter& filter) {
  using firmware::kMostSuggestions;
  constexpr std::size_t kIterations = 10;
  kernels::require(count >= 1 && count <= kMostSuggestions, "the count is ", count,
                   "; the limits are 1 and ", kMostSuggestions);
  const TeachableTier tier(model.tiers.front());
  BlockChain chain = scene.chain_of(tier.feature_stages(), model.legend.size());
  RowList rows;
  std::vector<PixelPosition> positions;
  scene.read_sample(filter, [&](const SceneBlock& block, std::span<const std::uint32_t> pixels) {
    chain.run(block);
    rows.add(chain.rows_of<float>(tier.described_channel(), pixels));
    for (const std::uint32_t pixel : pixels) positions.push_back(position_of(block, pixel));
  });
  kernels::require(!positions.empty(), "none of the pixels to choose from has data");

  const kernels::Matrix<float> centres =
      fit_codebook(scene.exec(), rows.view(), count, kIterations);
  // Each centre chooses among its own pixels, so that no two choose the same.
  const kernels::Neighbors nearest = nearest_neighbors(scene.exec(), centres, rows.view(), 1);
  std::vector<std::size_t> closest(centres.rows(), positions.size());
  for (std::size_t row = 0; row < positions.size(); ++row) {
    std::size_t& best = closest[nearest.indices(row, 0)];
    if (best == positions.size() ||
        nearest.squared_distances(row, 0) < nearest.squared_distances(best, 0))
      best = row;
  }
  std::vector<PixelPosition> chosen;
  for (const std::size_t row : closest) {
    if (row < positions.size()) chosen.push_back(positions[row]);
  }
  std::ranges::sort(chosen);
  return chosen;
}

std::string table_to_label(std::span<const PixelPosition> pixels) {
  std::string table = "line,sample,class\n";
  for (const auto& [line, sample] : pixels) table += kernels::join_text(line, ",", sample, ",\n");
  return table;
}

}  // namespace swathe::pipeline
