#include "ground/formats/import.hpp"

#include <functional>
#include <list>
#include <map>

#include <fcntl.h>

#include "ground/formats/converter.hpp"
#include "ground/formats/label_table.hpp"
#include "hal/formats/envi_writer.hpp"
#include "hal/storage/descriptor.hpp"
#include "hal/text/text.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;
using Warnings = std::vector<std::string>;

enum class Kind : std::uint8_t { native, geotiff, matlab, table };

struct Source {
  fs::path file;
  Kind kind = Kind::native;
  std::string variable = {};
};

Source identify(const fs::path& path) {
  const std::string name = path.string();
  std::error_code unreadable;
  if (const std::size_t at = hal::lower_case(name).rfind(".mat:");
      at != std::string::npos && !fs::exists(path, unreadable)) {
    return {hal::InputFile(name.substr(0, at + 4)).path(), Kind::matlab, name.substr(at + 5)};
  }
  const std::string extension = hal::lower_case(path.extension().string());
  const std::string start = hal::InputFile(path).beginning(8);
  if (extension == ".mat" || start.starts_with("MATLAB ")) return {path, Kind::matlab};
  if (extension == ".csv" || extension == ".tsv" || extension == ".txt") return {path, Kind::table};
  // Raw ENVI data can begin with any bytes at all.
  const bool looks_like_tiff = start.starts_with("II*") || start.starts_with("II+") ||
                               start.starts_with(std::string_view("MM\0", 3));
  const bool is_tiff = extension == ".tif" || extension == ".tiff" ||
                       (looks_like_tiff && !hal::envi_header_beside(path));
  return {path, is_tiff ? Kind::geotiff : Kind::native};
}

/// An ENVI copy whose data has no name on the disk, and so goes with the process however that ends.
class Copy {
 public:
  Copy(const fs::path& original, const std::function<Warnings(const fs::path& header)>& write)
      : header_(folder_.path() / (original.filename().string().substr(0, 200) + ".hdr")) {
    const Warnings warnings = write(header_);
    const fs::path data = hal::envi_paths(header_).data;
    data_ = hal::Descriptor(open(data.c_str(), O_RDONLY | O_CLOEXEC));
    std::error_code no_proc;
    const fs::path alias = fs::canonical("/proc/self/fd", no_proc) / std::to_string(data_.get());
    if (!no_proc) {
      fs::remove(data);
      fs::create_symlink(alias, data);
    }
    cube_ = hal::inspect_cube(header_);
    cube_.header_path = original;
    cube_.warnings.insert(cube_.warnings.end(), warnings.begin(), warnings.end());
  }

  const fs::path& header() const { return header_; }
  const hal::CubeFile& cube() const { return cube_; }

 private:
  ScratchFolder folder_;
  fs::path header_;
  hal::Descriptor data_;
  hal::CubeFile cube_;
};

const Copy& copy_of_table(const fs::path& path, const hal::CubeHeader& image, const Legend& known) {
  static std::list<Copy> copies;
  return copies.emplace_back(path, [&](const fs::path& header) {
    convert_label_table(path, image, known, header);
    return Warnings{};
  });
}

/// `wanted` is "cube" or "map", for a MATLAB file that holds both.
const Copy& copy_of(const Source& source, const std::string& wanted) {
  if (source.kind == Kind::table) return copy_of_table(source.file, {}, {});
  static std::map<std::array<std::string, 3>, Copy> copies;
  const auto convert = [&](const fs::path& header) {
    return source.kind == Kind::geotiff
               ? run_converter(kGdal, source.file, {"import", source.file, header})
               : run_converter(kMatio, source.file, {source.file, header, source.variable, wanted});
  };
  return copies.try_emplace({source.file, source.variable, wanted}, source.file, convert)
      .first->second;
}

}  // namespace

hal::CubeFile open_cube(const fs::path& path) {
  const Source source = identify(path);
  return source.kind == Kind::native ? hal::inspect_cube(path) : copy_of(source, "cube").cube();
}

hal::CubeFile open_labels(const fs::path& path, const hal::CubeHeader& image, const Legend& known) {
  const Source source = identify(path);
  if (source.kind == Kind::table) return copy_of_table(path, image, known).cube();
  hal::CubeFile map =
      source.kind == Kind::native ? hal::inspect_cube(path) : copy_of(source, "map").cube();
  const bool same_size =
      map.header.lines == image.lines && map.header.format.samples == image.format.samples;
  if (same_size && map.header.georeference.map_info.empty())
    map.header.georeference = image.georeference;
  return map;
}

fs::path replayable(const fs::path& path) {
  const Source source = identify(path);
  return source.kind == Kind::native ? path : copy_of(source, "cube").header();
}

}  // namespace swathe::ground
