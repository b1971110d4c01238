#include "hal/formats/npy_header.hpp"

#include <array>
#include <stdexcept>
#include <utility>

#include "hal/text/text.hpp"

namespace swathe::hal {
namespace {

constexpr std::array<std::pair<std::string_view, SampleType>, 10> kTypes{{
    {"b1", SampleType::uint8},
    {"u1", SampleType::uint8},
    {"i2", SampleType::int16},
    {"u2", SampleType::uint16},
    {"i4", SampleType::int32},
    {"u4", SampleType::uint32},
    {"i8", SampleType::int64},
    {"u8", SampleType::uint64},
    {"f4", SampleType::float32},
    {"f8", SampleType::float64},
}};

/// The Python dictionary that follows the magic, the version and its own length.
std::string_view dictionary_of(std::string_view bytes) {
  const std::size_t version_at = kNpyMagic.size();
  const std::size_t length_at = version_at + 2;
  if (bytes.size() < length_at + 4) throw std::invalid_argument("its NumPy header is truncated");
  const auto version = static_cast<unsigned char>(bytes[version_at]);
  if (version < 1 || version > 3) {
    throw std::invalid_argument("its NumPy format version is " + std::to_string(version) +
                                "; 1 to 3 can be read");
  }
  const std::size_t start = length_at + (version == 1 ? 2 : 4);
  std::size_t length = 0;
  for (std::size_t at = start; at-- > length_at;) {
    length = length << 8U | static_cast<unsigned char>(bytes[at]);
  }
  if (length > bytes.size() - start) {
    throw std::invalid_argument("its NumPy header is truncated, or longer than " +
                                std::to_string(kMostNpyHeaderBytes) + " bytes");
  }
  return bytes.substr(start, length);
}

/// The text of one value, without its quotes or brackets.
std::string_view value_of(std::string_view dictionary, const std::string& key) {
  const std::size_t colon = dictionary.find(':', dictionary.find(key));
  if (colon == std::string_view::npos) {
    throw std::invalid_argument("its NumPy header has no \"" + key + '"');
  }
  std::string_view rest = trimmed(dictionary.substr(colon + 1));
  if (rest.find_first_of("('\"") != 0) return trimmed(rest.substr(0, rest.find_first_of(",}")));
  const char closer = rest[0] == '(' ? ')' : rest[0];
  rest.remove_prefix(1);
  return rest.substr(0, rest.find(closer));
}

std::vector<std::size_t> shape_of(std::string_view tuple) {
  std::vector<std::size_t> sizes;
  for (std::string_view part : split(tuple, ",")) {
    if (part.ends_with('L')) part.remove_suffix(1);  // As Python 2 wrote them.
    if (!part.empty()) sizes.push_back(parse_count(part).value_or(0));
  }
  return sizes;
}

}  // namespace

SampleType npy_type(std::string_view descriptor) {
  for (const auto& [code, type] : kTypes) {
    if (descriptor.size() == 3 && descriptor.ends_with(code)) return type;
  }
  throw std::invalid_argument(
      "its NumPy type is " + in_quotes(descriptor) +
      "; save it as bool, uint8, an integer of 16 to 64 bits, float32 or float64");
}

NpyArray parse_npy_array(std::string_view bytes) {
  const std::string_view dictionary = dictionary_of(bytes);
  const std::string_view descriptor = value_of(dictionary, "descr");
  const std::string_view order = value_of(dictionary, "fortran_order");
  if (order != "True" && order != "False") {
    throw std::invalid_argument("fortran_order is " + in_quotes(order) + ", not True or False");
  }
  return {.descriptor = std::string(descriptor),
          .shape = shape_of(value_of(dictionary, "shape")),
          .is_fortran = order == "True",
          .offset_bytes = (dictionary.data() - bytes.data()) + dictionary.size()};
}

CubeFile parse_npy_header(std::string_view bytes) {
  auto [descriptor, shape, fortran, offset_bytes] = parse_npy_array(bytes);
  if (shape.size() == 2) shape.push_back(1);
  if (shape.size() != 3) {
    throw std::invalid_argument("its shape is " +
                                in_quotes(value_of(dictionary_of(bytes), "shape")) +
                                "; it must be lines, samples and, for a cube, bands");
  }

  CubeFile cube;
  cube.header.lines = shape[0];
  cube.header.format = {shape[1], shape[2], npy_type(descriptor),
                        fortran ? Orientation::band_rows : Orientation::pixel_rows};
  require_within_limits(cube.header);
  cube.storage.interleave = fortran ? Interleave::fortran : Interleave::bip;
  cube.storage.big_endian = descriptor.starts_with('>');
  cube.storage.offset_bytes = offset_bytes;
  return cube;
}

}  // namespace swathe::hal
