#include "ground/station/product_folder.hpp"

#include <fstream>
#include <string>

#include "firmware/wire/limits.hpp"
#include "firmware/wire/message.hpp"
#include "ground/maps/codebook.hpp"
#include "ground/maps/picture.hpp"
#include "ground/station/flight_log.hpp"
#include "hal/formats/envi_writer.hpp"
#include "hal/storage/growing_file.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kCodebookMessage = ".codebook";
constexpr std::string_view kDescription = "Swathe flight product: ";
constexpr std::string_view kAlertRecord = R"({"product":"alert")";

hal::CubeHeader layer_header(const hal::CubeHeader& map, hal::SampleType type) {
  return {.lines = map.lines,
          .format = {map.format.samples, 1, type},
          .no_data = 0,
          .georeference = map.georeference};
}

hal::CubeHeader spectra_of(const firmware::Codebook& codebook) {
  return {.format = {1, codebook.bands},
          .wavelengths_nm = {codebook.wavelengths_nm.begin(), codebook.wavelengths_nm.end()}};
}

bool begins_with_ours(const fs::path& path, std::string_view sign) {
  constexpr std::size_t kSignBytes = 256;
  return fs::is_regular_file(path) &&
         hal::InputFile(path).beginning(kSignBytes).find(sign) != std::string::npos;
}

}  // namespace

fs::path ProductFolder::file(std::string_view name, std::string_view extension) const {
  return folder_ / std::string(name).append(extension);
}

void ProductFolder::set_codebook(const firmware::Codebook& codebook) const {
  hal::write_file(file(kCodebookMessage), firmware::encode_message(codebook));
  if (codebook.spectra.empty()) return;
  const kernels::Matrix<float> spectra = firmware::decode_spectra(codebook.spectra);
  const hal::GrowingFile data(file("preview_codebook", ".img"));
  data.write(0, std::as_bytes(spectra.flat()));
  data.sync();
  write_header("preview_codebook", codebook_header(spectra.rows(), spectra_of(codebook)),
               "line i is the spectrum of code i + 1");
}

std::optional<firmware::Codebook> ProductFolder::codebook() const {
  if (!fs::exists(file(kCodebookMessage))) return {};
  const firmware::Message message = firmware::decode_message(
      hal::InputFile(file(kCodebookMessage)).contents(firmware::kMostPacketBytes));
  const auto* found = std::get_if<firmware::Codebook>(&message);
  return found == nullptr ? std::nullopt : std::optional(*found);
}

void ProductFolder::add_region_spectra(std::uint64_t regions_before,
                                       kernels::MatrixView<const float> spectra) const {
  hal::GrowingFile(file("regions_codebook", ".img"))
      .write(regions_before * spectra.cols * sizeof(float), std::as_bytes(spectra.flat()));
}

void ProductFolder::expect_alerts() const {
  const hal::GrowingFile created(file(kAlerts));
}

void ProductFolder::add_pixels(const firmware::PixelPiece& piece,
                               const firmware::DecodedCube& cube) const {
  const ProductFolder windows(folder_ / "pixels");
  const std::string name = std::to_string(piece.request);
  if (fs::exists(windows.file(name, ".hdr"))) return;
  const hal::GrowingFile data(windows.file(name, ".img"));
  data.write(piece.first_line * cube.format.line_bytes(), cube.bytes);
  data.sync();
  const fs::path header = windows.file("." + name, ".header");
  if (piece.first_line == 0) hal::write_file(header, piece.header);

  // A byte for each line, which is 1 once it has come.
  const fs::path arrivals = windows.file("." + name, ".lines");
  const hal::GrowingFile marks(arrivals);
  marks.write(piece.first_line, std::vector(cube.lines, std::byte{1}));
  marks.sync();
  if (marks.size_bytes() < piece.all_lines ||
      hal::InputFile(arrivals).beginning(piece.all_lines).find('\0') != std::string::npos) {
    return;
  }
  fs::rename(header, windows.file(name, ".hdr"));
  fs::remove(arrivals);
}

void ProductFolder::write_header(std::string_view name, hal::CubeHeader header,
                                 std::string_view what) const {
  header.description = std::string(kDescription).append(what);
  hal::write_file(file(name, ".hdr"), hal::format_envi_header(header));
}

void ProductFolder::publish(const hal::CubeHeader& map) const {
  if (fs::exists(file("confidence", ".img"))) {
    write_header("confidence", layer_header(map, hal::SampleType::uint8), "confidence in percent");
    draw_percentages(file("confidence", ".hdr"), file("confidence", ".png"));
  }
  if (fs::exists(file("preview", ".img"))) publish_preview(map);
  if (fs::exists(file("regions", ".img"))) publish_regions(map);
  if (fs::exists(file(kAlerts))) publish_alerts();
}

void ProductFolder::publish_preview(const hal::CubeHeader& map) const {
  Legend legend;
  if (const auto book = codebook(); book && !book->spectra.empty())
    legend = codebook_legend(firmware::decode_spectra(book->spectra), spectra_of(*book));
  write_header("preview",
               hal::classification_header(map.lines, map.format.samples, legend, map.georeference),
               "each pixel's code");
  draw_labels(file("preview", ".hdr"), file("preview", ".png"));
}

void ProductFolder::publish_regions(const hal::CubeHeader& map) const {
  write_header("regions", layer_header(map, hal::SampleType::uint32), "each pixel's region");
  const hal::GrowingFile spectra(file("regions_codebook", ".img"));
  spectra.sync();
  const auto book = codebook();
  const std::size_t regions = book ? spectra.size_bytes() / (book->bands * sizeof(float)) : 0;
  if (!book || regions == 0) return;
  write_header("regions_codebook", codebook_header(regions, spectra_of(*book)),
               "line i is the mean spectrum of region i + 1");
}

// The log already has each alert once, however often the station was killed.
void ProductFolder::publish_alerts() const {
  std::ifstream log(FlightLog(folder_).path(), std::ios::binary);
  hal::OutputFile alerts(file(kAlerts));
  for (std::string line; std::getline(log, line);) {
    if (line.starts_with(kAlertRecord)) alerts.write(line + "\n");
  }
  alerts.commit();
}

void ProductFolder::remove_all_but(const ProductFolder& shown) const {
  for (const std::string_view name : kRasters) {
    if (fs::exists(shown.file(name, ".hdr")) || !begins_with_ours(file(name, ".hdr"), kDescription))
      continue;
    for (const char* extension : {".hdr", ".img", ".png"}) fs::remove(file(name, extension));
  }
  if (!fs::exists(shown.file(kAlerts)) && begins_with_ours(file(kAlerts), kAlertRecord))
    fs::remove(file(kAlerts));
}

}  // namespace swathe::ground
