#include "hal/formats/envi_writer.hpp"

#include "hal/formats/envi_header.hpp"
#include "tests/support/data.hpp"
#include "tests/support/refusal.hpp"

namespace swathe::hal {
namespace {

const std::vector<std::uint16_t> kLabels{0, 1, 2, 65535, 2, 1};
const auto kLabelBytes = std::as_bytes(std::span(kLabels));

TEST(EnviWriter, a_map_reads_back_with_its_legend_and_place) {
  const test::TemporaryFolder folder;
  const CubeHeader header =
      classification_header(2, 3, {{"Maïs", {{1, 2, 3}}}, {"Oats", {{4, 5, 255}}}},
                            {"UTM, 1, 1, 5, 6, 7, 8", "GEOGCS[\"a\",1]"});
  write_envi(folder / "new/map.hdr", header, kLabelBytes);

  EXPECT_EQ(test::load_labels(folder / "new/map.img"), kLabels);
  const CubeHeader read = inspect_cube(folder / "new/map.hdr").header;
  ASSERT_EQ(read.classes.size(), 3U);
  EXPECT_EQ(read.classes[1], header.classes[1]);
  EXPECT_EQ(read.classes[2], header.classes[2]);
  EXPECT_EQ(read.georeference.map_info, header.georeference.map_info);
  EXPECT_EQ(read.georeference.coordinate_system, header.georeference.coordinate_system);
}

TEST(EnviWriter, no_text_can_break_the_header) {
  CubeHeader header = classification_header(2, 3, {{"a, b"}, {"}\nlines = 9"}, {"{"}, {""}});
  header.description = "}\nbands = 2\n{";
  header.georeference.map_info = "x}\r\nsamples = 1";

  const CubeHeader read = parse_envi_header(format_envi_header(header)).header;
  EXPECT_EQ(read.lines, 2U);
  EXPECT_EQ(read.format, header.format);
  EXPECT_EQ(read.classes,
            (std::vector<ClassEntry>{{"No data"}, {"a; b"}, {") lines = 9"}, {"("}, {"Unnamed"}}));
}

TEST(EnviWriter, long_lists_and_foreign_fields_survive_a_copy) {
  CubeHeader header{.lines = 1, .format = {1, 3000, SampleType::float64, Orientation::pixel_rows}};
  for (int band = 0; band < 3000; ++band) header.wavelengths_nm.push_back(400 + band / 3.0);
  header.no_data = -9999;
  header.other_fields = {{"sensor type", "FX10"}, {"default bands", "{1, 2, 3}"}};

  const CubeHeader read = parse_envi_header(format_envi_header(header)).header;
  EXPECT_EQ(read.format, header.format);
  EXPECT_EQ(read.wavelengths_nm, header.wavelengths_nm);
  EXPECT_EQ(read.no_data, header.no_data);
  EXPECT_EQ(read.other_fields, header.other_fields);
}

TEST(EnviWriter, an_unfinished_file_leaves_the_old_one_and_nothing_else) {
  const test::TemporaryFolder folder;
  write_envi(folder / "map", classification_header(2, 3, {}), kLabelBytes);
  {
    EnviWriter writer(folder / "map.hdr", classification_header(4, 3, {}));
    writer.write(kLabelBytes);
    EXPECT_THROW(writer.commit(), std::logic_error);
  }
  EXPECT_EQ(folder.names(), (std::vector<std::string>{"map.hdr", "map.img"}));
  EXPECT_EQ(test::load_labels(folder / "map.hdr"), kLabels);
}

TEST(OutputFile, a_path_that_is_no_plain_file_is_refused) {
  const test::TemporaryFolder folder;
  folder.write("file", "");
  EXPECT_TRUE(test::refuses([&] { OutputFile file(folder.path()); }, {"cannot be written"}));
  EXPECT_TRUE(test::refuses([&] { OutputFile file(folder / "file/a"); }, {"file/a"}));
}

}  // namespace
}  // namespace swathe::hal
