#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "ground/cluster/transport.hpp"

namespace swathe::ground {

/// What each rank does. Whatever it throws is thrown again on the leader, and ends the command.
class Worker {
 public:
  virtual ~Worker() = default;

  /// Comes once, on the main thread.
  virtual void prepare(std::string_view setup) = 0;
  /// May come on another thread, but never on two at once.
  virtual std::string work(std::string_view job) = 0;
};

/// The ranks of one command, or this process alone. The first rank leads: it hands out jobs as
/// ranks come free, does some itself, and is the only one to print or write.
class Cluster {
 public:
  Cluster();
  /// The leader stops the others, also when it has failed, so that none waits for ever.
  ~Cluster();
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  std::size_t size() const { return transport_ ? transport_->size() : 1; }
  bool is_leader() const { return !transport_ || transport_->rank() == 0; }
  /// Under mpirun, turns 0 into this rank's share of the cores.
  std::size_t threads(std::size_t wanted) const {
    return wanted == 0 && transport_ ? transport_->cores() : wanted;
  }

  /// For the other ranks. Works until the leader stops it.
  void serve(Worker& worker);

  /// For the leader. Returns once every rank's worker is prepared.
  void prepare(Worker& own, const std::string& setup);

  using NextJob = std::function<std::optional<std::string>(std::size_t rank)>;
  using TakeResult = std::function<void(std::string_view result)>;
  /// For the leader. A rank that `next` has no job for is not offered another.
  void distribute(Worker& own, const NextJob& next, const TakeResult& take);

 private:
  enum class Request : char;

  void send_request(std::size_t rank, Request request, const std::string& text);
  Transport::Message receive();
  std::string result_of(const Transport::Message& reply);

  std::unique_ptr<Transport> transport_;
  std::size_t replies_due_ = 0;
};

}  // namespace swathe::ground
