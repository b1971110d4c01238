#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "firmware/preflight/camera_check.hpp"
#include "hal/pose/pose_source.hpp"
#include "pipeline/products/product_set.hpp"
#include "pipeline/runtime/processor.hpp"

namespace swathe::firmware {

/// So many messages, and their bytes on the link.
struct Traffic {
  double messages = 0;
  double bytes = 0;
};

/// What the products made of a few tiles.
struct ProductSample {
  bool is_noise = false;  ///< The sensor gave no lines. Noise codes far worse than a scene.
  std::size_t lines = 0;
  /// For the quickest full tile of real lines, from its start to its messages.
  std::optional<double> tile_s = {};
  Traffic alerts = {};
  Traffic others = {};
  double no_data_share = 0;                ///< Of the map's pixels.
  std::optional<double> drift_share = {};  ///< The mean over the tiles.
};

/// How a message goes onto the link.
struct Framing {
  std::string vehicle;
  std::size_t packet_bytes = 0;
  std::size_t bytes_per_packet = 0;  ///< That the link adds.

  std::size_t bytes_of(std::string payload, Priority priority) const;
};

/// Maps and encodes the lines that were kept, as a flight would on this tier. `pose` may be null.
ProductSample sample_products(CameraReading reading, const hal::PoseSource* pose,
                              const pipeline::TileFormat& format, pipeline::Processor& processor,
                              pipeline::ProductSet& products, std::size_t tier,
                              const Framing& framing);

}  // namespace swathe::firmware
