#include <algorithm>
#include <cmath>

#include "ground/analysis/analysis.hpp"
#include "ground/analysis/true_values.hpp"
#include "ground/cli/console.hpp"
#include "ground/commands/commands.hpp"
#include "ground/maps/picture.hpp"
#include "hal/formats/envi_writer.hpp"
#include "pipeline/spectra/indices.hpp"

namespace swathe::ground {
namespace {

/// Of the pixels that have a value.
struct IndexSummary {
  std::size_t pixels = 0;
  double sum = 0;
  double least = HUGE_VAL;
  double most = -HUGE_VAL;

  void add(double value) {
    ++pixels;
    sum += value;
    least = std::min(least, value);
    most = std::max(most, value);
  }

  Report report() const {
    const auto if_any = [&](double value) { return pixels > 0 ? Report::Value(value) : nullptr; };
    return Report()
        .add("pixels_with_value", pixels)
        .add("least", if_any(least))
        .add("mean", if_any(sum / static_cast<double>(std::max<std::size_t>(pixels, 1))))
        .add("most", if_any(most));
  }
};

class IndexCommand final : public Analysis {
  void declare_own(Options& options) override {
    options
        .text("--index", text_,
              "ndvi, ndre, ndwi, ndwi-gao, red-edge, a band depth such as "
              "'depth(2120, 2200, 2260)', or an expression such as 'R800 / R670'")
        .required();
  }

  Report analyse() override {
    const pipeline::SpectralIndex index = pipeline::spectral_index(text_);
    pipeline::IndexSet set(band_table_of(cube()));
    compute([&] { set.add(index); });
    claim_output_and_picture();

    hal::CubeHeader values = values_header(1, index.expression);
    if (!index.unit.empty()) values.other_fields["data units"] = index.unit;
    hal::EnviWriter writer(output(), values);
    IndexSummary summary;
    stream("calculating", [&](Pixels& pixels) {
      convert_to_true_values(cube(), pixels);
      std::vector<float> results = compute([&] { return calculate(set, pixels); });
      for (float& value : results) {
        if (!std::isnan(value)) summary.add(value);
        if (std::isnan(value)) value = kNoValue;
      }
      writer.write(std::as_bytes(std::span(results)));
      if (!has_judged_unit_) judge_unit(set.table(), pixels);
    });
    writer.commit();
    if (index.ramp.empty()) {
      draw_bands(output(), picture());
    } else {
      draw_ramp(output(), picture(), index.ramp);
    }

    std::vector<double> wavelengths_nm;
    for (const std::size_t bin : set.bins())
      wavelengths_nm.push_back(set.table().bin_wavelength_nm(bin));
    return Report()
        .add("expression", index.expression)
        .add("wavelengths_nm", wavelengths_nm)
        .add_all(summary.report());
  }

  std::vector<float> calculate(const pipeline::IndexSet& set, const Pixels& pixels) {
    const kernels::Matrix<float> selected = project(exec(), set.selection(), pixels.values);
    const auto bands = exec().share(selected.view());
    const auto mask = exec().share(std::span(pixels.mask));
    const auto results = exec().allocate<float>(selected.rows());
    run_band_program(exec(), set.programs().front(), bands.view(), mask.flat(), results.flat());
    return exec().download(results.flat());
  }

  /// By the first lines that have data.
  void judge_unit(pipeline::BandTable table, Pixels& pixels) {
    const kernels::MatrixView<const float> usable = pixels.pack();
    if (usable.rows == 0) return;
    table.set_unit_by(typical_spectrum(usable));
    if (!table.is_reflectance) warn(std::string(pipeline::kIndexOfCountsWarning));
    has_judged_unit_ = true;
  }

  std::string text_;
  bool has_judged_unit_ = false;
};

}  // namespace

std::unique_ptr<Command> index_command() {
  return std::make_unique<IndexCommand>();
}

}  // namespace swathe::ground
