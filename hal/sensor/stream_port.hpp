#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>

// The two ends of a stream of lines. A place is a ZeroMQ endpoint (tcp:// or ipc://), the path of a
// pipe or a file, or "-" for standard input or output. A bad one throws std::invalid_argument.
namespace swathe::hal {

/// What a ZeroMQ socket holds for its reader or its peer, but 4 messages at least.
inline constexpr std::size_t kStreamQueueBytes = std::size_t{16} << 20U;

bool is_zeromq_endpoint(const std::string& place);

class StreamInlet {
 public:
  virtual ~StreamInlet() = default;

  /// One message, which lasts until the next call. An empty one ends the stream. Nothing if none
  /// came in time.
  virtual std::optional<std::span<const std::byte>> receive(std::chrono::nanoseconds timeout) = 0;

  // Only a pipe needs these two, because it does not mark where a message ends.
  /// Says that the last message was no good frame, so that the next may begin inside it.
  virtual void resynchronize() {}
  /// How many bytes were passed over on the way to a frame, since the last call.
  virtual std::size_t take_skipped_bytes() { return 0; }
};

/// Listens at a ZeroMQ endpoint, or reads a pipe and cuts it into lines or frames.
std::unique_ptr<StreamInlet> open_stream_inlet(const std::string& place, std::size_t line_bytes);

class StreamOutlet {
 public:
  virtual ~StreamOutlet() = default;

  /// Waits for room. These throw std::runtime_error if the reader is gone or never comes.
  virtual void send(std::span<const std::byte> message) = 0;
  /// Waits until the reader has everything.
  virtual void finish() = 0;
};

/// `patience` limits each wait for a ZeroMQ peer.
std::unique_ptr<StreamOutlet> open_stream_outlet(const std::string& place, std::size_t line_bytes,
                                                 std::chrono::milliseconds patience);

}  // namespace swathe::hal
