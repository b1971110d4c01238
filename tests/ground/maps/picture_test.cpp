#include "ground/maps/picture.hpp"

#include <cmath>

#include <png.h>

#include "ground/maps/legend.hpp"
#include "hal/formats/envi_writer.hpp"
#include "tests/support/data.hpp"

namespace swathe::ground {
namespace {

class Picture : public testing::Test {
 protected:
  template <class T>
  void write(const hal::CubeHeader& header, const std::vector<T>& values) {
    hal::write_envi(envi_, header, std::as_bytes(std::span(values)));
  }

  std::vector<Rgb> colors() const {
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    EXPECT_NE(png_image_begin_read_from_file(&image, png_.c_str()), 0);
    image.format = PNG_FORMAT_RGB;
    std::vector<Rgb> pixels(std::size_t{image.width} * image.height);
    EXPECT_NE(png_image_finish_read(&image, nullptr, pixels.data(), 0, nullptr), 0);
    return pixels;
  }

  test::TemporaryFolder folder_;
  std::filesystem::path envi_ = folder_ / "a.hdr";
  std::filesystem::path png_ = folder_ / "a.png";
};

TEST_F(Picture, labels_get_their_class_colours) {
  write<std::uint16_t>(hal::classification_header(2, 2, {{"Oats", {{9, 8, 7}}}}), {0, 1, 2, 65535});
  draw_labels(envi_, png_);
  EXPECT_EQ(colors(), (std::vector<Rgb>{kNoDataColor, {9, 8, 7}, label_color(2), kUnknownColor}));
}

TEST_F(Picture, a_very_long_map_is_thinned) {
  write(hal::classification_header(40'001, 3, {}), std::vector<std::uint16_t>(120'003, 1));
  draw_labels(envi_, png_);
  EXPECT_EQ(colors().size(), 20'001U * 2);
}

TEST_F(Picture, values_are_stretched_and_no_data_is_black) {
  write<float>({.lines = 1, .format = {4, 1, hal::SampleType::float32}, .no_data = 99},
               {-5, 0, 5, 99});
  draw_bands(envi_, png_);
  EXPECT_EQ(colors(),
            (std::vector<Rgb>{{0, 0, 0}, {127, 127, 127}, {255, 255, 255}, kNoDataColor}));
}

TEST(Scale, passes_over_values_that_are_not_finite) {
  const Scale scale({NAN, 10, INFINITY, 0, -INFINITY}, {0, 0});
  EXPECT_EQ(scale.level(5), 127);
  EXPECT_EQ(scale.level(10), 255);
  EXPECT_EQ(scale.level(NAN), 0);
}

TEST(Legend, the_first_colours_are_far_from_each_other_and_from_black_and_white) {
  std::vector<Rgb> earlier{kNoDataColor, kUnknownColor};
  for (std::size_t label = 1; label <= 20; ++label) {
    const Rgb color = label_color(label);
    for (const Rgb other : earlier) {
      EXPECT_GT(std::hypot(color[0] - other[0], color[1] - other[1], color[2] - other[2]), 45)
          << label;
    }
    earlier.push_back(color);
  }
}

}  // namespace
}  // namespace swathe::ground
