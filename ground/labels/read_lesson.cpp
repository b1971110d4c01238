#include "ground/labels/read_lesson.hpp"

#include <set>

#include "ground/cli/console.hpp"
#include "ground/maps/shared_legend.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

using kernels::join_text;

/// A class stays in a flight's legend for good, so none may be added by a slip.
void check_new_classes(const firmware::Lesson& lesson, std::size_t known,
                       const std::filesystem::path& file) {
  std::set<std::size_t> used;
  for (const firmware::Lesson::Mark& mark : lesson.marks) used.insert(mark.label);
  const std::size_t highest = *used.rbegin();
  for (std::size_t label = known + 1; label <= highest; ++label) {
    const std::string& name = lesson.new_classes[label - known - 1].name;
    const double number = hal::parse_number(name).value_or(0);
    if (number >= 1 && number <= static_cast<double>(known)) {
      hal::refuse_file(file, join_text("mixes names with numbers such as ", name,
                                       "; give every class by its name, or every one by its "
                                       "number, with ",
                                       known + 1, " for a new one"));
    }
    if (name != join_text("Class ", label)) continue;
    if (!used.contains(label)) {
      hal::refuse_file(
          file, join_text("has the class ", highest, ", but the model's classes end at ", known,
                          ", and a new one takes the next number"));
    }
    warn(join_text(file.string(), ": the model has no class ", label, ", so it is added"));
  }
}

}  // namespace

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
  check_new_classes(lesson, legend.size(), map.path());
  return lesson;
}

}  // namespace swathe::ground
