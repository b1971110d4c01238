// What Swathe itself parses on the way to a file that GDAL reads: its signature, its bands' names
// and the header beside it. The members of a .npz archive have npy_fuzz.cpp.

#include <stdexcept>

#include "ground/formats/sidecar.hpp"
#include "hal/formats/band_names.hpp"
#include "hal/formats/foreign_format.hpp"
#include "hal/text/text.hpp"
#include "tests/fuzz/target.hpp"

namespace swathe::fuzz {

void parse(std::string_view input) {
  hal::foreign_format(hal::InputFile(put_file("download", input)));

  const auto names = hal::split(input, "\n");
  const std::vector<double> centres = hal::wavelengths_in_names(names);
  if (!centres.empty() && centres.size() != names.size())
    throw std::runtime_error("only some bands have wavelengths");

  if (!input.starts_with("ENVI")) return;
  const auto header = put_file("image.hdr", input);
  ground::tiff_of_sidecar(header);
  ground::read_sidecar(header);
}

std::vector<std::string> seeds() {
  return {"\x89HDF\r\n", "Band 1 (450.0 Nanometers)\n0,55 um\n3 - 1,250nm\nwl_1300.5",
          "ENVI\nsamples = 4\nlines = 3\nbands = 2\nfile type = TIFF\ndata type = 12\n"
          "interleave = bip\nwavelength = {0.45,\n 0.54}\ndata ignore value = 9999\n"};
}

}  // namespace swathe::fuzz
