#include "ground/mosaic/mosaic_job.hpp"

#include <fstream>
#include <future>
#include <stdexcept>

#include "ground/formats/converter.hpp"
#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;

constexpr const char* kProgressFile = "progress";
constexpr const char* kStopFile = "stop";
constexpr const char* kResultFile = "result.json";
constexpr std::chrono::milliseconds kProgressInterval{100};

template <class Job, class Visit>
void for_each_field(Job& job, const Visit& visit) {
  [&](auto&... fields) { (visit(fields), ...); }(
      job.flights, job.output, job.report, job.layer, job.pixel_m, job.dem, job.dem_offset_m,
      job.dem_unit_m, job.terrain_m, job.boundary, job.boundary_layer, job.boundary_crs,
      job.name_field, job.max_roll_deg, job.max_turn_deg, job.pose_logs, job.attitude_logs,
      job.first_line_s, job.line_rate_hz, job.keep_stale, job.field_of_view_deg, job.boresight_deg,
      job.lever_arm_m, job.work);
}

/// A list is its length and then its items. What is absent or false is an empty word.
struct WordWriter {
  std::vector<std::string>& words;

  void operator()(const std::string& text) const { words.push_back(text); }
  void operator()(const fs::path& path) const { words.push_back(path); }
  void operator()(bool flag) const { words.emplace_back(flag ? "1" : ""); }
  void operator()(double number) const { words.push_back(hal::format_number(number)); }
  void operator()(const std::optional<double>& number) const {
    words.push_back(number ? hal::format_number(*number) : "");
  }
  template <class Item>
  void operator()(const std::vector<Item>& items) const {
    words.push_back(std::to_string(items.size()));
    for (const Item& item : items) (*this)(item);
  }
};

struct WordReader {
  const std::vector<std::string>& words;
  std::size_t& next;

  void operator()(std::string& text) const { text = words.at(next++); }
  void operator()(fs::path& path) const { path = words.at(next++); }
  void operator()(bool& flag) const { flag = !words.at(next++).empty(); }
  void operator()(double& number) const { number = hal::parse_number(words.at(next++)).value(); }
  void operator()(std::optional<double>& number) const {
    number = hal::parse_number(words.at(next++));
  }
  template <class Item>
  void operator()(std::vector<Item>& items) const {
    items.resize(hal::parse_count(words.at(next++)).value());
    for (Item& item : items) (*this)(item);
  }
};

}  // namespace

std::string run_mosaic(MosaicJob job, const hal::Warn& warn,
                       const std::function<void(double fraction)>& on_progress,
                       const std::stop_token& stop) {
  // Beside the output there is room for the drafts, and the last of them need only be renamed.
  const ScratchFolder work(fs::absolute(job.output).parent_path(), ".swathe-");
  job.work = work.path();
  std::vector<std::string> arguments{"mosaic"};
  for_each_field(job, WordWriter{arguments});
  auto warnings =
      std::async(std::launch::async, [&] { return run_converter(kGdal, job.output, arguments); });
  while (warnings.wait_for(kProgressInterval) != std::future_status::ready) {
    if (stop.stop_requested()) std::ofstream(work / kStopFile).flush();
    if (double fraction = 0; std::ifstream(work / kProgressFile) >> fraction) on_progress(fraction);
  }
  for (const std::string& warning : warnings.get()) warn(warning);
  const hal::InputFile result(work / kResultFile);
  return result.contents(result.size_bytes());
}

MosaicJob mosaic_job_of(const std::vector<std::string>& arguments) {
  MosaicJob job;
  std::size_t next = 1;
  for_each_field(job, WordReader{arguments, next});
  return job;
}

bool MosaicChannel::report_progress(double fraction) {
  const auto now = std::chrono::steady_clock::now();
  if (now < due_) return true;
  std::ofstream(work_ / kProgressFile) << fraction;
  if (fs::exists(work_ / kStopFile)) return false;
  due_ = now + kProgressInterval;
  return true;
}

void MosaicChannel::report_result(const std::string& json) const {
  hal::write_file(work_ / kResultFile, json);
}

}  // namespace swathe::ground
