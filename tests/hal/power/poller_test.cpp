#include "hal/power/poller.hpp"

#include <atomic>

#include <gtest/gtest.h>

namespace swathe::hal {
namespace {

using namespace std::chrono_literals;

enum class Health { good, failing, stuck };

Gauge gauge_of(const std::shared_ptr<std::atomic<Health>>& health) {
  return {"test", [health]() -> std::optional<double> {
            health->wait(Health::stuck);
            return *health == Health::good ? std::optional(7.0) : std::nullopt;
          }};
}

void set_and_wait(std::atomic<Health>& health, Health state, const Poller& poller) {
  health = state;
  health.notify_all();
  while (poller.sample().value.has_value() != (state == Health::good)) {
    std::this_thread::sleep_for(1ms);
  }
}

TEST(Poller, a_gauge_that_fails_or_stalls_goes_stale_and_may_come_back) {
  const auto health = std::make_shared<std::atomic<Health>>();
  const Poller poller(gauge_of(health), 2ms);
  for (const Health trouble : {Health::failing, Health::stuck}) {
    set_and_wait(*health, Health::good, poller);
    set_and_wait(*health, trouble, poller);
  }
  const GaugeSample stale = poller.sample();
  EXPECT_GT(stale.covered_s, 0);
  EXPECT_NEAR(stale.integral, 7 * stale.covered_s, 1e-9);
  set_and_wait(*health, Health::good, poller);
}

TEST(Poller, a_gauge_that_never_returns_holds_up_neither_the_start_nor_the_end) {
  const auto health = std::make_shared<std::atomic<Health>>(Health::stuck);
  EXPECT_FALSE(Poller(gauge_of(health), 2ms).answers());
  *health = Health::good;
  health->notify_all();
}

}  // namespace
}  // namespace swathe::hal
