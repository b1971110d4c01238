#include "hal/formats/band_names.hpp"

#include <string>

#include <gtest/gtest.h>

#include "hal/formats/envi_header.hpp"

namespace swathe::hal {
namespace {

using BandNames = std::vector<std::string_view>;

TEST(BandNames, give_wavelengths_as_programs_write_them) {
  for (const BandNames& names : std::vector<BandNames>{
           {"Band 1 (450.5 Nanometers)", "Band 2 (0.55 Micrometers)", "1250 nm (1250.0 nm)"},
           {"Band 1 (450.500000)", "Resize (Band 2:a.img) (0.55)", "1.25"},
           {"450,5 nm", "0,55 µm", "1,250 nm"},
           {"B1_450.5nm", "FWHM 10 nm, centre 550 nm", "Band 3 - 1.25 um"},
           {"wl_450.5", "wavelength=550", "1250"}}) {
    EXPECT_EQ(wavelengths_in_names(names), (std::vector<double>{450.5, 550, 1250})) << names[0];
  }
}

TEST(BandNames, numbers_that_are_no_wavelengths_give_none) {
  for (const BandNames& names : std::vector<BandNames>{{"1", "2", "3"},
                                                       {"Band 310", "Band 320", "Band 330"},
                                                       {"2015", "2016", "2017"},
                                                       {"450-520 nm"},
                                                       {"0.45 to 0.52 um"},
                                                       {"450 nm - 520 nm"},
                                                       {"450_5nm"},
                                                       {"450 nm", "550 nm", "NDVI"}}) {
    EXPECT_TRUE(wavelengths_in_names(names).empty()) << names[0];
  }
}

TEST(BandNames, a_control_character_counts_as_a_space) {
  const CubeFile file = parse_envi_header(
      "ENVI\nsamples = 1\nlines = 1\nbands = 2\ndata type = 1\ninterleave = bsq\n"
      "band names = {450\031nm, 550 nm}\n");
  EXPECT_EQ(file.header.wavelengths_nm, (std::vector<double>{450, 550}));
}

TEST(BandNames, a_high_band_number_begins_no_range) {
  std::vector<std::string> names;
  for (int band = 1; band <= 300; ++band)
    names.push_back("Band " + std::to_string(band) + " - " + std::to_string(400 + band) + " nm");
  const std::vector<double> centres = wavelengths_in_names({names.begin(), names.end()});
  ASSERT_EQ(centres.size(), 300U);
  EXPECT_EQ(centres.back(), 700);
}

}  // namespace
}  // namespace swathe::hal
