#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace swathe::ground {

/// Carries messages between the processes that one mpirun started. For the main thread only. A
/// failure of the transport itself ends every rank.
class Transport {
 public:
  struct Message {
    std::size_t sender = 0;
    std::string bytes;
  };

  /// Every rank must come to this, or be killed.
  virtual ~Transport() = default;

  virtual std::size_t rank() const = 0;
  virtual std::size_t size() const = 0;
  /// The cores that this rank may use, divided by the ranks that share them.
  virtual std::size_t cores() const = 0;

  /// May wait until the other rank receives.
  virtual void send(std::size_t rank, std::string_view bytes) = 0;
  virtual std::optional<Message> try_receive() = 0;
};

/// Nothing unless this process is one of several ranks. Only then is MPI loaded.
std::unique_ptr<Transport> open_transport();

/// The function of this name in swathe-mpi.so. The caller owns the result.
using OpenMpi = Transport*();
inline constexpr const char* kOpenMpi = "swathe_open_mpi";

/// Paces a loop that polls. MPI's own waits spin, which takes a core from the ranks that work.
class Backoff {
 public:
  /// A small share of the wait so far, so that a prompt answer is seen promptly.
  std::chrono::nanoseconds next_sleep() const {
    using namespace std::chrono_literals;
    return std::clamp<std::chrono::nanoseconds>((Clock::now() - start_) / 16, 20us, 1ms);
  }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
};

}  // namespace swathe::ground
