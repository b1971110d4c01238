#include "ground/station/serve.hpp"

#include <algorithm>

namespace swathe::ground {
namespace {

using std::chrono::nanoseconds;

constexpr nanoseconds kShortestInterval = std::chrono::seconds(2);
/// Long maps are published more rarely, so that their pictures take a small part of the time.
constexpr int kIntervalPerCost = 10;

}  // namespace

void serve(Station& station, hal::StationLink& link, const hal::Clock& clock,
           const std::stop_token& stop,
           const std::function<void(const FlightRecord&)>& on_published) {
  const std::stop_callback wake_on_stop(stop, [&link] { link.wake(); });
  nanoseconds due = clock.now();
  const auto publish = [&] {
    const nanoseconds start = clock.now();
    std::ranges::for_each(station.publish(), on_published);
    const nanoseconds end = clock.now();
    due = end + std::max(kShortestInterval, kIntervalPerCost * (end - start));
  };
  while (!stop.stop_requested()) {
    link.wait(std::min(station.poll_interval(),
                       station.has_unpublished() ? due - clock.now() : hal::kForever));
    station.receive();
    if (station.has_unpublished() && (clock.now() >= due || station.has_newly_complete()))
      publish();
  }
  publish();
}

}  // namespace swathe::ground
