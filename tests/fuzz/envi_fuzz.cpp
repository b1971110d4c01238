#include <stdexcept>

#include "hal/formats/envi_header.hpp"
#include "hal/formats/envi_writer.hpp"
#include "tests/fuzz/target.hpp"

namespace swathe::fuzz {
namespace {

void require_faithful_copy(const hal::CubeHeader& header) {
  hal::CubeHeader copy;
  try {
    copy = hal::parse_envi_header(hal::format_envi_header(header)).header;
  } catch (const std::invalid_argument& refusal) {
    throw std::runtime_error(std::string("a header's copy is refused: ") + refusal.what());
  }
  if (copy.lines != header.lines || copy.format.line_bytes() != header.format.line_bytes() ||
      copy.wavelengths_nm != header.wavelengths_nm || copy.gains != header.gains) {
    throw std::runtime_error("a header's copy differs");
  }
}

}  // namespace

void parse(std::string_view input) {
  require_faithful_copy(hal::parse_envi_header(input).header);
  static const auto data = put_file("cube.img", std::string(4096, 'x'));
  read_some_lines(put_file("cube.hdr", input));
}

std::vector<std::string> seeds() {
  const std::string size = "ENVI\nsamples = 4\nlines = 3\n";
  return {size +
              "bands = 2\ndata type = 12\ninterleave = bil\nbyte order = 1\nheader offset = 8\n"
              "wavelength units = um\nwavelength = {0.4,\n 0.5}\nfwhm = {0.01, 0.01}\n"
              "bbl = {1, 0}\ndata ignore value = -9999\nreflectance scale factor = 1e4\n"
              "data gain values = {1, 2}\ndata offset values = {0, 1}\n; a comment\n",
          size +
              "bands = 1\ndata type = 1\ninterleave = bsq\nfile type = ENVI Classification\n"
              "classes = 2\nclass names = {None, Oats}\nclass lookup = {0,0,0, 1,2,3}\n"
              "map info = {UTM, 1, 1, 500000, 4000000, 2, 2, 33, North, WGS-84, rotation=5}\n",
          size +
              "bands = 1\ndata type = 1\nswathe transform = {5, 2, 1, 6, 0.5, -3}\n"
              "swathe transform size = {4, 3}\nswathe projection = {UTM, 33, North, WGS-84}\n"
              "swathe part of line = {0.25, 0.5}\n",
          size + "bands = 1\ndata type = 4\nfile type = ENVI Spectral Library\n",
          size +
              "bands = 3\ndata type = 1\ninterleave = bsq\n"
              "band names = {Band 1 (450.0 Nanometers), 0.55 um, b3 - 650nm}\n",
          size +
              "bands = 3\r\ndata type = 4\r\ninterleave = bip\r\nfile compression = 0\r\n"
              "major frame offsets = {2, 2}\r\nminor frame offsets = {1, 0}\r\n"};
}

}  // namespace swathe::fuzz
