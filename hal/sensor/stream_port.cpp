#include "hal/sensor/stream_port.hpp"

#include <algorithm>
#include <cerrno>
#include <stdexcept>
#include <system_error>

#include <fcntl.h>
#include <zmq.hpp>

#include "hal/sensor/pipe_inlet.hpp"
#include "hal/storage/descriptor.hpp"
#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"

namespace swathe::hal {
namespace {

using Bytes = std::span<const std::byte>;

int whole_ms(std::chrono::nanoseconds time) {
  return static_cast<int>(std::clamp<std::int64_t>(
      std::chrono::ceil<std::chrono::milliseconds>(time).count(), 0, INT32_MAX));
}

int queue_length(std::size_t line_bytes) {
  return static_cast<int>(std::clamp<std::size_t>(kStreamQueueBytes / line_bytes, 4, 1024));
}

Descriptor open_pipe(const std::string& path, int standard, int flags) {
  Descriptor pipe(path == "-" ? fcntl(standard, F_DUPFD_CLOEXEC, 0)
                              : open(path.c_str(), flags | O_CLOEXEC));
  if (!pipe) refuse_file(path, "cannot be opened: " + std::generic_category().message(errno));
  if (std::filesystem::is_directory(path)) refuse_file(path, "is a folder, not a pipe");
  return pipe;
}

class PipeOutlet final : public StreamOutlet {
 public:
  explicit PipeOutlet(const std::string& path) : pipe_(open_pipe(path, STDOUT_FILENO, O_WRONLY)) {
    if (path != "-" && std::filesystem::is_regular_file(path)) {
      refuse_file(path, "is a plain file, not a pipe");
    }
  }

  void send(Bytes message) override {
    while (!message.empty()) {
      const ssize_t count = write(pipe_.get(), message.data(), message.size());
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) throw std::system_error(errno, std::generic_category(), "writing lines");
      message = message.subspan(count);
    }
  }

  void finish() override { pipe_ = {}; }

 private:
  Descriptor pipe_;
};

[[noreturn]] void refuse_endpoint(const std::string& endpoint, const zmq::error_t& error) {
  throw std::invalid_argument(in_quotes(endpoint) + " cannot be used: " + error.what());
}

class ZeromqInlet final : public StreamInlet {
 public:
  ZeromqInlet(const std::string& endpoint, std::size_t line_bytes) {
    socket_.set(zmq::sockopt::linger, 0);
    socket_.set(zmq::sockopt::rcvhwm, queue_length(line_bytes));
    // Roomy, so that lines of a wrong size arrive and can be complained about.
    socket_.set(zmq::sockopt::maxmsgsize, static_cast<std::int64_t>(8 * line_bytes + 65536));
    try {
      socket_.bind(endpoint);
    } catch (const zmq::error_t& error) {
      refuse_endpoint(endpoint, error);
    }
  }

  std::optional<Bytes> receive(std::chrono::nanoseconds timeout) override {
    socket_.set(zmq::sockopt::rcvtimeo, whole_ms(timeout));
    if (zmq_msg_recv(message_.handle(), socket_.handle(), 0) < 0) return std::nullopt;
    return Bytes(message_.data<std::byte>(), message_.size());
  }

 private:
  zmq::context_t context_;
  zmq::socket_t socket_{context_, zmq::socket_type::pull};
  zmq::message_t message_;
};

class ZeromqOutlet final : public StreamOutlet {
 public:
  ZeromqOutlet(const std::string& endpoint, std::size_t line_bytes,
               std::chrono::milliseconds patience)
      : silence_(in_quotes(endpoint) + " has taken no line for " +
                 format_number(std::chrono::duration<double>(patience).count()) + " s") {
    socket_.set(zmq::sockopt::linger, 0);
    socket_.set(zmq::sockopt::immediate, true);
    socket_.set(zmq::sockopt::sndhwm, queue_length(line_bytes));
    socket_.set(zmq::sockopt::sndtimeo, whole_ms(patience));
    zmq_socket_monitor(socket_.handle(), kEvents, ZMQ_EVENT_DISCONNECTED);
    events_.set(zmq::sockopt::rcvtimeo, whole_ms(patience));
    events_.connect(kEvents);
    try {
      socket_.connect(endpoint);
    } catch (const zmq::error_t& error) {
      refuse_endpoint(endpoint, error);
    }
  }
  ~ZeromqOutlet() override { zmq_socket_monitor(socket_.handle(), nullptr, 0); }
  ZeromqOutlet(const ZeromqOutlet&) = delete;
  ZeromqOutlet& operator=(const ZeromqOutlet&) = delete;

  void send(Bytes message) override {
    // Only a hang-up after the last message means that all have arrived.
    for (zmq::message_t earlier; events_.recv(earlier, zmq::recv_flags::dontwait);) continue;
    if (!socket_.send(zmq::buffer(message.data(), message.size()))) {
      throw std::runtime_error(silence_);
    }
  }

  // PUSH has no acknowledgements, but the reader hangs up once it has read the end.
  void finish() override {
    zmq::message_t event;
    if (!events_.recv(event)) throw std::runtime_error(silence_);
  }

 private:
  static constexpr const char* kEvents = "inproc://events";

  std::string silence_;
  zmq::context_t context_;
  zmq::socket_t events_{context_, zmq::socket_type::pair};
  zmq::socket_t socket_{context_, zmq::socket_type::push};
};

}  // namespace

bool is_zeromq_endpoint(const std::string& place) {
  return place.starts_with("tcp://") || place.starts_with("ipc://");
}

std::unique_ptr<StreamInlet> open_stream_inlet(const std::string& place, std::size_t line_bytes) {
  if (is_zeromq_endpoint(place)) return std::make_unique<ZeromqInlet>(place, line_bytes);
  // O_NONBLOCK, because opening a named pipe would otherwise wait for its writer.
  return std::make_unique<PipeInlet>(open_pipe(place, STDIN_FILENO, O_RDONLY | O_NONBLOCK),
                                     line_bytes);
}

std::unique_ptr<StreamOutlet> open_stream_outlet(const std::string& place, std::size_t line_bytes,
                                                 std::chrono::milliseconds patience) {
  if (is_zeromq_endpoint(place)) return std::make_unique<ZeromqOutlet>(place, line_bytes, patience);
  return std::make_unique<PipeOutlet>(place);
}

}  // namespace swathe::hal
