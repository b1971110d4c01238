#include "pipeline/products/catalogue.hpp"

#include <algorithm>
#include <map>

#include "pipeline/products/built_in.hpp"

namespace swathe::pipeline {
namespace {

/// What each block of a tile holds. It comes after the products whose findings it counts.
class CatalogueProduct final : public ProductModule {
 public:
  static void read_options(OptionReader& mission, ProductOptions& options) {
    auto& own = options.of<CatalogueOptions>();
    mission.flag("products.catalogue", own.is_on);
    mission.count("blocks.samples", own.block_samples, 8, 65536);
  }
  static bool is_on(const ProductOptions& options) { return options.of<CatalogueOptions>().is_on; }

  CatalogueProduct(const ProductContext& context, Request& /*request*/)
      : block_samples_(context.options.of<CatalogueOptions>().block_samples) {}

  std::size_t coding_bytes(const TileFormat& format) const override { return format.pixels(); }

  void encode(const MappedTile& mapped, ProductMessages& out) override {
    const kernels::MatrixView<const Label> labels = class_labels(mapped.outputs);
    firmware::Catalogue catalogue{mapped.outputs.first_line, labels.rows, labels.cols,
                                  block_samples_};
    for (std::size_t first = 0; first < labels.cols; first += block_samples_) {
      std::map<Label, std::uint32_t> pixels;
      for (std::size_t line = 0; line < labels.rows; ++line) {
        for (std::size_t s = first; s < std::min(first + block_samples_, labels.cols); ++s)
          ++pixels[labels(line, s)];
      }
      pixels.erase(kNoData);
      firmware::Catalogue::Block& block = catalogue.blocks.emplace_back();
      for (const auto& [label, count] : pixels) block.classes.push_back({label, count});
    }
    for (const std::size_t sample : out.found_samples)
      ++catalogue.blocks.at(sample / block_samples_).detections;
    out.send(catalogue, firmware::Priority::alert);
  }

 private:
  std::size_t block_samples_;
};

}  // namespace

ProductType catalogue_product() {
  return ProductType::of<CatalogueProduct>();
}

}  // namespace swathe::pipeline
