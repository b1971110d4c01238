#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <utility>

#include "firmware/wire/message.hpp"
#include "ground/station/product.hpp"
#include "hal/recording/track.hpp"
#include "hal/sensor/camera.hpp"

namespace swathe::ground {

std::filesystem::path flight_folder(const std::filesystem::path& station, std::uint64_t flight);

/// One flight's maps, track and log. No map is ever held in memory.
class MapFolder {
 public:
  explicit MapFolder(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// Stores and logs one message, and gives its product if it is one. Throws std::invalid_argument
  /// for a message that cannot be decoded, contradicts its product or breaks a limit.
  std::optional<DecodedProduct> store(const firmware::Envelope& envelope,
                                      const firmware::AnyMessage& message) const;

  /// Makes what was stored durable, and writes headers, pictures and lists.
  void publish(std::size_t lines, std::size_t samples, const firmware::Manifest& manifest) const;

  /// Writes a GeoTIFF of the classes and of each described raster as they are published, if the
  /// flight has poses and a field of view.
  void project(const firmware::Manifest& manifest, const hal::Warn& warn) const;

  /// Makes the published files appear in another folder too, in place of any map there. A described
  /// product is left out, with a warning, if a file that no station wrote is in its way.
  void show_in(const std::filesystem::path& folder, const hal::Warn& warn = {}) const;

 private:
  void draw_track(const firmware::ClassTile& tile, const hal::Processing& processing) const;

  std::filesystem::path folder_;
};

}  // namespace swathe::ground
