#include "firmware/service/processing_window.hpp"

#include <cmath>
#include <fstream>
#include <utility>

#include "firmware/supervision/log.hpp"
#include "hal/storage/file.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

/// When the window that holds this date began.
std::optional<std::int64_t> window_start_s(const hal::Timetable& windows, UnixTime date) {
  const double unix_s = std::chrono::duration<double>(date.time_since_epoch()).count();
  for (const hal::Interval& window : windows.intervals) {
    double into_s = unix_s - window.from_s;
    if (windows.period_s > 0 && into_s > 0) into_s = std::fmod(into_s, windows.period_s);
    if (into_s >= 0 && into_s < window.to_s - window.from_s)
      return std::llround(window.from_s +
                          std::round(1000 * (unix_s - window.from_s - into_s)) / 1000);
  }
  return {};
}

}  // namespace

ProcessingWindow::ProcessingWindow(config::ServiceOptions options,
                                   const std::filesystem::path& storage_dir)
    : options_(std::move(options)), file_(storage_dir / "window") {
  std::ifstream(file_) >> number_ >> scheduled_unix_s_ >> is_opened_ >> spent_mj_;
}

void ProcessingWindow::advance(std::optional<UnixTime> date) {
  const auto start_s = date ? window_start_s(options_.windows, *date) : std::nullopt;
  is_inside_ = start_s.has_value();
  if (!start_s || std::exchange(scheduled_unix_s_, *start_s) == *start_s) return;
  ++number_;
  spent_mj_ = 0;
  save();
}

void ProcessingWindow::open_now() {
  ++number_;
  spent_mj_ = 0;
  is_opened_ = true;
  save();
}

void ProcessingWindow::close() {
  if (std::exchange(is_opened_, false)) save();
}

void ProcessingWindow::note_spent(std::uint64_t spent_mj) {
  if (spent_mj <= spent_mj_) return;
  spent_mj_ = spent_mj;
  save();
}

/// A full disk must not keep the service from mapping.
void ProcessingWindow::save() const try {
  hal::write_file(file_, kernels::join_text(number_, " ", scheduled_unix_s_, " ",
                                            is_opened_ ? 1 : 0, " ", spent_mj_, "\n"));
} catch (const std::exception& fault) {
  log_warning(kernels::join_text("a restart will forget the joules spent: ", fault.what()));
}

}  // namespace swathe::firmware
