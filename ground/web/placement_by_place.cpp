#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <vector>

#include "ground/geo/locate.hpp"
#include "ground/web/line_placement.hpp"

namespace swathe::ground {
namespace {

/// Locating a point may take GDAL, so only a grid of knots is located, many rows at a time.
class PlacementByPlace final : public LinePlacement {
 public:
  PlacementByPlace(hal::Place place, std::size_t samples)
      : place_(std::move(place)), samples_(samples) {}

  std::optional<LineFootprint> footprint(std::uint64_t line) override {
    const std::vector<Row>& rows = batch(line / kBatchLines);
    const Row& above = rows[line % kBatchLines / kRowLines];
    const Row& below = rows[line % kBatchLines / kRowLines + 1];
    const auto is_lost = [](MapPoint knot) { return std::isnan(knot.x); };
    if (std::ranges::any_of(above, is_lost) || std::ranges::any_of(below, is_lost)) return {};
    const auto edge = [&](std::uint64_t lines_down) {
      return [&above, &below, down = double(lines_down) / kRowLines](double share) {
        const std::size_t part = std::min(std::size_t(share * kParts), kParts - 1);
        const double across = share * kParts - double(part);
        return between(between(above[part], above[part + 1], across),
                       between(below[part], below[part + 1], across), down);
      };
    };
    return LineFootprint(edge(line % kRowLines), edge(line % kRowLines + 1));
  }

 private:
  static constexpr std::size_t kParts = 16;
  static constexpr std::uint64_t kRowLines = 128;
  static constexpr std::uint64_t kBatchLines = 128 * kRowLines;
  /// NaN where a knot has no place.
  using Row = std::array<MapPoint, kParts + 1>;

  static MapPoint between(MapPoint a, MapPoint b, double share) {
    return {a.x + share * (b.x - a.x), a.y + share * (b.y - a.y)};
  }

  const std::vector<Row>& batch(std::uint64_t index) {
    if (const auto known = batches_.find(index); known != batches_.end()) return known->second;
    std::vector<Row> rows(kBatchLines / kRowLines + 1);
    std::vector<hal::Point> knots;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      for (std::size_t part = 0; part <= kParts; ++part) {
        knots.push_back(
            {double(samples_ * part) / kParts, double(index * kBatchLines + row * kRowLines)});
      }
    }
    const std::vector<std::optional<hal::Point>> located = locate(place_, knots);
    for (std::size_t i = 0; i < located.size(); ++i) {
      if (located[i] && !meridian_deg_) meridian_deg_ = located[i]->x;
      rows[i / (kParts + 1)][i % (kParts + 1)] =
          located[i] ? MapPoint{unwrapped(*meridian_deg_, located[i]->x), located[i]->y}
                     : MapPoint{NAN, NAN};
    }
    return batches_[index] = std::move(rows);
  }

  hal::Place place_;
  std::size_t samples_;
  std::optional<double> meridian_deg_;
  std::map<std::uint64_t, std::vector<Row>> batches_;
};

}  // namespace

std::unique_ptr<LinePlacement> placement_by_place(hal::Place place, std::size_t samples) {
  return std::make_unique<PlacementByPlace>(std::move(place), samples);
}

}  // namespace swathe::ground
