#include "ground/maps/legend.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/core/require.hpp"
#include "kernels/core/views.hpp"

namespace swathe::ground {

// Hues step by the golden angle, which leaves the widest gaps however many there are. Hues come
// close after 5, 8 and 13 steps, so a cycle of three tones keeps those apart.
Rgb label_color(std::size_t label) {
  if (label == kernels::kNoData) return kNoDataColor;
  struct Tone {
    double low;
    double high;
  };
  constexpr std::array<Tone, 3> kTones{{{20, 150}, {45, 235}, {150, 245}}};
  const Tone tone = kTones[label % kTones.size()];
  const double hue = std::fmod(static_cast<double>(label) * 0.381966011250105 + 0.75, 1.0) * 6;
  const auto channel = [&](double shift) {
    const double sector = std::fmod(hue + shift, 6.0);
    const double fall = std::clamp(std::min(sector, 4 - sector), 0.0, 1.0);
    return static_cast<std::uint8_t>(std::lround(tone.high - fall * (tone.high - tone.low)));
  };
  return {channel(5), channel(3), channel(1)};
}

Legend stated_legend(const hal::CubeHeader& header) {
  if (header.classes.empty()) return {};
  const std::size_t end = std::min<std::size_t>(header.classes.size(), kernels::kUnknown);
  return {header.classes.data() + 1, header.classes.data() + end};
}

Legend completed(Legend legend, std::size_t labels, std::string_view noun) {
  legend.resize(std::max(legend.size(), labels));
  for (std::size_t label = 1; label <= legend.size(); ++label) {
    hal::ClassEntry& entry = legend[label - 1];
    if (entry.name.empty()) entry.name = kernels::join_text(noun, " ", label);
    if (!entry.rgb) entry.rgb = label_color(label);
  }
  return legend;
}

}  // namespace swathe::ground
