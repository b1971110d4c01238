#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <utility>

#include "firmware/wire/message.hpp"
#include "ground/station/product.hpp"
#include "hal/recording/track.hpp"
#include "hal/sensor/camera.hpp"

namespace swathe::ground {

std::filesystem::path flight_folder(const std::filesystem::path& station, std::uint64_t flight);

/// One flight's classes.img, classes.hdr and classes.png. The map is never held in memory.
class MapFolder {
 public:
  explicit MapFolder(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// Writes the lines in their place. Lines never drawn read as no data.
  void draw(const Raster& raster) const;

  /// Writes its lines' times and poses into the track, if it has any pose.
  void draw_track(const firmware::ClassTile& tile, const hal::Processing& processing) const;

  /// Makes what was drawn durable, and writes its header and picture.
  void publish(std::size_t lines, std::size_t samples, const firmware::Manifest& manifest) const;

  /// Writes classes.tif from what is published, if the flight has poses and a field of view.
  void project(const firmware::Manifest& manifest, const hal::Warn& warn) const;

  /// Makes the published files appear in another folder too, in place of any map there.
  void show_in(const std::filesystem::path& folder) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace swathe::ground
