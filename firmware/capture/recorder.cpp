#include "firmware/capture/recorder.hpp"

#include <algorithm>
#include <utility>

namespace swathe::firmware {
namespace {

/// The longest that a line waits in memory while the disk keeps up.
constexpr std::chrono::milliseconds kWriteInterval{500};
constexpr std::chrono::seconds kHeaderInterval{2};
constexpr std::size_t kMostBufferLines = 16384;
/// Tiles that may wait for a disk that hangs.
constexpr std::size_t kMostNotes = 256;

std::size_t buffer_lines(const hal::RecordingOptions& options, const hal::LineFormat& format) {
  return std::clamp<std::size_t>((options.buffer_mib << 20U) / format.line_bytes(), 2,
                                 kMostBufferLines);
}

}  // namespace

std::optional<std::size_t> recorded_tier(const pipeline::Tile& tile, std::size_t tiers) {
  for (const hal::LineInfo& line : tile.lines) {
    if (line.tier && *line.tier < tiers) return line.tier;
  }
  return std::nullopt;
}

pipeline::MemoryItem Recorder::plan(const hal::RecordingOptions& options,
                                    const hal::LineFormat& format) {
  constexpr std::size_t kPerLine =
      sizeof(hal::LineInfo) + sizeof(hal::TrackPoint) + sizeof(hal::TrackRecord);
  return {"recording", buffer_lines(options, format) * (format.line_bytes() + kPerLine) +
                           format.values() * sizeof(std::uint16_t)};
}

Recorder::Recorder(hal::RecordingOptions options, std::string flight, hal::SensorInfo sensor,
                   std::size_t tile_lines, const hal::PoseSource* pose, UnixTime clock_zero)
    : options_(std::move(options)),
      flight_(std::move(flight)),
      sensor_(std::move(sensor)),
      tile_lines_(tile_lines),
      pose_(pose),
      clock_zero_(clock_zero),
      lines_(buffer_lines(options_, sensor_.format)),
      bytes_(lines_.size() * sensor_.format.line_bytes()),
      thread_([this] { run(); }) {}

std::uint64_t Recorder::resume_before(std::uint64_t line) {
  const std::uint64_t recorded =
      std::min(line, hal::recorded_lines(options_.dir, flight_, sensor_.format));
  if (line - recorded <= lines_.size()) return recorded;
  const std::scoped_lock lock(mutex_);
  offered_ += line - recorded;
  missing_.raise(
      hal::PartState::degraded, "missing_lines",
      "the recording lacks " + std::to_string(line - recorded) + " lines from before this start");
  return line;
}

hal::Condition Recorder::condition() const {
  const hal::Condition failure = failure_.get();
  return failure.state == hal::PartState::good ? missing_.get() : failure;
}

void Recorder::add(const hal::LineInfo& line, std::span<const std::byte> bytes) {
  if (!line.valid) return;
  std::unique_lock lock(mutex_);
  ++offered_;
  if (!sensor_.paced) changed_.wait(lock, [this] { return closed_ || !is_full(); });
  if (closed_) return;
  if (is_full()) {
    return missing_.raise(hal::PartState::degraded, "missing_lines",
                          "the disk is too slow, so the recording lacks lines");
  }
  const std::size_t slot = added_ % lines_.size();
  lock.unlock();
  lines_[slot] = line;
  std::ranges::copy(bytes, &bytes_[slot * bytes.size()]);
  lock.lock();
  ++added_;
  if (has_a_batch()) changed_.notify_all();
}

void Recorder::note(const pipeline::Tile& tile, std::uint32_t model_id, std::size_t tier) {
  Note note{tile.lines.front().sequence, {}};
  for (const hal::LineInfo& line : tile.lines) {
    note.lines.push_back({model_id, static_cast<std::uint32_t>(tier), !line.valid});
  }
  std::unique_lock lock(mutex_);
  const auto has_room = [this] { return notes_.size() < kMostNotes; };
  if (!sensor_.paced) changed_.wait(lock, [&] { return closed_ || has_room(); });
  if (!closed_ && has_room()) notes_.push_back(std::move(note));
  if (notes_.size() >= kMostNotes / 4) changed_.notify_all();
}

RecordingReport Recorder::finish() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  changed_.notify_all();
  lock.unlock();
  if (thread_.joinable()) thread_.join();
  return {hal::recording_header(options_.dir, flight_), written_, offered_ - written_};
}

void Recorder::run() {
  std::optional<hal::RecordingWriter> writer;
  const auto attempt = [this](const auto& step) {
    try {
      step();
    } catch (const std::exception& failure) {
      failure_.set(hal::PartState::failed, "stopped",
                   std::string("the recording has stopped: ") + failure.what());
    }
  };
  attempt([&] { keep_writing(writer.emplace(options_, flight_, sensor_, tile_lines_)); });
  if (writer) attempt([&] { writer->write_headers(); });
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

void Recorder::keep_writing(hal::RecordingWriter& writer) {
  auto headers_written = std::chrono::steady_clock::now();
  for (bool last = false; !last;) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, kWriteInterval, [this] {
      return closed_ || has_a_batch() || notes_.size() >= kMostNotes / 4;
    });
    // A tile's lines were added before its note, and so are written before it.
    const std::vector<Note> notes = std::exchange(notes_, {});
    const std::uint64_t end = added_;
    last = closed_;
    changed_.notify_all();
    lock.unlock();

    if (end == written_ && notes.empty()) continue;
    while (written_ < end) write_up_to(writer, end);
    for (const Note& note : notes) writer.note(note.first_line, note.lines);
    if (std::chrono::steady_clock::now() - headers_written < kHeaderInterval) continue;
    writer.write_headers();
    headers_written = std::chrono::steady_clock::now();
  }
}

/// Writes one run of consecutive lines.
void Recorder::write_up_to(hal::RecordingWriter& writer, std::uint64_t end) {
  const std::size_t first = written_ % lines_.size();
  const std::size_t most = std::min({end - written_, lines_.size() - first, tile_lines_});
  std::vector<hal::TrackPoint> points;
  for (const hal::LineInfo& line : std::span(lines_).subspan(first, most)) {
    if (line.sequence != lines_[first].sequence + points.size()) break;
    const std::chrono::duration<double> date(clock_zero_.load().time_since_epoch() + line.time);
    points.push_back({true, date.count(), pose_ != nullptr ? pose_->pose_of(line) : line.pose});
  }
  const std::size_t line_bytes = sensor_.format.line_bytes();
  writer.note_exposures(std::span(lines_).subspan(first, points.size()));
  writer.write(lines_[first].sequence, points,
               std::span(bytes_).subspan(first * line_bytes, points.size() * line_bytes));
  const std::scoped_lock lock(mutex_);
  written_ += points.size();
  changed_.notify_all();
}

}  // namespace swathe::firmware
