#include "pipeline/model/references.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "hal/formats/capture_fields.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/matrix.hpp"
#include "kernels/core/require.hpp"

namespace swathe::pipeline {
namespace {

/// Of the values that have data; 0 if none has.
double mean_level(std::span<const float> values) {
  double sum = 0;
  double count = 0;
  for (const float value : values) {
    if (!(std::abs(value) < kernels::kLargestValue)) continue;
    sum += value;
    ++count;
  }
  return count > 0 ? sum / count : 0;
}

}  // namespace

LineRange shut_lines(const hal::CubeHeader& capture) {
  const std::size_t first = hal::first_dark_line(capture);
  return {first < capture.lines ? first : 0, capture.lines};
}

LineRange lit_lines(hal::CubeReader& capture, std::span<const float> dark) {
  LineRange lit{0, hal::first_dark_line(capture.header())};
  const double dark_level = mean_level(dark);
  std::vector<float> pixels(capture.header().format.values());
  std::vector<float> responses;
  for (std::size_t line = 0; line < lit.end; ++line) {
    capture.read_pixels(line, pixels);
    responses.push_back(static_cast<float>(mean_level(pixels) - dark_level));
  }
  // The upper quartile is a lit line even if most are dark, and no single flash sets it.
  std::vector<float> sorted = responses;
  std::ranges::sort(sorted);
  const float least = sorted[3 * sorted.size() / 4] / 2;
  if (least <= 0) return lit;
  while (responses[lit.first] < least) ++lit.first;
  while (responses[lit.end - 1] < least) --lit.end;
  return lit;
}

std::optional<std::string> compare_wavelengths(const std::filesystem::path& reference,
                                               std::span<const double> reference_nm,
                                               const std::string& other,
                                               std::span<const double> other_nm) {
  constexpr double kSameNm = 1;
  constexpr double kMostShareOfRange = 0.1;
  if (other_nm.empty() || reference_nm.size() != other_nm.size()) return {};
  const auto apart_nm = [&](std::size_t band) {
    return std::abs(reference_nm[band] - other_nm[band]);
  };
  std::size_t worst = 0;
  for (std::size_t band = 1; band < other_nm.size(); ++band) {
    if (apart_nm(band) > apart_nm(worst)) worst = band;
  }
  if (apart_nm(worst) <= kSameNm) return {};

  const std::string difference =
      kernels::join_text("has other wavelengths than ", other, ": band ", worst + 1, " is at ",
                         hal::format_number(reference_nm[worst]), " nm against ",
                         hal::format_number(std::round(other_nm[worst] * 100) / 100));
  const auto [shortest, longest] = std::ranges::minmax(other_nm);
  if (apart_nm(worst) > kMostShareOfRange * (longest - shortest))
    hal::refuse_file(reference, difference + "; capture it with the same camera and bands");
  return reference.string() + " " + difference + "; it is right only for the same detector rows";
}

}  // namespace swathe::pipeline
