#include "hal/recording/exposures.hpp"

#include <algorithm>
#include <vector>

#include "hal/formats/envi_writer.hpp"
#include "hal/storage/growing_file.hpp"

namespace swathe::hal {
namespace {

constexpr const char* kExposureData = "exposure.img";

}  // namespace

void record_exposures(const std::filesystem::path& folder, std::span<const LineInfo> lines) {
  const bool are_usual =
      std::ranges::count(lines, 1.0F, &LineInfo::relative_exposure) == std::ssize(lines);
  const bool has_file = exists(folder / kExposureData);
  if (lines.empty() || (are_usual && !has_file)) return;
  std::vector<float> exposures(lines.size());
  std::ranges::transform(lines, exposures.begin(), &LineInfo::relative_exposure);
  const GrowingFile file(folder / kExposureData);
  file.write(lines.front().sequence * sizeof(float), std::as_bytes(std::span(exposures)));
  file.flush();
  if (!has_file) write_exposure_header(folder);
}

void write_exposure_header(const std::filesystem::path& folder) {
  std::error_code absent;
  const std::uintmax_t lines = file_size(folder / kExposureData, absent) / sizeof(float);
  if (absent || lines == 0) return;
  write_file(folder / "exposure.hdr",
             format_envi_header(
                 {.lines = lines,
                  .format = {1, 1, SampleType::float32},
                  .description = "Each line's exposure over that in raw.hdr. 0 stands for 1."}));
}

RecordedExposures::RecordedExposures(const CubeFile& cube) {
  const std::filesystem::path path = cube.header_path.parent_path() / kExposureData;
  if (cube.recorded_tile_lines != 0 && exists(path)) file_ = std::make_shared<InputFile>(path);
}

float RecordedExposures::at(std::uint64_t line) const {
  float exposure = 0;
  if (file_ && line < file_->size_bytes() / sizeof exposure)
    file_->read(line * sizeof exposure, std::as_writable_bytes(std::span(&exposure, 1)));
  if (exposure == 0) return 1;
  if (!(exposure > 1e-6F && exposure < 1e6F))
    refuse_file(file_->path(), "is damaged at line " + std::to_string(line));
  return exposure;
}

}  // namespace swathe::hal
