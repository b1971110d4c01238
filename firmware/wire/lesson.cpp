#include "firmware/wire/lesson.hpp"

#include <algorithm>
#include <utility>

#include <zlib.h>

#include "firmware/wire/limits.hpp"
#include "firmware/wire/product_codec.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

std::uint32_t checksum_of_names(std::span<const std::string> names) {
  uLong sum = 0;
  for (const std::string& name : names)
    sum = crc32_z(sum, reinterpret_cast<const Bytef*>(name.c_str()), name.size() + 1);
  return static_cast<std::uint32_t>(sum);
}

void check_lesson_size(std::size_t marks) {
  kernels::require(marks <= Lesson::kMostMarks, "there are ", marks, " labels; the limit is ",
                   Lesson::kMostMarks, ". `swathe split --count` draws fewer");
}

}  // namespace

std::string encode_lesson(Lesson lesson, std::span<const std::string> names) {
  check_lesson_size(lesson.marks.size());
  std::ranges::sort(lesson.marks);
  wire::Lesson proto;
  std::uint64_t line = 0;
  for (const Lesson::Mark& mark : lesson.marks) {
    proto.add_line_steps(mark.line - std::exchange(line, mark.line));
    proto.add_samples(mark.sample);
    proto.add_labels(mark.label);
  }
  proto.set_known_classes(names.size());
  proto.set_known_names(checksum_of_names(names));
  for (const auto& [name, rgb] : lesson.new_classes) {
    wire::Manifest::Class& entry = *proto.add_new_classes();
    entry.set_name(name);
    entry.set_rgb(product_codec::packed_rgb(rgb));
  }
  return proto.SerializeAsString();
}

Lesson decode_lesson(std::string_view bytes, std::span<const std::string> names) {
  constexpr std::size_t kMostBytes = std::size_t{1} << 17U;
  kernels::require(bytes.size() <= kMostBytes, "the labels take ", bytes.size(),
                   " bytes; the limit is ", kMostBytes);
  wire::Lesson proto;
  kernels::require(proto.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) &&
                       proto.samples_size() == proto.line_steps_size() &&
                       proto.labels_size() == proto.line_steps_size(),
                   "the labels are malformed");
  check_lesson_size(proto.labels_size());
  const std::size_t known = proto.known_classes();
  kernels::require(
      known <= names.size() && checksum_of_names(names.first(known)) == proto.known_names(),
      "the labels were made for another legend than the one being flown");

  Lesson lesson;
  std::vector<std::size_t> added_labels;
  for (const wire::Manifest::Class& entry : proto.new_classes()) {
    // An earlier lesson may have added it meanwhile.
    const auto found = std::find(names.begin() + std::ptrdiff_t(known), names.end(), entry.name());
    if (found == names.end())
      lesson.new_classes.push_back({entry.name(), product_codec::unpacked_rgb(entry.rgb())});
    added_labels.push_back(found == names.end() ? names.size() + lesson.new_classes.size()
                                                : found - names.begin() + 1);
  }
  kernels::require(names.size() + lesson.new_classes.size() < kernels::kUnknown,
                   "the labels make too many classes");
  std::uint64_t line = 0;
  for (int i = 0; i < proto.labels_size(); ++i) {
    const std::size_t label = proto.labels(i);
    kernels::require(proto.line_steps(i) < kMostFlightLines - line && label >= 1 &&
                         label <= known + added_labels.size(),
                     "the labels are malformed");
    line += proto.line_steps(i);
    lesson.marks.push_back(
        {line, proto.samples(i),
         static_cast<kernels::Label>(label <= known ? label : added_labels[label - known - 1])});
  }
  return lesson;
}

}  // namespace swathe::firmware
