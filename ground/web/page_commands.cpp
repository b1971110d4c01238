#include "ground/web/page_commands.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <vector>

#include <nlohmann/json.hpp>

#include "firmware/wire/lesson.hpp"
#include "firmware/wire/limits.hpp"
#include "firmware/wire/pixel_request.hpp"
#include "ground/maps/class_names.hpp"
#include "ground/maps/legend.hpp"
#include "ground/station/command_check.hpp"
#include "ground/station/map_folder.hpp"
#include "ground/station/more_like.hpp"
#include "ground/web/saved_manifest.hpp"
#include "hal/formats/cube_reader.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

using Posted = nlohmann::json;
using kernels::require;

constexpr std::array<std::string_view, 11> kPageCommands{
    "start", "stop", "exposure", "tier",      "pixels",       "suggest",
    "teach", "undo", "remap",    "more-like", "remove-target"};
constexpr std::size_t kMostQueuedCommands = 256;
constexpr std::size_t kMostClassNameBytes = 200;

Posted parse_posted(const std::string& json) {
  static constexpr int kMostDepth = 4;
  return Posted::parse(json, [](int depth, Posted::parse_event_t /*event*/, Posted& /*parsed*/) {
    require(depth <= kMostDepth, "the command is nested more than ", kMostDepth, " deep");
    return true;
  });
}

std::uint64_t index_in(const Posted& label, const char* key, std::uint64_t count) {
  const Posted& value = label.at(key);
  require(value.is_number_unsigned() && value.get<std::uint64_t>() < count, "a label's ", key,
          " must be a whole number below ", count);
  return value.get<std::uint64_t>();
}

/// From a list of {line, sample, class}. A class is a label of the legend, or a name, which is a
/// new class unless the legend has it.
std::string lesson_of(const Posted& labels, const firmware::Manifest& manifest,
                      const FlightRecord& flight) {
  require(labels.is_array() && !labels.empty() && labels.size() <= firmware::Lesson::kMostMarks,
          "teach needs from 1 to ", firmware::Lesson::kMostMarks, " labels");
  std::vector<std::string> names;
  std::vector<std::string> keys;
  for (const firmware::Manifest::Class& entry : manifest.legend) {
    names.push_back(entry.name);
    keys.push_back(envi_class_key(entry.name));
  }
  firmware::Lesson lesson;
  const auto label_of = [&](const Posted& label) -> std::size_t {
    if (!label.at("class").is_string()) {
      const std::size_t number = index_in(label, "class", names.size() + 1);
      require(number > 0, "classes are numbered from 1");
      return number;
    }
    const std::string name(hal::trimmed(hal::printable(label.at("class").get<std::string>())));
    const std::string key = envi_class_key(name);
    require(!key.empty() && name.size() <= kMostClassNameBytes,
            "a class's name must have from 1 to ", kMostClassNameBytes, " bytes");
    const std::size_t index = std::ranges::find(keys, key) - keys.begin();
    if (index == keys.size()) {
      keys.push_back(key);
      lesson.new_classes.push_back({name, label_color(keys.size())});
    }
    require(index + 1 < kernels::kUnknown, "the labels make too many classes");
    return index + 1;
  };
  std::set<std::pair<std::uint64_t, std::size_t>> labelled;
  for (const Posted& label : labels) {
    const std::uint64_t line = index_in(label, "line", flight.lines);
    const std::size_t sample = index_in(label, "sample", flight.samples);
    require(labelled.emplace(line, sample).second, "line ", line, ", sample ", sample,
            " has two labels");
    lesson.marks.push_back({line, sample, static_cast<kernels::Label>(label_of(label))});
  }
  return encode_lesson(std::move(lesson), names);
}

firmware::Command command_of(const Posted& posted, const PageCommands::Addressee& addressee,
                             const std::filesystem::path& folder) {
  firmware::Command command{posted.at("command").get<std::string>(),
                            posted.value("arguments", std::vector<std::string>{})};
  const std::string& name = command.name;
  require(std::ranges::count(kPageCommands, name) > 0, "the page has no command ",
          hal::in_quotes(name));
  // A command waits for its vehicle, and so would otherwise act on that vehicle's next flight.
  require(addressee.is_in_progress || name == "pixels", "this flight is over");
  if (name == "more-like") {
    require(command.arguments.size() == 2, "more-like takes LINE,SAMPLE and a name");
    return more_like_command(folder, command.arguments[0], command.arguments[1]);
  }
  if (name == "pixels" || name == "suggest" || name == "teach")
    command.arguments.push_back("flight=" + firmware::flight_name(addressee.flight.id));
  check_command(command);
  if (name == "pixels") {
    const hal::Crop window = firmware::parse_pixel_request(command).window;
    require(window.lines == 1 && window.samples == 1, "the page fetches one pixel at a time");
  }
  if (name == "teach") {
    const auto manifest = manifest_in(folder);
    require(manifest.has_value(), "the flight's classes have not arrived yet");
    command.data = lesson_of(posted.at("labels"), *manifest, addressee.flight);
  }
  return command;
}

/// Of a window's first pixel. No data is null.
Report spectrum_in(const std::filesystem::path& header) {
  hal::CubeReader cube(header, hal::Crop{0, 0, 1, 1});
  std::vector<double> values(cube.header().format.bands);
  cube.read_pixels(0, values);
  return Report().add("wavelengths_nm", cube.header().wavelengths_nm).add("values", values);
}

/// The rows of the table that `suggest` sends, which begin with a line and a sample.
std::vector<Report> pixels_in(const std::filesystem::path& table) {
  const std::string text = hal::InputFile(table).contents(64 * firmware::kMostSuggestions);
  std::vector<Report> pixels;
  for (const std::string_view row : hal::split(text, "\n")) {
    const std::vector<std::string_view> cells = hal::split(row, ",");
    if (cells.size() < 2) continue;
    const auto line = hal::parse_count(cells[0]);
    const auto sample = hal::parse_count(cells[1]);
    if (line && sample) pixels.push_back(Report().add("line", line).add("sample", sample));
  }
  return pixels;
}

}  // namespace

std::uint64_t PageCommands::add(const std::string& json, const FindFlight& find) {
  try {
    const Posted posted = parse_posted(json);
    const std::optional<Addressee> addressee = find(posted.at("flight").get<std::string>());
    require(addressee.has_value(), "the station has no such flight");
    const firmware::Command command =
        command_of(posted, *addressee, flight_folder(folder_, addressee->flight.id));
    const std::scoped_lock lock(mutex_);
    require(command.name == "stop" || queue_.queued().size() < kMostQueuedCommands,
            kMostQueuedCommands, " commands are waiting already");
    return queue_.add(addressee->flight.vehicle, command);
  } catch (const Posted::exception& fault) {
    throw std::invalid_argument(std::string("the command is malformed: ") + fault.what());
  }
}

Report PageCommands::progress(std::uint64_t id) const {
  using State = CommandQueue::State;
  Report report = Report().add("warning", queue_.warning(id));
  const State state = queue_.state(id);
  if (state == State::unknown) return report.add("state", "withdrawn");
  if (state != State::answered)
    return report.add("state", state == State::queued ? "queued" : "delivered");
  const firmware::CommandResult result = queue_.result(id);
  report.add("state", result.done ? "done" : "refused").add("text", result.text);
  if (const auto header = queue_.reply_file(id, "pixels", ".hdr"))
    report.add("spectrum", spectrum_in(*header));
  if (const auto table = queue_.reply_file(id, "files", ".csv"))
    report.add("pixels", pixels_in(*table));
  return report;
}

}  // namespace swathe::ground
