#include "ground/formats/label_table.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>

#include <utf8proc.h>

#include "hal/formats/csv.hpp"
#include "hal/formats/envi_writer.hpp"
#include "hal/storage/growing_file.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"
#include "kernels/core/views.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;
using kernels::join_text;
using kernels::Label;

enum Column : std::uint8_t { kLine, kSample, kClass };

/// Of a map whose size only the table gives.
constexpr std::size_t kMostPixels = std::size_t{1} << 34U;

struct Class {
  std::string name;  ///< As first written.
  Label label = 0;
};
using Classes = std::map<std::string, Class>;

struct Mark {
  std::uint32_t line;
  std::uint32_t sample;
  const Class* kind;
};

/// One spelling for text that differs only in case, width or how its accents are encoded.
std::string folded(const std::string& text) {
  const std::unique_ptr<void, void (*)(void*)> result(
      utf8proc_NFKC_Casefold(reinterpret_cast<const utf8proc_uint8_t*>(text.c_str())), std::free);
  return result ? static_cast<const char*>(result.get()) : text;
}

/// The name folded, with single spaces and no full stop.
std::string key_of(std::string_view name) {
  std::string key = folded(hal::printable(name));
  if (key.size() > 1 && key.ends_with('.')) key.pop_back();
  // An ENVI legend has had to write these otherwise.
  std::ranges::replace(key, ',', ';');
  std::ranges::replace(key, '{', '(');
  std::ranges::replace(key, '}', ')');
  const auto twice = std::ranges::unique(key, [](char a, char b) { return a == ' ' && b == ' '; });
  key.erase(twice.begin(), twice.end());
  return key;
}

std::vector<Mark> read_marks(const fs::path& path, const hal::CubeHeader& image, Classes& classes) {
  hal::CsvReader table(path,
                       {{{"line", "row", "y"}},
                        {{"sample", "column", "col", "x"}},
                        {{"classname", "class", "label", "name", "category"}}},
                       hal::CsvReader::Heading::optional);
  const std::size_t lines = image.lines > 0 ? image.lines : hal::kMostLines;
  const std::size_t samples = image.lines > 0 ? image.format.samples : hal::kMostSamples;
  std::vector<Mark> marks;
  while (table.next()) {
    const auto line = static_cast<std::uint32_t>(table.count(kLine, lines - 1));
    const auto sample = static_cast<std::uint32_t>(table.count(kSample, samples - 1));
    const std::string_view name = table.text(kClass);
    if (name.empty()) continue;
    const auto entry = classes.try_emplace(key_of(name), Class{std::string(name)}).first;
    if (classes.size() >= kernels::kUnknown) table.refuse("there are more than 65534 classes");
    marks.push_back({line, sample, &entry->second});
  }
  if (marks.empty()) hal::refuse_file(path, "has no labelled pixel");
  std::ranges::stable_sort(marks, {},
                           [](const Mark& mark) { return std::pair(mark.line, mark.sample); });
  return marks;
}

/// Gives each class its label. The legend is empty if the classes are numbers.
Legend number_classes(const fs::path& path, Classes& classes, Legend legend) {
  const auto number = [](const std::string& key) {
    return hal::parse_count(key).value_or(SIZE_MAX);
  };
  if (std::ranges::all_of(
          classes, [&](const auto& entry) { return number(entry.first) < kernels::kUnknown; })) {
    for (auto& [key, kind] : classes) kind.label = static_cast<Label>(number(key));
    return {};
  }
  for (std::size_t i = legend.size(); i-- > 0;) {
    const auto entry = classes.find(key_of(legend[i].name));
    if (entry != classes.end()) entry->second.label = static_cast<Label>(i + 1);
  }
  for (auto& [key, kind] : classes) {
    if (kind.label != 0) continue;
    legend.push_back({kind.name});
    if (legend.size() >= kernels::kUnknown) hal::refuse_file(path, "makes more than 65534 classes");
    kind.label = static_cast<Label>(legend.size());
  }
  return completed(std::move(legend), 0);
}

void require_one_class_a_pixel(const fs::path& path, const std::vector<Mark>& marks) {
  const auto clash = std::ranges::adjacent_find(marks, [](const Mark& a, const Mark& b) {
    return a.line == b.line && a.sample == b.sample && a.kind->label != b.kind->label;
  });
  if (clash == marks.end()) return;
  hal::refuse_file(path, join_text("the pixel at line ", clash->line, ", sample ", clash->sample,
                                   " is both ", hal::in_quotes(clash[0].kind->name), " and ",
                                   hal::in_quotes(clash[1].kind->name)));
}

}  // namespace

void convert_label_table(const fs::path& table, const hal::CubeHeader& image, const Legend& known,
                         const fs::path& output) {
  Classes classes;
  const std::vector<Mark> marks = read_marks(table, image, classes);
  const Legend legend = number_classes(table, classes, known);
  require_one_class_a_pixel(table, marks);

  hal::CubeHeader header =
      hal::classification_header(image.lines, image.format.samples, legend, image.georeference);
  if (legend.empty()) header.classes.clear();
  if (image.lines == 0) {
    header.lines = std::size_t{marks.back().line} + 1;
    header.format.samples = std::ranges::max(marks, {}, &Mark::sample).sample + 1;
    if (header.pixels() > kMostPixels) {
      hal::refuse_file(table,
                       join_text("spans ", header.pixels(), " pixels; the limit is ", kMostPixels));
    }
  }

  const hal::GrowingFile data(hal::envi_paths(output).data);
  for (const Mark& mark : marks) {
    data.write((mark.line * header.format.samples + mark.sample) * sizeof(Label),
               std::as_bytes(std::span(&mark.kind->label, 1)));
  }
  data.sync_at_size(header.pixels() * sizeof(Label));
  hal::write_file(output, hal::format_envi_header(header));
}

}  // namespace swathe::ground
