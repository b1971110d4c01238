#include <cmath>
#include <fstream>

#include <nlohmann/json.hpp>

#include "hal/formats/cube_reader.hpp"
#include "hal/formats/samples.hpp"
#include "tests/support/data.hpp"
#include "tests/support/refusal.hpp"

namespace swathe::hal {
namespace {

std::vector<double> stored_line(CubeReader& reader, std::size_t line) {
  const LineFormat& format = reader.header().format;
  std::vector<std::byte> bytes(format.line_bytes());
  std::vector<double> values(format.samples * format.bands);
  reader.read_line(line, bytes);
  decode_line(format, bytes, std::nullopt, values);
  return values;
}

TEST(EnviReference, files_from_instruments_read_as_in_gdal) {
  SWATHE_NEED_DATA();
  const auto files =
      nlohmann::json::parse(std::ifstream(test::data_path("envi/real/expected.json")));
  ASSERT_FALSE(files.empty());
  for (const auto& [name, expected] : files.items()) {
    SCOPED_TRACE(name);
    CubeReader reader(test::data_path("envi/real") / name);
    const CubeHeader& header = reader.header();
    ASSERT_EQ((std::vector{header.lines, header.format.samples, header.format.bands}),
              expected["shape"].get<std::vector<std::size_t>>());
    double sum = 0;
    for (std::size_t line = 0; line < header.lines; ++line) {
      for (const double value : stored_line(reader, line)) sum += value;
    }
    EXPECT_NEAR(sum, expected["sum"].get<double>(), 1e-9 * std::abs(sum));
    const auto at = expected["at"].get<std::vector<std::size_t>>();
    EXPECT_EQ(stored_line(reader, at[0])[at[1] * header.format.bands + at[2]],
              expected["value"].get<double>());
    EXPECT_EQ(reader.file().warnings, std::vector<std::string>{});
  }
}

TEST(EnviReference, every_spelling_of_one_cube_reads_alike_by_either_name) {
  SWATHE_NEED_DATA();
  for (const auto& entry :
       std::filesystem::directory_iterator(test::data_path("envi/variants/same"))) {
    SCOPED_TRACE(entry.path());
    EXPECT_EQ(inspect_cube(entry).header.wavelengths_nm, (std::vector<double>{450, 550.5, 650}));
    const test::Cube cube = test::load_cube(std::filesystem::absolute(entry));
    ASSERT_EQ(cube.pixels.flat().size(), 60U);
    for (std::size_t i = 0; i < 60; ++i) {
      ASSERT_EQ(cube.pixels.flat()[i], 130 + 30 * (i / 15) + 4 * (i / 3 % 5) + i % 3);
    }
  }
}

TEST(EnviReference, faulty_files_are_refused_with_the_cause) {
  SWATHE_NEED_DATA();
  const std::pair<std::string, const char*> faults[] = {
      {"real/not_envi", "ESRI"},
      {"variants/refused/complex", "complex values"},
      {"variants/refused/huge", "2000000000"},
      {"variants/refused/no_bands", "\"bands\" is missing"},
      {"variants/refused/no_data_file", "data file is missing"},
      {"variants/refused/open_brace", "never closed"},
      {"variants/refused/truncated", "is truncated"}};
  for (const auto& fault : faults) {
    EXPECT_TRUE(
        test::refuses([&] { inspect_cube(test::data_path("envi/" + fault.first + ".hdr")); },
                      {fault.first, fault.second}));
  }
}

}  // namespace
}  // namespace swathe::hal
