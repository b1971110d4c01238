#include "firmware/service/capture_run.hpp"

#include <utility>

#include "firmware/capture/recorder.hpp"
#include "firmware/outbox/entry.hpp"
#include "hal/clock/clock.hpp"
#include "hal/process/thread_priority.hpp"
#include "hal/sensor/replay_sensor.hpp"

namespace swathe::firmware {
namespace {

/// Gives why it ended early, if it did.
std::string record_lines(hal::LineSensor& sensor, Recorder& recorder, const std::stop_token& stop) {
  constexpr std::chrono::milliseconds kPatience{200};
  constexpr std::chrono::seconds kLongestSilence{20};
  const hal::Clock& clock = hal::monotonic_clock();
  std::vector<std::byte> bytes(sensor.info().format.line_bytes());
  for (std::chrono::nanoseconds heard = clock.now(); clock.now() - heard < kLongestSilence;) {
    if (stop.stop_requested()) return "it was stopped";
    hal::LineInfo line;
    const hal::ReadStatus status = sensor.read(bytes, line, kPatience);
    if (status == hal::ReadStatus::end) return {};
    if (status != hal::ReadStatus::line) continue;
    heard = clock.now();
    recorder.add(line, bytes);
  }
  std::string cause =
      kernels::join_text("the camera was silent for ", kLongestSilence.count(), " s");
  for (const hal::Condition& condition : sensor.conditions()) {
    if (!condition.text.empty()) cause.append("; ").append(condition.text);
  }
  return cause;
}

std::uint64_t lines_kept(const std::filesystem::path& recording) {
  const hal::TrackReader track(hal::inspect_cube(recording).track_path);
  std::uint64_t kept = 0;
  for (std::size_t line = 0; line < track.lines(); ++line) kept += track.at(line).valid ? 1 : 0;
  return kept;
}

}  // namespace

CaptureRun::CaptureRun(const Capture& capture, std::uint64_t lines,
                       std::function<OpenCamera()> open, hal::RecordingOptions recording,
                       std::size_t tile_lines)
    : id_(capture.id()) {
  std::packaged_task<Result(const std::stop_token&)> task(
      [id = id_, lines, open = std::move(open), recording = std::move(recording),
       tile_lines](const std::stop_token& stop) -> Result {
        try {
          const OpenCamera camera = open();
          Recorder recorder(recording, flight_name(id), camera.lines->info(), tile_lines,
                            camera.pose.get(), date_of_zero(hal::monotonic_clock().now()));
          if (camera.lines->info().paced) hal::run_thread_urgently("capture");
          std::string trouble = record_lines(*camera.lines, recorder, stop);
          const RecordingReport report = recorder.finish();
          const std::uint64_t recorded = report.lines_recorded > 0 ? lines_kept(report.header) : 0;
          if (trouble.empty() && recorded < report.lines_recorded)
            trouble = "its first lines were overwritten, for lack of room";
          if (trouble.empty()) trouble = recorder.condition().text;
          if (trouble.empty() && recorded < lines)
            trouble = kernels::join_text("the camera gave only those of ", lines);
          return {recorded, trouble};
        } catch (const std::exception& fault) {
          return {0, fault.what()};
        }
      });
  result_ = task.get_future();
  thread_ = std::jthread(std::move(task));
}

bool CaptureRun::has_ended() const {
  return result_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

}  // namespace swathe::firmware
