#include "kernels/quantize/quantize.hpp"

#include <algorithm>
#include <cmath>

#include "ground/analysis/analysis.hpp"
#include "ground/commands/commands.hpp"
#include "ground/maps/picture.hpp"
#include "hal/storage/envi_writer.hpp"

namespace swathe::ground {
namespace {

using kernels::ComponentMethod;

/// The bands to show as red, green and blue: those colours, or else three spread over the spectrum.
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

/// Gives each code the colour of its spectrum, so that the map looks like the scene.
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

class QuantizeCommand final : public Analysis {
  void declare_own(Options& options) override {
    options.count("--codes", params_.codes, 1, kernels::kMostCodes, "Size of the codebook");
    options.count("--iterations", params_.iterations, 0, 10000,
                  "The most Lloyd iterations after splitting");
    options.choice<ComponentMethod>("--component", params_.component,
                                    {{"auto", ComponentMethod::automatic},
                                     {"covariance", ComponentMethod::covariance},
                                     {"em", ComponentMethod::iteration}},
                                    "How a cluster's principal component is found");
  }

  Report analyse() override {
    claim_output_and_picture();
    const std::filesystem::path codebook_path = files().output_envi(output(), "_codebook");
    Pixels pixels = read_all(0, "use --crop");
    const auto samples = pixels.pack();
    const kernels::Quantization result =
        compute([&] { return kernels::quantize(exec(), samples, params_); });

    std::vector<Label> labels;
    for (const std::int32_t code : result.codes) labels.push_back(static_cast<Label>(code + 1));
    labels = pixels.spread<Label>({labels.data(), labels.size(), 1}, kernels::kNoData);
    hal::write_envi(codebook_path, codebook_header(result.codebook.rows(), header()),
                    std::as_bytes(result.codebook.flat()));
    hal::write_envi(
        output(), labels_header(codebook_legend(result.codebook, header()), "Vector quantisation"),
        std::as_bytes(std::span(labels)));
    draw_labels(output(), picture());
    return Report()
        .add("codes", result.codebook.rows())
        .add("mean_squared_error", result.mean_squared_error)
        .add("codebook", codebook_path);
  }

  kernels::QuantizeParams params_;
};

}  // namespace

std::unique_ptr<Command> quantize_command() {
  return std::make_unique<QuantizeCommand>();
}

}  // namespace swathe::ground
