#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "firmware/capture/recorder.hpp"
#include "firmware/outbox/queue.hpp"
#include "firmware/processing/deferrer.hpp"
#include "firmware/processing/product_maker.hpp"
#include "hal/clock/clock.hpp"
#include "pipeline/governor/controls.hpp"
#include "pipeline/governor/workbench.hpp"
#include "pipeline/runtime/tile_processor.hpp"

namespace swathe::firmware {

struct LoggedEvent {
  std::chrono::nanoseconds time{};  ///< On the monotonic clock.
  std::uint64_t line = 0;
  pipeline::FlightEvent event;
};

/// What the processing side did in one run.
struct ProcessingReport {
  static constexpr std::size_t kMostEvents = 1000;

  std::vector<std::uint64_t> tiles_by_tier = {};
  std::vector<LoggedEvent> events = {};  ///< The first kMostEvents. The ground gets them all.
  std::uint64_t tiles_deferred = 0;
  std::uint64_t tiles_caught_up = 0;
  std::chrono::nanoseconds longest_deferral{};
  std::optional<double> hottest_c = {};
};

/// The real ring, stages and storage, as the scheduler sees them. It also keeps the flight's
/// account of lines, which moves past a tile only once every tile before it is settled.
class FlightBench final : public pipeline::Workbench {
 public:
  /// All of it must outlive the bench, and `store` and `clock` its products too.
  struct Parts {
    pipeline::TileRing& ring;
    pipeline::TileProcessor& processor;
    DeferredStore& store;
    ProductMaker& maker;
    OutboxQueue& products;
    const hal::Meters& meters;
    const pipeline::Controls& controls;
    const hal::Clock& clock;
    ProcessingReport& report;
    Recorder* recorder = nullptr;
  };

  /// Picks up what `flight` has left in the store.
  FlightBench(const Parts& parts, std::uint64_t flight, const Progress& progress, bool paced);

  pipeline::QueueState look() override;
  hal::MeterReadings read_meters() override;
  std::optional<double> take_live() override;
  std::optional<double> take_deferred() override;
  void start(std::size_t tier) override;
  void finish() override;
  void defer() override;
  void rest(std::chrono::nanoseconds time) override;
  void announce(const pipeline::FlightEvent& event) override;

  /// Before the first tile, and whenever the processor may have been made anew.
  void adopt(std::uint32_t model_id);

  /// Once no tile is in work: settles the account, and ends the flight if its `lines` are given.
  void close(std::optional<std::uint64_t> lines);

 private:
  struct Job {
    pipeline::Tile tile;
    std::optional<DeferredTile> deferred;
  };

  double take(const Job& job);
  void deliver_extras(const pipeline::Tile& tile, const pipeline::TileProducts& made);
  void settle(std::uint64_t before_line, bool wait);
  void leave_store(const DeferredTile& tile, OutboxEntry product);
  void push(OutboxEntry product);

  Parts parts_;
  Progress progress_;
  std::uint32_t model_id_ = 0;
  /// The date at which the clock read 0, taken once so that a jump of the wall clock does not tear
  /// the lines' times apart.
  UnixTime clock_zero_;
  std::deque<DeferredTile> deferred_;
  std::deque<Job> jobs_;
  pipeline::TileRing::State ring_;
  std::shared_ptr<std::atomic<double>> delivery_s_;
  Deferrer deferrer_;
};

}  // namespace swathe::firmware
