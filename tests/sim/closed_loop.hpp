#pragma once

#include <optional>
#include <string>

#include <gtest/gtest.h>

#include "tests/sim/payload.hpp"

namespace swathe::test {

/// The firmware's tile loop, flying a simulated payload. Its self-test and its idea of the board
/// are both wrong, as they are in life. Times are seconds since the start.
///
/// At 320 lines/s a tile comes every 200 ms. Idling takes 5 W.
///
///   tier  accuracy  ms a tile  W while working
///   0     0.84      130        20
///   1     0.80       70        18
///   2     0.83       60        18
///   3     0.70       25        16
class ClosedLoop {
 public:
  ClosedLoop(const pipeline::Limits& limits, unsigned seed);

  void fly_until(double time_s);
  /// Ends the sensor, lets the flight finish, and checks that every tile was mapped or lost once.
  void land();

  double mean_w(double from_s, double to_s) const;
  /// The highest and the lowest mean over any window of the budget's length.
  double most_w(double from_s, double to_s) const;
  double least_w(double from_s, double to_s) const;
  double hottest_c() const;
  /// Of the tiles processed live, the share that met the deadline.
  double on_time(double from_s, double to_s) const;
  std::size_t tier() const { return controls.status().tier; }
  std::size_t deferred_tiles() const { return controls.status().deferred_tiles; }
  /// How many events there were of this kind, and of this reason if one is given.
  std::size_t events(std::string_view kind, std::string_view reason = {}) const;
  /// Every event, for a failure's message.
  std::string story() const;

  const PayloadLog& log() const { return payload_.value().log(); }
  std::uint64_t captured_tiles() const { return payload_.value().captured_tiles(); }
  std::uint64_t lost_tiles() const { return log().progress.lines_lost / options.tile_lines; }

  sim::Plant plant;
  PayloadOptions options;
  pipeline::Controls controls;
  pipeline::PowerFit power;

 private:
  std::vector<double> window_means(double from_s, double to_s) const;

  std::optional<Payload> payload_;
  bool flying_ = true;
};

}  // namespace swathe::test
