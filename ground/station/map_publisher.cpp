#include "ground/station/map_publisher.hpp"

#include <stdexcept>
#include <utility>

#include "ground/station/map_folder.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

std::chrono::duration<double> time_allowed_to_project(const FlightRecord& flight) {
  constexpr double kLeastS = 60;
  constexpr double kPixelsPerS = 200e3;
  return std::chrono::duration<double>(
      kLeastS + static_cast<double>(flight.lines * flight.samples) / kPixelsPerS);
}

}  // namespace

MapPublisher::MapPublisher(std::filesystem::path station_folder,
                           std::optional<std::chrono::duration<double>> geotiff_timeout,
                           std::function<void()> on_finished)
    : folder_(std::move(station_folder)),
      geotiff_timeout_(geotiff_timeout),
      on_finished_(std::move(on_finished)),
      drawer_([this](const std::stop_token& stop) { work(stop, to_draw_, &MapPublisher::draw); }),
      projector_([this](const std::stop_token& stop) {
        work(stop, to_project_, &MapPublisher::project);
      }) {}

void MapPublisher::set_latest(std::uint64_t flight) {
  latest_ = flight;
}

void MapPublisher::add(Job job) {
  const std::scoped_lock lock(mutex_);
  to_draw_.push_back(std::move(job));
  ++unfinished_;
  changed_.notify_all();
}

std::vector<MapPublisher::Job> MapPublisher::take_finished() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(finished_, {});
}

void MapPublisher::wait_until_idle() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return unfinished_ == 0; });
}

void MapPublisher::work(const std::stop_token& stop, std::deque<Job>& queue, Step step) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !queue.empty(); }) && !stop.stop_requested()) {
    Job job = std::move(queue.front());
    queue.pop_front();
    lock.unlock();
    bool is_finished = true;
    try {
      MapFolder(flight_folder(folder_, job.flight.id)).keep_failures_apart([&] {
        is_finished = (this->*step)(job);
      });
    } catch (const std::invalid_argument& fault) {
      // One flight that ENVI cannot hold must not be tried for ever.
      job.warnings.push_back(kernels::join_text("cannot publish a map: ", fault.what()));
    } catch (...) {
      job.failure = std::current_exception();
    }
    lock.lock();
    if (is_finished) {
      finished_.push_back(std::move(job));
      --unfinished_;
      on_finished_();
    } else {
      to_project_.push_back(std::move(job));
    }
    changed_.notify_all();
  }
}

bool MapPublisher::draw(Job& job) {
  const auto start = std::chrono::steady_clock::now();
  const FlightRecord& flight = job.flight;
  const MapFolder map(flight_folder(folder_, flight.id));
  map.sync();
  if (!job.manifest) return true;
  map.describe(flight.lines, flight.samples, *job.manifest);
  const bool is_projected = job.wants_geotiffs && map.can_project(*job.manifest);
  // Only a complete flight warns, so that a warning is not repeated every few seconds.
  show_if_latest(job, flight.complete() && !is_projected);
  job.drawing_time = std::chrono::steady_clock::now() - start;
  return !is_projected;
}

bool MapPublisher::project(Job& job) {
  const auto start = std::chrono::steady_clock::now();
  MapFolder(flight_folder(folder_, job.flight.id))
      .project(
          job.manifest.value(), [&](std::string_view text) { job.warnings.emplace_back(text); },
          geotiff_timeout_.value_or(time_allowed_to_project(job.flight)));
  show_if_latest(job, job.flight.complete());
  job.projecting_time = std::chrono::steady_clock::now() - start;
  return true;
}

void MapPublisher::show_if_latest(Job& job, bool warns) {
  const std::scoped_lock lock(showing_);
  if (job.flight.id != latest_) return;
  MapFolder(flight_folder(folder_, job.flight.id)).show_in(folder_, [&](std::string_view text) {
    if (warns) job.warnings.emplace_back(text);
  });
}

}  // namespace swathe::ground
