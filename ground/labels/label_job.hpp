#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace swathe::ground {

/// As a coordinate system, it says that x and y are samples and lines.
inline constexpr const char* kPixelSystem = "pixels";

/// Has swathe-gdal lay labels on the pixels of an image.
struct LabelJob {
  enum class Kind { raster, vector, table };

  Kind kind = Kind::raster;
  std::filesystem::path source = {};  ///< A raster is ENVI.
  std::string layer = {};
  std::string class_field = {};
  std::string system = {};            ///< Instead of the source's own.
  std::filesystem::path image = {};   ///< An ENVI header with its size and place.
  std::filesystem::path track = {};   ///< Empty unless the image's poses place it.
  std::filesystem::path output = {};  ///< The ENVI header to write.
  // As the user knows the two files.
  std::string source_name = {};
  std::string image_name = {};
};

/// Gives its warnings.
std::vector<std::string> run_label_job(const LabelJob& job);

/// The job that swathe-gdal's arguments stand for.
LabelJob label_job_of(const std::vector<std::string>& arguments);

}  // namespace swathe::ground
