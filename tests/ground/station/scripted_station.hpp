#pragma once

#include <algorithm>
#include <deque>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "firmware/wire/label_codec.hpp"
#include "ground/station/station.hpp"
#include "tests/support/data.hpp"

namespace swathe::ground {

/// A station on a virtual clock, whose test plays the vehicles.
class ScriptedStation : public testing::Test, hal::StationLink, hal::Clock {
 protected:
  struct Speaker {
    std::string peer = "first";
    std::uint64_t flight = 1;
    std::string key = {};
    std::string name = "kite";
  };
  struct Reply {
    std::string peer;
    firmware::Packet packet;
  };

  ScriptedStation() { start(); }

  /// A station that is running ends as if it were killed.
  void start() {
    station.reset();
    const auto note_trouble = [this](const hal::Condition& trouble) {
      reasons.push_back(trouble.reason);
    };
    const auto note_product = [this](const auto&, const auto&, const DecodedProduct& product) {
      topics.push_back(product.topic);
    };
    hal::StationLink& link = *this;
    const hal::Clock& clock = *this;
    station.emplace(
        StationOptions{.folder = maps, .on_product = note_product, .on_trouble = note_trouble},
        link, clock);
  }

  /// Gives the acknowledgement, if there is one.
  std::optional<firmware::Ack> say(const Speaker& speaker, std::uint64_t sequence,
                                   const firmware::AnyMessage& message) {
    const firmware::Packet packet{{speaker.name, speaker.flight, sequence},
                                  firmware::encode_any_message(message)};
    arrivals_.emplace_back(speaker, firmware::seal(packet));
    acknowledgement_.reset();
    station->receive();
    return acknowledgement_;
  }
  std::optional<firmware::Ack> say(std::uint64_t sequence, const firmware::AnyMessage& message) {
    return say(Speaker{"first"}, sequence, message);
  }

  void let_pass(std::chrono::nanoseconds duration) {
    time_ += duration;
    station->receive();
  }

  /// One line of two samples.
  static firmware::ClassTile line_of(kernels::Label label, std::uint64_t line) {
    return {line, 1, 2, firmware::encode_labels(kernels::Matrix<kernels::Label>(1, 2, label))};
  }

  static firmware::Manifest manifest_of_day(int day) {
    return {.samples = 2,
            .tile_lines = 1,
            .start = std::chrono::sys_days(std::chrono::year(2027) / 1 / day),
            .legend = {{"Wheat", {200, 180, 0}}, {"Woods", {0, 90, 0}}},
            .map_info = "UTM, 1, 1, 500000, 4000000, 20, 20, 16, North, WGS-84"};
  }

  bool has_had(const std::string& reason) const { return std::ranges::count(reasons, reason) > 0; }

  test::TemporaryFolder folder;
  const std::filesystem::path maps = folder / "maps";
  std::vector<Reply> commands;  ///< The packets of commands that the station has sent.
  std::set<std::string> gone;   ///< Peers whose connections have closed.
  std::vector<std::string> reasons;
  std::vector<std::string> topics;

 private:
  std::string endpoint() const override { return {}; }
  std::optional<Incoming> receive() override {
    if (arrivals_.empty()) return {};
    const auto [speaker, bytes] = arrivals_.front();
    arrivals_.pop_front();
    key_ = speaker.key;
    return Incoming{speaker.peer, bytes};
  }
  std::string last_key() const override { return key_; }
  void reply(std::string_view peer, std::string_view bytes) override {
    firmware::Packet packet = firmware::unseal(bytes);
    if (packet.envelope.flight == 0) return commands.push_back({std::string(peer), packet});
    acknowledgement_ = std::get<firmware::Ack>(firmware::decode_message(packet.payload));
  }
  bool probe(std::string_view peer, std::string_view /*bytes*/) override {
    return !gone.contains(std::string(peer));
  }
  void wait(std::chrono::nanoseconds /*timeout*/) override {}
  void wake() override {}
  std::chrono::nanoseconds now() const override { return time_; }
  void sleep_until(std::chrono::nanoseconds time) override { time_ = time; }

  std::deque<std::pair<Speaker, std::string>> arrivals_;
  std::string key_;
  std::optional<firmware::Ack> acknowledgement_;
  std::chrono::nanoseconds time_{};

 protected:
  std::optional<Station> station;  // Last, since it uses the rest for as long as it lives.
};

}  // namespace swathe::ground
