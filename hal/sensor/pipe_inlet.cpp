#include "hal/sensor/pipe_inlet.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstring>

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "hal/sensor/stream_frame.hpp"

namespace swathe::hal {
namespace {

constexpr int kPipeBytes = 1 << 20;
constexpr std::size_t kReadAheadBytes = std::size_t{64} << 10U;
/// How long the first bare line waits for the bytes after it, which may show that it is none.
constexpr std::chrono::milliseconds kFirstLineWait{200};

}  // namespace

PipeInlet::PipeInlet(Descriptor pipe, std::size_t line_bytes)
    : pipe_(std::move(pipe)),
      line_bytes_(line_bytes),
      frame_bytes_(line_bytes + kStreamFrameExtraBytes),
      buffer_(frame_bytes_ + 2 * kReadAheadBytes) {
  fcntl(pipe_.get(), F_SETPIPE_SZ, kPipeBytes);
}

std::optional<std::span<const std::byte>> PipeInlet::receive(std::chrono::nanoseconds timeout) {
  const Time deadline = std::chrono::steady_clock::now() + timeout;
  begin_ += std::exchange(message_bytes_, 0);
  if (!is_framed_ && !look_for_frames(deadline)) return std::nullopt;
  if (is_framed_ && !(skip_to_frame(deadline) && fill(frame_bytes_, deadline))) return std::nullopt;
  const std::string_view message = unread().substr(0, is_framed_ ? frame_bytes_ : line_bytes_);
  message_bytes_ = message.size();
  is_at_start_ = false;
  return std::as_bytes(std::span(message));
}

void PipeInlet::resynchronize() {
  if (is_framed_) message_bytes_ = std::min<std::size_t>(message_bytes_, 1);
}

/// Reads a bare line, unless a frame begins in it. The pipe may have been joined in the middle of a
/// frame, or its sender may have printed a greeting.
bool PipeInlet::look_for_frames(Time deadline) {
  if (!fill(line_bytes_, deadline)) return false;
  if (is_at_start_ && !unread().starts_with(kStreamMagic)) {
    if (!first_line_due_) first_line_due_ = std::chrono::steady_clock::now() + kFirstLineWait;
    const bool is_full = fill(frame_bytes_ + kReadAheadBytes, std::min(deadline, *first_line_due_));
    if (!is_full && deadline < *first_line_due_) return false;
  }
  is_framed_ = is_at_start_ && unread().starts_with(kStreamMagic);
  const std::string_view text =
      is_at_start_ ? unread() : unread().substr(0, line_bytes_ + kStreamHeaderBytes);
  for (std::size_t at = text.find(kStreamMagic); !is_framed_ && at != std::string_view::npos;
       at = text.find(kStreamMagic, at + 1)) {
    const auto header = read_stream_header(std::as_bytes(std::span(text.substr(at))));
    // A long flight's values will spell the magic word some time, but not the line's size too.
    is_framed_ = header && (is_at_start_ || header->format.line_bytes() == line_bytes_);
  }
  return true;
}

bool PipeInlet::skip_to_frame(Time deadline) {
  while (fill(kStreamMagic.size(), deadline)) {
    const std::size_t found = unread().find(kStreamMagic);
    // The last bytes may be the first of the magic word.
    const std::size_t kept = has_ended_ ? 0 : kStreamMagic.size() - 1;
    const std::size_t skipped = std::min(found, unread().size() - kept);
    begin_ += skipped;
    skipped_bytes_ += skipped;
    if (found != std::string_view::npos || has_ended_) return true;
    if (std::chrono::steady_clock::now() >= deadline) break;
  }
  return false;
}

bool PipeInlet::fill(std::size_t size, Time deadline) {
  if (unread().size() >= size) return true;
  if (begin_ + size > buffer_.size()) {
    std::memmove(buffer_.data(), unread().data(), unread().size());
    end_ -= std::exchange(begin_, 0);
  }
  const std::size_t most = std::min(buffer_.size(), begin_ + size + kReadAheadBytes);
  while (unread().size() < size && !has_ended_) {
    const auto wait =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    pollfd watch{pipe_.get(), POLLIN, 0};
    if (poll(&watch, 1, int(std::clamp<std::int64_t>(wait.count(), 0, INT32_MAX))) <= 0)
      return false;
    const ssize_t count = read(pipe_.get(), &buffer_[end_], most - end_);
    if (count > 0) end_ += count;
    has_ended_ = count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR);
  }
  return true;
}

}  // namespace swathe::hal
