#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hal/formats/cube_header.hpp"

namespace swathe::hal {

enum class Interleave {
  bil,
  bip,
  bsq,
  fortran,  ///< NumPy's column-major order: lines vary fastest, then samples, then bands.
};

std::string_view to_string(Interleave interleave);

/// Bytes to skip around each frame.
struct Padding {
  std::uint64_t before = 0;
  std::uint64_t after = 0;
};

/// How a file stores a cube's values.
///
/// A file is a row of major frames, each a row of minor frames: lines of bands in BIL, lines of
/// pixels in BIP, bands of lines in BSQ, and bands of columns in Fortran order.
struct Storage {
  Interleave interleave = Interleave::bil;
  bool big_endian = false;
  bool gzip = false;
  std::uint64_t offset_bytes = 0;
  Padding major = {};
  Padding minor = {};
};

/// Where the frames of one cube lie in its uncompressed data.
class Frames {
 public:
  Frames(const CubeHeader& header, const Storage& storage);

  std::uint64_t minors() const { return minors_; }
  std::uint64_t minor_bytes() const { return minor_bytes_; }
  std::uint64_t minor_stride() const { return minor_stride_; }
  std::uint64_t offset(std::uint64_t major, std::uint64_t minor) const {
    return first_ + major * major_stride_ + minor * minor_stride_;
  }
  /// The offset just after the last value.
  std::uint64_t end() const { return offset(majors_ - 1, minors_ - 1) + minor_bytes_; }

 private:
  std::uint64_t majors_ = 0;
  std::uint64_t minors_ = 0;
  std::uint64_t minor_bytes_ = 0;
  std::uint64_t minor_stride_ = 0;
  std::uint64_t major_stride_ = 0;
  std::uint64_t first_ = 0;
};

/// A cube on disk.
struct CubeFile {
  std::filesystem::path header_path = {};
  std::filesystem::path data_path = {};  ///< The same as `header_path` for a .npy file.
  CubeHeader header = {};
  Storage storage = {};
  std::vector<std::string> warnings = {};  ///< What in the header was doubtful and left out.
  /// Only for a flight's recording, whose lines are all that its data file has whole.
  std::filesystem::path track_path = {};
  std::size_t recorded_tile_lines = 0;
  /// Those with no data in any pixel, from 0, once someone has read the values to find them.
  std::vector<std::size_t> empty_bands = {};
  bool is_spectral_library = false;  ///< Each line is then one spectrum.
};

/// The field of an ENVI header that marks a flight's recording.
inline constexpr const char* kRecordingField = "swathe recording tile lines";

/// Reads an ENVI header that need have no data file.
CubeFile read_envi_header(const std::filesystem::path& path);

/// The ENVI header that belongs to a data file, if there is one.
std::optional<std::filesystem::path> envi_header_beside(const std::filesystem::path& data);

/// Reads the header of an ENVI cube, named by either of its files, or of a NumPy .npy file.
/// Throws std::invalid_argument, naming the file and the cause, unless the values can be read too.
CubeFile inspect_cube(const std::filesystem::path& path);

}  // namespace swathe::hal
