#include "ground/labels/read_lesson.hpp"

#include "ground/cli/console.hpp"
#include "ground/maps/shared_legend.hpp"

namespace swathe::ground {

firmware::Lesson read_lesson(LabelReader& map, std::span<const firmware::Manifest::Class> legend,
                             const std::filesystem::path& source) {
  Legend known;
  for (const auto& [name, rgb] : legend) known.push_back({name, rgb});
  SharedLegend shared;
  shared.start_with(std::move(known), source);
  for (const std::string& warning : shared.add(map)) warn(map.path().string() + ": " + warning);

  firmware::Lesson lesson;
  const Legend all = shared.legend();
  for (const hal::ClassEntry& entry : std::span(all).subspan(legend.size()))
    lesson.new_classes.push_back({entry.name, entry.rgb.value()});
  for (std::size_t line = 0; line < map.header().lines; ++line) {
    const std::span<const Label> labels = map.read_line(line);
    for (std::size_t sample = 0; sample < labels.size(); ++sample) {
      if (labels[sample] != kernels::kNoData && labels[sample] != kernels::kUnknown)
        lesson.marks.push_back({line, sample, labels[sample]});
    }
  }
  if (lesson.marks.empty()) hal::refuse_file(map.path(), "has no labelled pixel");
  return lesson;
}

}  // namespace swathe::ground
