#include "ground/web/underlay.hpp"

#include <span>

#include "ground/cli/console.hpp"
#include "ground/formats/converter.hpp"
#include "hal/storage/file.hpp"

namespace swathe::ground {

Underlay load_underlay(const std::filesystem::path& geotiff) {
  // Refuses what is no plain file, such as a name that GDAL would take for an address.
  const hal::InputFile source(geotiff);
  const ScratchFolder folder;
  for (const std::string& warning : run_converter(
           kGdal, geotiff, {"underlay", geotiff, folder / "underlay.png", folder / "bounds"})) {
    warn(geotiff.string() + ": " + warning);
  }
  const hal::InputFile picture(folder / "underlay.png");
  Underlay underlay{picture.contents(picture.size_bytes())};
  hal::InputFile(folder / "bounds").read(0, std::as_writable_bytes(std::span(underlay.bounds_deg)));
  return underlay;
}

}  // namespace swathe::ground
