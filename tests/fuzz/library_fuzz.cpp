#include "hal/spectra/spectrum_source.hpp"
#include "pipeline/spectra/resample.hpp"
#include "tests/fuzz/target.hpp"

namespace swathe::fuzz {

/// A text or a table of spectra, or the header of an ENVI library.
void parse(std::string_view input) {
  put_file("library.sli", std::string(4096, '>'));
  const bool is_header = input.starts_with("ENVI");
  const hal::SpectrumSource source(put_file(is_header ? "library.hdr" : "library.txt", input));
  pipeline::BandTable table =
      pipeline::band_table({.format = {1, 4}, .wavelengths_nm = {400, 410, 420, 430}});
  table.is_reflectance = true;
  for (const hal::Spectrum& spectrum : source.read(32)) resample_target(spectrum, table);
}

std::vector<std::string> seeds() {
  return {"wavelength,tarp,\"soil, wet (%)\"\n395,0.1,20\n415,0.2,NA\n435,0.3,22\n",
          "Wavelength;Value\n0,395;0,1\n0,435;0,3\n",
          std::string("Name: lichen\nY Units: Reflectance (percent)\nNumber of X Values: 3\n\n") +
              " 0.44\t12\n 0.395\t9\n 0.39\t-1.23e34\n",
          std::string("ENVI\nsamples = 3\nlines = 2\nbands = 1\ndata type = 4\n") +
              "file type = ENVI Spectral Library\nspectra names = {a, b}\n" +
              "wavelength = {0.39, 0.41, 0.44}\n"};
}

}  // namespace swathe::fuzz
