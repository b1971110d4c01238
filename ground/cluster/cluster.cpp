#include "ground/cluster/cluster.hpp"

#include <future>
#include <new>
#include <stdexcept>
#include <thread>
#include <tuple>

#include "ground/cluster/serialization.hpp"

namespace swathe::ground {

// Each request but the last gets one reply, and a rank has one request at a time. So two ranks
// never wait to send to each other.
enum class Cluster::Request : char { prepare, work, stop };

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
  if (!is_leader()) return;
  for (; replies_due_ > 0; --replies_due_) receive();
  for (std::size_t rank = 1; rank < size(); ++rank)
    transport_->send(rank, pack(Request::stop, std::string()));
}

void Cluster::serve(Worker& worker) {
  try {
    for (;;) {
      Request request{};
      std::string text;
      unpack(receive().bytes, request, text);
      if (request == Request::stop) return;
      transport_->send(0, reply_to([&] {
                         if (request == Request::work) return worker.work(text);
                         worker.prepare(text);
                         return std::string();
                       }));
    }
  } catch (...) {
    // The leader cannot be told. A rank that ends without finalising MPI makes mpirun end them all.
    std::ignore = transport_.release();
    throw;
  }
}

void Cluster::prepare(Worker& own, const std::string& setup) {
  for (std::size_t rank = 1; rank < size(); ++rank) send_request(rank, Request::prepare, setup);
  own.prepare(setup);
  while (replies_due_ > 0) result_of(receive());
}

void Cluster::distribute(Worker& own, const NextJob& next, const TakeResult& take) {
  std::future<std::string> own_result;
  const auto assign_job = [&](std::size_t rank) {
    std::optional<std::string> job = next(rank);
    if (job && rank > 0) send_request(rank, Request::work, *job);
    if (job && rank == 0)
      own_result = std::async(std::launch::async, &Worker::work, &own, std::move(*job));
  };
  // The rank goes on working while its result is dealt with.
  const auto finish = [&](std::size_t rank, const std::string& result) {
    assign_job(rank);
    take(result);
  };

  for (std::size_t rank = 0; rank < size(); ++rank) assign_job(rank);
  for (Backoff backoff; own_result.valid() || replies_due_ > 0;) {
    const auto reply = replies_due_ > 0 ? transport_->try_receive() : std::nullopt;
    if (reply) {
      finish(reply->sender, result_of(*reply));
      backoff = {};
    }
    const auto sleep = reply ? std::chrono::nanoseconds(0) : backoff.next_sleep();
    if (!own_result.valid()) {
      std::this_thread::sleep_for(sleep);
    } else if (replies_due_ == 0 || own_result.wait_for(sleep) == std::future_status::ready) {
      finish(0, own_result.get());
    }
  }
}

void Cluster::send_request(std::size_t rank, Request request, const std::string& text) {
  transport_->send(rank, pack(request, text));
  ++replies_due_;
}

Transport::Message Cluster::receive() {
  for (const Backoff backoff;; std::this_thread::sleep_for(backoff.next_sleep())) {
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
