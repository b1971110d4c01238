#include "hal/formats/envi_header.hpp"

#include <limits>

#include "kernels/core/random.hpp"
#include "tests/support/refusal.hpp"

namespace swathe::hal {
namespace {

using test::refuses;

const std::string kLayout =
    "ENVI\nsamples = 5\nlines = 4\nbands = 3\ndata type = 4\ninterleave = bil\n";
const std::string kClean = kLayout + "wavelength = {450, 550.5, 650}\n";

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string utf16(const std::string& ascii) {
  std::string bytes = "\xFF\xFE";
  for (const char letter : ascii) bytes += {letter, '\0'};
  return bytes;
}

TEST(EnviHeader, a_control_character_in_a_key_is_a_space) {
  const CubeHeader header =
      parse_envi_header(replaced(kClean, "wavelength", "wavelength\x1e")).header;
  EXPECT_EQ(header.wavelengths_nm, (std::vector<double>{450, 550.5, 650}));
  EXPECT_TRUE(header.other_fields.empty());
}

TEST(EnviHeader, spellings_of_one_header_read_alike) {
  const std::string spellings[] = {
      kClean,
      "\xEF\xBB\xBF" + replaced(kClean, "\n", "\r\n"),
      replaced(kClean, "\n", "\r"),
      utf16(replaced(kClean, "\n", "\r\n")),
      replaced(kClean, " = ", "\t=\t"),
      replaced(replaced(kClean, "data type", "DATA  Type"), "bil", "BIL"),
      replaced(kClean, "lines = 4",
               "; lines = {9\nsensor type =\nlines = 4.0 ; of 9\nlines = 4.0 ; of 9"),
      kClean + "description = {25 \xB0 {sunny},\n lines = 99}",
      kClean + "description = {:-{ no sun}\n",
      kLayout + "wavelength =\n{\n450\n; green\n,550.5\n,+650,\n}",
      kLayout + "wavelength = [450 550.5 650]",
      kLayout + "wavelength = {0.45, 0.5505, 0.65}",
      kLayout + "wavelength = {0.45, 0.5505, 0.65}\nwavelength units = \xB5m",
      kLayout + "wavelength = {4500, 5505, 6500}\nwavelength units = Angstroms",
  };
  for (const std::string& text : spellings) {
    const CubeFile cube = parse_envi_header(text);
    EXPECT_EQ(cube.header.lines, 4U) << text;
    EXPECT_EQ(cube.header.format, (LineFormat{5, 3, SampleType::float32})) << text;
    EXPECT_EQ(cube.header.wavelengths_nm, (std::vector<double>{450, 550.5, 650})) << text;
    EXPECT_TRUE(cube.warnings.empty()) << text;
  }
}

TEST(EnviHeader, a_header_that_cannot_be_trusted_is_refused_with_the_cause) {
  const std::pair<std::string, const char*> faults[] = {
      {"", "not an ENVI header"},
      {"BYTEORDER I\nNROWS 5\n", "ESRI"},
      {replaced(kClean, "bands = 3", ""), "\"bands\" is missing"},
      {replaced(kClean, "interleave = bil", ""), "\"interleave\" is missing"},
      {replaced(kClean, "= 5", "= 2000000000"), "samples is \"2000000000\""},
      {replaced(kClean, "lines = 4", "lines = -4"), "lines is \"-4\""},
      {replaced(kClean, "type = 4", "type = 9"), "complex"},
      {replaced(kClean, "bil", "lib"), "bil, bip or bsq"},
      {replaced(kClean, "650}", "650"), "\"wavelength\" is never closed"},
      {replaced(kClean, "samples", "description = {open\nsamples"),
       "\"description\" is never closed"},
      {kClean + "lines = 5", "lines is given twice"},
      {kClean + "byte order = 2", "byte order"},
      {kClean + "data ignore value = -9,5", "data ignore value"},
      {kClean + "major frame offsets = {1}", "major frame offsets"},
      {kClean + "file type = TIFF", "TIFF"},
  };
  for (const auto& fault : faults) {
    EXPECT_TRUE(refuses([&] { parse_envi_header(fault.first); }, {fault.second})) << fault.first;
  }
}

TEST(EnviHeader, doubtful_wavelengths_are_left_out_with_a_warning) {
  for (const char* list : {"{450, 550}", "{450, nan, 650}", "{1, 2, 3}", "{450,5, 550,5, 650,5}"}) {
    const CubeFile cube = parse_envi_header(kLayout + "wavelength = " + list);
    EXPECT_TRUE(cube.header.wavelengths_nm.empty()) << list;
    EXPECT_EQ(cube.warnings.size(), 1U) << list;
  }
}

TEST(EnviHeader, bad_bands_and_the_no_data_value_are_as_stored) {
  const CubeHeader header =
      parse_envi_header(kClean + "bbl = {1., 0, 1e+00}\ndata ignore value = -3.4028235e+38").header;
  EXPECT_EQ(header.good_bands, (std::vector{true, false, true}));
  EXPECT_EQ(header.no_data, std::numeric_limits<float>::lowest());
}

TEST(EnviHeader, a_crop_moves_the_map_info) {
  const auto moved = [](const std::string& map_info) {
    const CubeHeader header = parse_envi_header(kClean + "map info = {" + map_info + "}").header;
    return cropped(header, {1, 2, 2, 2}).georeference.map_info;
  };
  EXPECT_EQ(moved("UTM,1,1,5000,9000,10,20,11,North"), "UTM, 1, 1, 5020, 8980, 10, 20, 11, North");
  EXPECT_EQ(moved("UTM,1,1,5000,9000,10,10,rotation=90"),
            "UTM, 1, 1, 5010, 9020, 10, 10, rotation=90");
  EXPECT_EQ(moved("somewhere"), "");
}

TEST(EnviHeader, random_damage_gives_a_sane_header_or_a_refusal) {
  constexpr std::string_view kLetters = "{}=,;\n 09-.e\xFF";
  kernels::Random random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text = kClean + "class names = {a, b}\nclass lookup = {1,2,3}\nfwhm = {1,1,1}";
    for (int hit = 0; hit < 3; ++hit)
      text[random.below(text.size())] = kLetters[random.below(kLetters.size())];
    try {
      const CubeHeader header = parse_envi_header(text).header;
      EXPECT_TRUE(header.wavelengths_nm.empty() ||
                  header.wavelengths_nm.size() == header.format.bands);
    } catch (const std::invalid_argument& error) {
      EXPECT_EQ(std::string_view(error.what()).find('\n'), std::string_view::npos);
    }
  }
}

}  // namespace
}  // namespace swathe::hal
