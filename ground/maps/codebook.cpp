#include "ground/maps/codebook.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "ground/maps/picture.hpp"

namespace swathe::ground {

std::array<std::size_t, 3> display_bands(const hal::CubeHeader& header) {
  const std::size_t bands = header.format.bands;
  const std::vector<double>& centres = header.wavelengths_nm;
  const auto nearest = [&](double nm) -> std::size_t {
    return std::ranges::min_element(centres, {},
                                    [nm](double centre) { return std::abs(centre - nm); }) -
           centres.begin();
  };
  if (nearest(640) != nearest(460)) return {nearest(640), nearest(550), nearest(460)};
  return {5 * bands / 6, bands / 2, bands / 6};
}

Legend codebook_legend(const kernels::Matrix<float>& codebook, const hal::CubeHeader& header) {
  Legend legend = completed({}, codebook.rows(), "Code");
  const std::array<std::size_t, 3> bands = display_bands(header);
  for (std::size_t channel = 0; channel < bands.size(); ++channel) {
    std::vector<float> values;
    for (std::size_t code = 0; code < codebook.rows(); ++code)
      values.push_back(codebook(code, bands[channel]));
    const Scale scale(values, {});
    for (std::size_t code = 0; code < codebook.rows(); ++code)
      (*legend[code].rgb)[channel] = scale.level(values[code]);
  }
  return legend;
}

hal::CubeHeader codebook_header(std::size_t codes, const hal::CubeHeader& cube) {
  return {.lines = codes,
          .format = {1, cube.format.bands, hal::SampleType::float32, hal::Orientation::pixel_rows},
          .description = "Codebook: line i is the spectrum of label i + 1",
          .wavelengths_nm = cube.wavelengths_nm,
          .fwhm_nm = cube.fwhm_nm,
          .good_bands = cube.good_bands};
}

}  // namespace swathe::ground
