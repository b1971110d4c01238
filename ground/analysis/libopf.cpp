#include "ground/analysis/libopf.hpp"

#include <array>
#include <cstdint>

#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {

std::optional<OpfSamples> inspect_libopf(const std::filesystem::path& path) {
  constexpr std::uint64_t kWord = 4;
  const std::string extension = hal::lower_case(path.extension().string());
  if (extension != ".dat" && extension != ".opf") return std::nullopt;

  const hal::InputFile file(path);
  std::array<std::uint32_t, 3> counts{};
  if (file.size_bytes() >= sizeof counts) file.read(0, std::as_writable_bytes(std::span(counts)));
  const std::uint64_t samples = counts[0];
  const std::uint64_t features = counts[2];
  if (samples == 0 || features == 0 || features > hal::kMostBands ||
      file.size_bytes() != sizeof counts + samples * (2 + features) * kWord) {
    if (hal::envi_header_beside(path)) return std::nullopt;
    hal::refuse_file(
        path, kernels::join_text("has no ENVI header, and is not a whole LibOPF file: it has ",
                                 file.size_bytes(), " bytes for ", samples, " samples of ",
                                 features, " features (the limit is ", hal::kMostBands, ")"));
  }
  const auto column = [&](std::size_t values, hal::SampleType type, hal::Padding padding) {
    return hal::CubeFile{path,
                         path,
                         {.lines = samples, .format = {1, values, type}},
                         {.offset_bytes = sizeof counts, .major = padding}};
  };
  return OpfSamples{column(features, hal::SampleType::float32, {2 * kWord, 0}),
                    column(1, hal::SampleType::int32, {kWord, features * kWord})};
}

}  // namespace swathe::ground
