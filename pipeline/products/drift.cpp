#include "pipeline/products/drift.hpp"

#include <cmath>

#include "pipeline/products/built_in.hpp"

namespace swathe::pipeline {
namespace {

/// A share with each tile of the map, and an event when the alarm comes or goes.
class DriftProduct final : public ProductModule {
 public:
  static void read_options(OptionReader& mission, ProductOptions& options) {
    mission.flag("products.drift", options.drift);
    mission.number("products.drift_alarm", options.drift_alarm, 0.01, 1);
  }
  static bool is_on(const ProductOptions& options) { return options.drift; }

  DriftProduct(const ProductContext& context, Request& request)
      : monitor_(context.options.drift_alarm) {
    request.fetch_if_present<float>(channels::kDrift,
                                    Shape::fixed(Shape::kAny, context.sensor.format.samples));
    request.fetch_if_present<float>(channels::kDriftLimit, std::nullopt);
  }

  std::size_t coding_bytes(const TileFormat& /*format*/) const override { return 0; }

  void encode(const MappedTile& mapped, ProductMessages& out) override {
    const std::optional<double> share = drift_share(mapped.outputs);
    if (!share) return;
    out.map.drift_share = static_cast<float>(*share);
    if (auto event = monitor_.see(mapped.outputs.first_line, mapped.outputs.tier, *share))
      out.events.push_back(std::move(*event));
  }

 private:
  DriftMonitor monitor_;
};

}  // namespace

std::optional<double> drift_share(const TileOutputs& outputs) {
  using channels::kDriftLineStep;
  const auto distances = outputs[Fetched<float>{std::string(channels::kDrift)}];
  const auto limit = outputs[Fetched<float>{std::string(channels::kDriftLimit)}];
  const auto labels = class_labels(outputs);
  double with_data = 0;
  double far = 0;
  for (std::size_t row = 0; limit.size() > 0 && row < distances.rows; ++row) {
    for (std::size_t sample = 0; row * kDriftLineStep < labels.rows && sample < labels.cols;
         ++sample) {
      if (labels(row * kDriftLineStep, sample) == kNoData) continue;
      ++with_data;
      far += distances(row, sample) > limit(0, 0) ? 1 : 0;
    }
  }
  return with_data > 0 ? std::optional(far / with_data) : std::nullopt;
}

std::optional<FlightEvent> DriftMonitor::see(std::uint64_t first_line, std::size_t tier,
                                             double share) {
  if (first_line < newest_line_) return {};
  newest_line_ = first_line;
  if (drifting_ ? share >= alarm_share_ / 2 : share < alarm_share_) return {};
  drifting_ = !drifting_;
  return FlightEvent{
      drifting_ ? "drift" : "drift_over", "unfamiliar", tier,
      kernels::join_text(
          drifting_ ? "the scene has drifted: " : "the drift is over: ", std::lround(100 * share),
          "% of the pixels from line ", first_line, " are far from all that training saw")};
}

ProductType drift_product() {
  return ProductType::of<DriftProduct>();
}

}  // namespace swathe::pipeline
