#include "ground/formats/sidecar.hpp"

#include <stdexcept>

#include "hal/formats/envi_fields.hpp"
#include "hal/formats/envi_header.hpp"
#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;

hal::EnviFields sidecar_fields(const fs::path& header) {
  constexpr std::size_t kMostBytes = std::size_t{4} << 20U;
  return hal::EnviFields(hal::decode_text(hal::InputFile(header).contents(kMostBytes)));
}

bool describes_tiff(const fs::path& header) try {
  const std::string type = sidecar_fields(header).take("file type").value_or("");
  return hal::lower_case(type).find("tiff") != std::string::npos;
} catch (const std::invalid_argument&) {
  return false;  // Reading it as ENVI then gives the cause.
}

bool describes_another_file(const fs::path& header, const fs::path& image) try {
  return !fs::equivalent(hal::inspect_cube(header).data_path, image);
} catch (const std::invalid_argument&) {
  return false;
}

}  // namespace

std::optional<fs::path> sidecar_of(const fs::path& image) {
  const auto header = hal::envi_header_beside(image);
  return header && !describes_another_file(*header, image) ? header : std::nullopt;
}

std::optional<fs::path> tiff_of_sidecar(const fs::path& header) {
  if (!describes_tiff(header)) return std::nullopt;
  for (const char* extension : {".tif", ".tiff", ".TIF", ".TIFF", ""}) {
    fs::path image = fs::path(header).replace_extension().concat(extension);
    std::error_code missing;
    if (fs::is_regular_file(image, missing)) return image;
  }
  return std::nullopt;
}

hal::CubeFile read_sidecar(const fs::path& header) {
  hal::EnviFields fields = sidecar_fields(header);
  fields.take("file type");
  std::string text = "ENVI\n";
  for (const auto& [key, value] : fields.rest())
    text.append(key).append(" = ").append(value) += '\n';
  return hal::parse_envi_header(text);
}

}  // namespace swathe::ground
