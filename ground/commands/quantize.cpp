#include "kernels/quantize/quantize.hpp"

#include "ground/analysis/analysis.hpp"
#include "ground/commands/commands.hpp"
#include "ground/maps/codebook.hpp"
#include "ground/maps/picture.hpp"
#include "hal/formats/envi_writer.hpp"

namespace swathe::ground {
namespace {

using kernels::ComponentMethod;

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
