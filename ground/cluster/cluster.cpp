#include "ground/cluster/cluster.hpp"

#include <future>
#include <new>
#include <stdexcept>
#include <thread>
#include <tuple>

#include "ground/cluster/parcel.hpp"
#include "ground/cluster/patience.hpp"

namespace swathe::ground {

// Each order but the last gets one reply, and a rank has one order at a time. So two ranks never
// wait to send to each other.
enum class Cluster::Order : char { prepare, work, leave };

namespace {

enum class Reply : char { result, refusal, failure };

std::string reply_to(const std::function<std::string()>& task) {
  try {
    return pack(Reply::result, task());
  } catch (const std::invalid_argument& refusal) {
    return pack(Reply::refusal, std::string(refusal.what()));
  } catch (const std::bad_alloc&) {
    return pack(Reply::failure, std::string("out of memory"));
  } catch (const std::exception& failure) {
    return pack(Reply::failure, std::string(failure.what()));
  }
}

}  // namespace

Cluster::Cluster() : transport_(open_transport()) {}

Cluster::~Cluster() {
  if (!leads()) return;
  for (; replies_due_ > 0; --replies_due_) receive();
  for (std::size_t rank = 1; rank < size(); ++rank)
    transport_->send(rank, pack(Order::leave, std::string()));
}

void Cluster::follow(Worker& worker) {
  try {
    for (;;) {
      Order order{};
      std::string text;
      unpack(receive().bytes, order, text);
      if (order == Order::leave) return;
      transport_->send(0, reply_to([&] {
                         if (order == Order::work) return worker.work(text);
                         worker.prepare(text);
                         return std::string();
                       }));
    }
  } catch (...) {
    // The leader cannot be told. A rank that ends without taking leave makes mpirun end them all.
    std::ignore = transport_.release();
    throw;
  }
}

void Cluster::brief(Worker& own, const std::string& briefing) {
  for (std::size_t rank = 1; rank < size(); ++rank) order(rank, Order::prepare, briefing);
  own.prepare(briefing);
  while (replies_due_ > 0) result_of(receive());
}

void Cluster::hand_out(Worker& own, const NextJob& next, const TakeResult& take) {
  std::future<std::string> own_result;
  const auto employ = [&](std::size_t rank) {
    std::optional<std::string> job = next(rank);
    if (job && rank > 0) order(rank, Order::work, *job);
    if (job && rank == 0)
      own_result = std::async(std::launch::async, &Worker::work, &own, std::move(*job));
  };
  // The rank goes on working while its result is dealt with.
  const auto finish = [&](std::size_t rank, const std::string& result) {
    employ(rank);
    take(result);
  };

  for (std::size_t rank = 0; rank < size(); ++rank) employ(rank);
  for (Patience patience; own_result.valid() || replies_due_ > 0;) {
    const auto reply = replies_due_ > 0 ? transport_->try_receive() : std::nullopt;
    if (reply) {
      finish(reply->sender, result_of(*reply));
      patience = {};
    }
    const auto sleep = reply ? std::chrono::nanoseconds(0) : patience.next_sleep();
    if (!own_result.valid()) {
      std::this_thread::sleep_for(sleep);
    } else if (replies_due_ == 0 || own_result.wait_for(sleep) == std::future_status::ready) {
      finish(0, own_result.get());
    }
  }
}

void Cluster::order(std::size_t rank, Order order, const std::string& text) {
  transport_->send(rank, pack(order, text));
  ++replies_due_;
}

Transport::Message Cluster::receive() {
  for (const Patience patience;; std::this_thread::sleep_for(patience.next_sleep())) {
    if (auto message = transport_->try_receive()) return std::move(*message);
  }
}

std::string Cluster::result_of(const Transport::Message& reply) {
  --replies_due_;
  Reply kind{};
  std::string text;
  unpack(reply.bytes, kind, text);
  if (kind == Reply::result) return text;
  text = "rank " + std::to_string(reply.sender) + ": " + text;
  if (kind == Reply::refusal) throw std::invalid_argument(text);
  throw std::runtime_error(text);
}

}  // namespace swathe::ground
