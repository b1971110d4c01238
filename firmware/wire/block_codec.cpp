#include "firmware/wire/block_codec.hpp"

#include "firmware/wire/product_codec.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware::block_codec {

void check(const Catalogue& catalogue) {
  product_codec::check_extent(catalogue);
  kernels::require(
      catalogue.block_samples > 0 &&
          catalogue.blocks.size() == kernels::divide_up(catalogue.samples, catalogue.block_samples),
      "the catalogue's blocks do not fill its lines");
}

void check(const PixelBlock& block) {
  check_flight_size(block.first_line, 1);
  product_codec::check(block.piece);
}

void write(const Catalogue& catalogue, wire::Message& out) {
  wire::Catalogue& proto = *out.mutable_catalogue();
  proto.set_first_line(catalogue.first_line);
  proto.set_lines(catalogue.lines);
  proto.set_samples(catalogue.samples);
  proto.set_block_samples(catalogue.block_samples);
  for (const Catalogue::Block& block : catalogue.blocks) {
    wire::Catalogue::Block& entry = *proto.add_blocks();
    entry.set_detections(block.detections);
    for (const auto& [label, pixels] : block.classes) {
      entry.add_labels(label);
      entry.add_pixels(pixels);
    }
  }
}

Catalogue read(const wire::Catalogue& proto) {
  Catalogue catalogue{proto.first_line(), proto.lines(), proto.samples(), proto.block_samples()};
  for (const wire::Catalogue::Block& entry : proto.blocks()) {
    Catalogue::Block& block = catalogue.blocks.emplace_back();
    block.detections = entry.detections();
    kernels::require(entry.labels_size() == entry.pixels_size(), "the catalogue is malformed");
    for (int i = 0; i < entry.labels_size(); ++i) {
      kernels::require(entry.labels(i) <= kernels::kUnknown, "the catalogue is malformed");
      block.classes.push_back({static_cast<kernels::Label>(entry.labels(i)), entry.pixels(i)});
    }
  }
  return catalogue;
}

void write(const PixelBlock& block, wire::Message& out) {
  wire::Message piece;
  product_codec::write(block.piece, piece);
  wire::PixelBlock& proto = *out.mutable_pixel_block();
  proto.set_first_line(block.first_line);
  proto.set_first_sample(block.first_sample);
  proto.mutable_piece()->Swap(piece.mutable_pixel_piece());
}

PixelBlock read(const wire::PixelBlock& proto) {
  return {proto.first_line(), proto.first_sample(), product_codec::read(proto.piece())};
}

}  // namespace swathe::firmware::block_codec
