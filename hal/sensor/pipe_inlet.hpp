#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "hal/sensor/stream_port.hpp"
#include "hal/storage/descriptor.hpp"

namespace swathe::hal {

/// Cuts a pipe's bytes into bare lines, or into frames from where it first meets one.
class PipeInlet final : public StreamInlet {
 public:
  PipeInlet(Descriptor pipe, std::size_t line_bytes);

  std::optional<std::span<const std::byte>> receive(std::chrono::nanoseconds timeout) override;
  void resynchronize() override;
  std::size_t take_skipped_bytes() override { return std::exchange(skipped_bytes_, 0); }

 private:
  using Time = std::chrono::steady_clock::time_point;

  // These give false if the time ran out.
  bool look_for_frames(Time deadline);
  bool skip_to_frame(Time deadline);
  /// At the end of the pipe it holds what there was.
  bool fill(std::size_t size, Time deadline);

  std::string_view unread() const { return {buffer_.data() + begin_, end_ - begin_}; }

  Descriptor pipe_;
  std::size_t line_bytes_;
  std::size_t frame_bytes_;
  std::vector<char> buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::size_t message_bytes_ = 0;  ///< Of the last message, which still lies at `begin_`.
  std::size_t skipped_bytes_ = 0;
  std::optional<Time> first_line_due_;
  bool is_at_start_ = true;
  bool is_framed_ = false;
  bool has_ended_ = false;
};

}  // namespace swathe::hal
