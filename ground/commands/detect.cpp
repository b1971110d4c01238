#include "ground/analysis/analysis.hpp"
#include "ground/commands/commands.hpp"
#include "ground/maps/picture.hpp"
#include "hal/formats/envi_writer.hpp"
#include "kernels/spectral/anomaly.hpp"

namespace swathe::ground {
namespace {

struct Peak {
  float score = -1;
  std::size_t pixel = 0;
};

class DetectCommand final : public Analysis {
  void declare_own(Options& /*options*/) override {}

  Report analyse() override {
    claim_output_and_picture();
    const kernels::BandStatistics statistics = gather_statistics(kernels::Noise::skip);
    const kernels::Projection background =
        compute([&] { return kernels::fit_rx(exec(), statistics); });

    hal::EnviWriter writer(output(), values_header(1, "RX anomaly score"));
    Peak peak;
    stream("scoring", [&](const Pixels& pixels) {
      std::vector<float> scores =
          compute([&] { return kernels::rx_scores(exec(), background, pixels.values); });
      for (std::size_t i = 0; i < scores.size(); ++i) {
        if (pixels.mask[i] == 0) scores[i] = kNoValue;
        if (scores[i] > peak.score) peak = {scores[i], pixels.first_line * pixels.samples + i};
      }
      writer.write(std::as_bytes(std::span(scores)));
    });
    writer.commit();
    // Anomalies are rare, so the usual stretch would make them no brighter than the background.
    draw_bands(output(), picture(), {.bright_share = 0.002});
    const std::size_t samples = header().format.samples;
    return Report().add("highest", Report()
                                       .add("score", peak.score)
                                       .add("line", peak.pixel / samples)
                                       .add("sample", peak.pixel % samples));
  }
};

}  // namespace

std::unique_ptr<Command> detect_command() {
  return std::make_unique<DetectCommand>();
}

}  // namespace swathe::ground
