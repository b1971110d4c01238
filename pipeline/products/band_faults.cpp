#include "pipeline/products/band_faults.hpp"

#include <cmath>
#include <optional>

#include "hal/formats/samples.hpp"
#include "pipeline/products/built_in.hpp"

namespace swathe::pipeline {
namespace {

using kernels::join_text;

/// "band 3", or "bands 1, 104-108": from 1, as a mission writes them.
std::string band_list(std::span<const std::size_t> bands) {
  constexpr std::size_t kMostBytes = 200;
  std::string text = bands.size() == 1 ? "band " : "bands ";
  for (std::size_t first = 0, last = 0; first < bands.size(); first = ++last) {
    if (text.size() > kMostBytes) return text + " and more";
    while (last + 1 < bands.size() && bands[last + 1] == bands[last] + 1) ++last;
    text += join_text(first == 0 ? "" : ", ", bands[first] + 1);
    if (last > first) text += join_text("-", bands[last] + 1);
  }
  return text;
}

/// Says of a faulty band whether it reads higher than the nearest sound one.
class FaultKinds {
 public:
  FaultKinds(const Tile& tile, kernels::MatrixView<const std::uint8_t> faults)
      : tile_(tile), faults_(faults) {}

  bool is_saturated(std::size_t band) {
    if (!line_ || faults_(*line_, band) == 0) read_line_with_fault(band);
    const std::size_t line = line_.value();
    for (std::size_t distance = 1; distance < faults_.cols; ++distance) {
      for (const std::size_t other : {band - distance, band + distance}) {
        if (other < faults_.cols && faults_(line, other) == 0) return sums_[band] > sums_[other];
      }
    }
    return false;
  }

 private:
  void read_line_with_fault(std::size_t band) {
    std::size_t line = 0;
    while (faults_(line, band) == 0) ++line;
    const hal::LineFormat& format = tile_.format.line;
    std::vector<float> values(format.values());
    hal::decode_line(format, tile_.bytes.subspan(line * format.line_bytes(), format.line_bytes()),
                     tile_.format.no_data, values);
    sums_.assign(format.bands, 0);
    for (std::size_t i = 0; i < values.size(); ++i)
      sums_[i % format.bands] += std::isfinite(values[i]) ? values[i] : 0;
    line_ = line;
  }

  const Tile& tile_;
  kernels::MatrixView<const std::uint8_t> faults_;
  std::optional<std::size_t> line_;
  std::vector<double> sums_;
};

/// Events alone, for a model that watches its bands.
class BandFaultProduct final : public ProductModule {
 public:
  BandFaultProduct(const ProductContext& context, Request& request)
      : faults_(request.fetch_if_present<std::uint8_t>(
            channels::kBandFaults, Shape::lines(context.sensor.format.bands))) {}

  std::size_t coding_bytes(const TileFormat& /*format*/) const override { return 0; }

  void encode(const MappedTile& mapped, ProductMessages& out) override {
    for (FlightEvent& event :
         monitor_.see(mapped.tile, mapped.outputs.tier, mapped.outputs[faults_]))
      out.events.push_back(std::move(event));
  }

 private:
  Fetched<std::uint8_t> faults_;
  BandMonitor monitor_;
};

}  // namespace

std::vector<FlightEvent> BandMonitor::see(const Tile& tile, std::size_t tier,
                                          kernels::MatrixView<const std::uint8_t> faults) {
  std::vector<FlightEvent> events;
  if (faults.size() == 0 || tile.lines.front().sequence < newest_line_) return events;
  newest_line_ = tile.lines.front().sequence;
  faulty_.resize(faults.cols);
  const std::size_t valid_lines = tile.valid_lines();
  FaultKinds kinds(tile, faults);
  std::vector<std::size_t> dead;
  std::vector<std::size_t> saturated;
  std::vector<std::size_t> recovered;
  for (std::size_t band = 0; band < faults.cols; ++band) {
    std::size_t lines = 0;
    for (std::size_t line = 0; line < faults.rows; ++line) lines += faults(line, band);
    // A fault begins with a quarter of a tile's lines, and ends with a tile that has none.
    if (faulty_[band] ? lines > 0 : lines == 0 || 4 * lines < valid_lines) continue;
    faulty_[band] = !faulty_[band];
    std::vector<std::size_t>& list =
        !faulty_[band] ? recovered : (kinds.is_saturated(band) ? saturated : dead);
    list.push_back(band);
  }
  const auto say = [&](std::span<const std::size_t> bands, std::string_view kind,
                       std::string_view reason, std::string_view verb) {
    if (bands.empty()) return;
    events.push_back({kind, reason, tier,
                      join_text(band_list(bands), verb, " in the tile from line ", newest_line_)});
  };
  say(dead, "band_fault", "dead", " died");
  say(saturated, "band_fault", "saturated", " saturated");
  say(recovered, "band_back", "recovered", " recovered");
  return events;
}

ProductType band_fault_product() {
  return ProductType::of<BandFaultProduct>();
}

}  // namespace swathe::pipeline
