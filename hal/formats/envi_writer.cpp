#include "hal/formats/envi_writer.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "hal/formats/envi_header.hpp"
#include "hal/formats/envi_place.hpp"
#include "hal/text/text.hpp"

namespace swathe::hal {
namespace {

/// Text that cannot end its field or begin another.
std::string harmless(std::string_view text) {
  std::string line = printable(text);
  std::ranges::replace(line, '{', '(');
  std::ranges::replace(line, '}', ')');
  return line;
}

std::string field(std::string_view key, std::string_view value) {
  return harmless(key).append(" = ").append(harmless(value)) + '\n';
}

/// Long lists are folded after a comma, since GDAL reads lines of only 10,000 characters. A line
/// never begins with a semicolon, which would make it a comment.
std::string braced_field(std::string_view key, std::string_view value) {
  constexpr std::size_t kFoldColumn = 4000;
  if (value.empty()) return {};
  std::string body = harmless(value);
  for (std::size_t at = body.find(", ", kFoldColumn); at != std::string::npos;) {
    const bool folds = !trimmed(std::string_view(body).substr(at + 1)).starts_with(';');
    if (folds) body[at + 1] = '\n';
    at = body.find(", ", at + (folds ? kFoldColumn : 1));
  }
  return harmless(key) + " = {" + body + "}\n";
}

template <class Items, class Format>
std::string list_field(std::string_view key, const Items& items, const Format& format) {
  std::string list;
  for (const auto& item : items) list.append(", ").append(format(item));
  return braced_field(key, std::string_view(list).substr(list.empty() ? 0 : 2));
}

std::string layout_fields(const CubeHeader& header) {
  const LineFormat& format = header.format;
  Interleave interleave =
      format.orientation == Orientation::band_rows ? Interleave::bil : Interleave::bip;
  if (format.bands == 1) interleave = Interleave::bsq;
  return field("samples", std::to_string(format.samples)) +
         field("lines", std::to_string(header.lines)) +
         field("bands", std::to_string(format.bands)) + field("header offset", "0") +
         field("file type", header.classes.empty() ? "ENVI Standard" : "ENVI Classification") +
         field("data type", std::to_string(kEnviDataTypes[static_cast<std::size_t>(format.type)])) +
         field("interleave", to_string(interleave)) + field("byte order", "0");
}

std::string band_fields(const CubeHeader& header) {
  return (header.wavelengths_nm.empty() ? "" : field("wavelength units", "Nanometers")) +
         list_field("wavelength", header.wavelengths_nm, format_number) +
         list_field("fwhm", header.fwhm_nm, format_number) +
         list_field("data gain values", header.gains, format_number) +
         list_field("data offset values", header.offsets, format_number) +
         list_field("bbl", header.good_bands, [](bool good) { return good ? "1" : "0"; });
}

std::string class_fields(const std::vector<ClassEntry>& classes) {
  if (classes.empty()) return {};
  const auto name = [](const ClassEntry& entry) {
    std::string text = printable(entry.name);
    std::ranges::replace(text, ',', ';');
    return trimmed(text).empty() ? "Unnamed" : text;
  };
  const auto colour = [](const ClassEntry& entry) {
    const auto [red, green, blue] = entry.rgb.value_or(std::array<std::uint8_t, 3>{});
    return std::to_string(red) + ", " + std::to_string(green) + ", " + std::to_string(blue);
  };
  const bool coloured =
      std::ranges::any_of(classes, [](const auto& entry) { return entry.rgb.has_value(); });
  return field("classes", std::to_string(classes.size())) +
         list_field("class names", classes, name) +
         (coloured ? list_field("class lookup", classes, colour) : "");
}

}  // namespace

EnviPaths envi_paths(const std::filesystem::path& path) {
  if (!path.has_filename()) refuse_file(path, "is not a file's name; give one that ends in .hdr");
  const std::string extension = lower_case(path.extension().string());
  std::filesystem::path base = path;
  if (extension == ".hdr" || extension == ".img") base.replace_extension();
  return {extension == ".hdr" ? path.string() : base.string() + ".hdr",
          extension == ".img" ? path.string() : base.string() + ".img"};
}

CubeHeader classification_header(std::size_t lines, std::size_t samples,
                                 std::vector<ClassEntry> legend, Georeference georeference) {
  legend.insert(legend.begin(), ClassEntry{"No data"});
  return {.lines = lines,
          .format = {samples, 1, SampleType::uint16},
          .georeference = std::move(georeference),
          .classes = std::move(legend)};
}

std::string format_envi_header(const CubeHeader& header) {
  std::string text =
      "ENVI\n" + braced_field("description", header.description) + layout_fields(header);
  if (header.no_data) text += field("data ignore value", format_number(*header.no_data));
  if (header.reflectance_scale) {
    text += field("reflectance scale factor", format_number(*header.reflectance_scale));
  }
  for (const auto& [key, value] : georeference_fields(header)) text += braced_field(key, value);
  text += band_fields(header) + class_fields(header.classes);
  for (const auto& [key, value] : header.other_fields) {
    const bool braced = value.starts_with('{') && value.ends_with('}');
    text += braced ? braced_field(key, trimmed(std::string_view(value).substr(1, value.size() - 2)))
                   : field(key, value);
  }
  return text;
}

EnviWriter::EnviWriter(const std::filesystem::path& path, const CubeHeader& header)
    : header_(envi_paths(path).header),
      data_(envi_paths(path).data),
      missing_bytes_(header.lines * header.format.line_bytes()),
      is_one_byte_(missing_bytes_ == 1),
      contents_(header) {
  header_.write(format_envi_header(header));
}

void EnviWriter::write(std::span<const std::byte> lines) {
  if (lines.size() > missing_bytes_) throw std::logic_error("an ENVI file got too many lines");
  missing_bytes_ -= lines.size();
  data_.write(lines);
  // GDAL opens no file of a single byte.
  if (is_one_byte_ && !lines.empty()) data_.write(std::string(1, '\0'));
}

void EnviWriter::commit() {
  if (missing_bytes_ > 0) throw std::logic_error("an ENVI file got too few lines");
  data_.sync();
  header_.sync();
  // The header goes first and comes last, so that it never describes another file's data.
  std::filesystem::remove(header_.path());
  std::filesystem::remove(gdal_sidecar(data_.path()));
  data_.commit();
  write_gdal_sidecar(data_.path(), contents_);
  header_.commit();
}

void write_envi(const std::filesystem::path& path, const CubeHeader& header,
                std::span<const std::byte> lines) {
  EnviWriter writer(path, header);
  writer.write(lines);
  writer.commit();
}

}  // namespace swathe::hal
