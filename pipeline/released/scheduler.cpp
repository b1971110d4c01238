#include "pipeline/released/scheduler.hpp"

namespace swathe::pipeline {

bool Scheduler::step() {
  using Action = Decision::Action;
  const QueueState queues = bench_.look();
  const std::optional<Decision> decision = governor_.decide(queues);
  if (!decision) {
    drain();
    governor_.publish(queues);
    return false;
  }
  if (decision->action == Action::work) {
    start(bench_.take_live(), queues.oldest_captured);
  } else if (decision->action == Action::catch_up) {
    start(bench_.take_deferred(), {});
  } else if (decision->action == Action::defer) {
    bench_.defer();
  } else if (governor_.tiles_in_work() > 0) {
    finish();
  } else if (decision->action == Action::rest) {
    const std::chrono::duration<double> rest(decision->rest_s);
    bench_.rest(std::chrono::ceil<std::chrono::microseconds>(rest));
  } else {
    out_of_energy_ = true;
  }
  return !out_of_energy_;
}

void Scheduler::drain() {
  while (governor_.tiles_in_work() > 0) finish();
}

void Scheduler::start(std::optional<double> share,
                      std::optional<std::chrono::nanoseconds> captured) {
  if (!share) return drain();
  governor_.note_start(*share == 1, captured);
  bench_.start(governor_.tier());
  if (governor_.tiles_in_work() == depth_) finish();
}

void Scheduler::finish() {
  bench_.finish();
  governor_.note_finish();
}

}  // namespace swathe::pipeline
