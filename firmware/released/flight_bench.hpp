#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "firmware/capture/recorder.hpp"
#include "firmware/outbox/queue.hpp"
#include "firmware/processing/backlog.hpp"
#include "firmware/released/product_maker.hpp"
#include "hal/clock/clock.hpp"
#include "pipeline/governor/controls.hpp"
#include "pipeline/released/tile_processor.hpp"
#include "pipeline/released/workbench.hpp"

namespace swathe::firmware {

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

  pipeline::QueueState look() override { return backlog_.look(); }
  hal::MeterReadings read_meters() override;
  std::optional<double> take_live() override;
  std::optional<double> take_deferred() override;
  void start(std::size_t tier) override;
  void finish() override;
  void defer() override { backlog_.deferrer().defer_oldest(); }
  void rest(std::chrono::nanoseconds time) override { backlog_.wait(time); }
  void announce(const pipeline::FlightEvent& event) override { backlog_.report(event); }

  /// Before the first tile, and whenever the processor may have been made anew.
  void adopt(std::uint32_t model_id);

  /// Once no tile is in work: settles the account, and ends the flight if its `lines` are given.
  void close(std::optional<std::uint64_t> lines);

 private:
  std::optional<double> take(const std::optional<pipeline::Tile>& tile);

  Parts parts_;
  LineAccount account_;
  Backlog backlog_;
  std::uint32_t model_id_ = 0;
  pipeline::Tile taken_;
};

}  // namespace swathe::firmware
