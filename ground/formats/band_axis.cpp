#include "ground/formats/band_axis.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "hal/formats/cube_reader.hpp"
#include "kernels/core/require.hpp"
#include "kernels/core/views.hpp"

namespace swathe::ground {
namespace {

struct Total {
  double sum = 0;
  double count = 0;

  double squared_mean_by_count() const { return count > 0 ? sum * sum / count : 0; }
};

/// The part of the sum of squared deviations that lies between the groups' means.
double between(const std::vector<Total>& groups, const Total& all) {
  double squares = -all.squared_mean_by_count();
  for (const Total& group : groups) squares += group.squared_mean_by_count();
  return squares;
}

}  // namespace

BandAxis judge_band_axis(const hal::CubeFile& cube) {
  constexpr std::size_t kLeastSide = 4;
  constexpr std::size_t kMostLinesRead = 16;
  constexpr double kLeastShare = 0.25;
  constexpr double kLeastLead = 4;
  const hal::LineFormat& format = cube.header.format;
  if (std::min({cube.header.lines, format.samples, format.bands}) < kLeastSide)
    return BandAxis::unclear;

  hal::CubeReader reader(cube);
  std::vector<Total> lines(std::min(cube.header.lines, kMostLinesRead));
  std::vector<Total> samples(format.samples);
  std::vector<Total> bands(format.bands);
  Total all;
  double squares = 0;
  std::vector<float> values(format.values());
  for (std::size_t line = 0; line < lines.size(); ++line) {
    reader.read_pixels(line * cube.header.lines / lines.size(), values);
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!kernels::is_usable(values[i])) continue;
      const double value = values[i];
      squares += value * value;
      for (Total* total :
           {&all, &lines[line], &samples[i / format.bands], &bands[i % format.bands]}) {
        total->sum += value;
        ++total->count;
      }
    }
  }
  const double least = kLeastShare * (squares - all.squared_mean_by_count());
  const double spectral = between(bands, all);
  const double spatial = std::max(between(lines, all), between(samples, all));
  if (!(least > 0)) return BandAxis::unclear;
  if (spatial > std::max(least, kLeastLead * spectral)) return BandAxis::another;
  return spectral > std::max(least, spatial) ? BandAxis::as_read : BandAxis::unclear;
}

std::string axes_warning(const hal::CubeHeader& header, const std::filesystem::path& file,
                         const std::string& variable) {
  return kernels::join_text("it is read as ", header.lines, " lines, ", header.format.samples,
                            " samples and ", header.format.bands,
                            " bands, but another axis may have the bands; state the order, as in ",
                            file.filename().string(), ":", variable, ":bands,lines,samples");
}

}  // namespace swathe::ground
