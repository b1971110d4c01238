#include "firmware/wire/fixes.hpp"
#include "firmware/wire/label_codec.hpp"
#include "pipeline/products/built_in.hpp"

namespace swathe::pipeline {
namespace {

class ClassMapProduct final : public ProductModule {
 public:
  ClassMapProduct(const ProductContext& /*context*/, Request& request) {
    request.fetch<Label>(channels::kLabels);
  }

  /// The flight's plan counts it among the queues.
  std::size_t coding_bytes(const TileFormat& /*format*/) const override { return 0; }

  void encode(const MappedTile& mapped, ProductMessages& out) override {
    out.map = class_tile_of(mapped);
  }
};

}  // namespace

firmware::ClassTile class_tile_of(const MappedTile& mapped) {
  const kernels::MatrixView<const Label> labels = class_labels(mapped.outputs);
  firmware::ClassTile map{mapped.outputs.first_line, labels.rows, labels.cols,
                          firmware::encode_labels(labels)};
  for (std::uint32_t index = 0; index < mapped.tile.lines.size(); ++index) {
    if (!mapped.tile.lines[index].valid) map.lost_lines.push_back(index);
    if (mapped.tile.lines[index].paused) map.paused_lines.push_back(index);
  }
  map.fixes = fixes_of(mapped.tile, mapped.clock_zero);
  return map;
}

std::vector<firmware::ClassTile::Fix> fixes_of(const Tile& tile, firmware::UnixTime clock_zero) {
  std::vector<firmware::ClassTile::Fix> fixes;
  for (std::uint32_t index = 0; index < tile.lines.size(); ++index) {
    const hal::LineInfo& line = tile.lines[index];
    const auto time = std::chrono::floor<firmware::UnixTime::duration>(line.time);
    if (line.valid) fixes.push_back({index, clock_zero + time, line.pose});
  }
  return thin_fixes(fixes);
}

ProductType class_map_product() {
  return ProductType::of<ClassMapProduct>();
}

}  // namespace swathe::pipeline
