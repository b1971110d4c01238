#include "ground/station/station.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include <gtest/gtest.h>

#include "firmware/wire/label_codec.hpp"
#include "hal/formats/cube_file.hpp"
#include "tests/support/data.hpp"

namespace swathe::ground {
namespace {

using Labels = std::vector<kernels::Label>;
using Sequences = std::vector<std::uint64_t>;

struct FakeLink final : hal::StationLink {
  std::string endpoint() const override { return {}; }
  std::optional<Incoming> receive() override {
    if (arrivals.empty()) return {};
    Incoming incoming{"peer", arrivals.front()};
    arrivals.pop_front();
    return incoming;
  }
  void reply(std::string_view /*peer*/, std::string_view message) override {
    const auto ack =
        std::get<firmware::Ack>(firmware::decode_message(firmware::unseal(message).payload));
    acknowledged.insert(acknowledged.end(), ack.sequences.begin(), ack.sequences.end());
  }
  void wait(std::chrono::nanoseconds /*timeout*/) override {}
  void wake() override {}

  std::deque<std::string> arrivals;
  Sequences acknowledged;
};

std::string packet(std::uint64_t sequence, const firmware::Message& message,
                   std::uint64_t flight = 1, const std::string& vehicle = "kite") {
  return firmware::seal({{vehicle, flight, sequence}, firmware::encode_message(message)});
}

/// One line of two samples.
firmware::ClassTile tile(std::uint64_t line, kernels::Label label, std::size_t samples = 2) {
  return {line, 1, samples,
          firmware::encode_labels(kernels::Matrix<kernels::Label>(1, samples, label))};
}

const firmware::Manifest kManifest{
    .samples = 2,
    .tile_lines = 1,
    .legend = {{"Wheat", {200, 180, 0}}, {"Woods", {0, 90, 0}}},
    .map_info = "UTM, 1, 1, 500000, 4000000, 20, 20, 16, North, WGS-84"};

class StationTest : public testing::Test {
 protected:
  StationTest() { restart(); }

  void restart() { station.emplace(StationOptions{folder.path()}, link, hal::monotonic_clock()); }

  /// Gives the sequence numbers acknowledged.
  Sequences deliver(std::deque<std::string> packets) {
    link.arrivals = std::move(packets);
    while (!link.arrivals.empty()) station->receive();
    return std::exchange(link.acknowledged, {});
  }

  Labels map(const std::string& header = "classes.hdr") {
    station->publish();
    return test::load_labels(folder / header);
  }

  test::TemporaryFolder folder;
  FakeLink link;
  std::optional<Station> station;
};

TEST_F(StationTest, packets_may_come_in_any_order_and_more_than_once) {
  EXPECT_EQ(deliver({packet(3, firmware::FlightEnd{2}), packet(2, tile(1, 2)),
                     packet(2, tile(1, 2)), packet(1, tile(0, kernels::kUnknown))}),
            (Sequences{3, 2, 2, 1}));
  EXPECT_FALSE(station->has_newly_complete());
  deliver({packet(0, kManifest)});
  EXPECT_TRUE(station->has_newly_complete());
  EXPECT_EQ(map(), (Labels{65535, 65535, 2, 2}));
  EXPECT_EQ(station->counts().duplicates, 1U);
  EXPECT_EQ(station->latest_flight().value().lines_received, 2U);
}

TEST_F(StationTest, the_header_has_names_colours_and_map_info) {
  deliver({packet(0, kManifest), packet(1, tile(0, 1))});
  station->publish();
  const hal::CubeHeader header = hal::inspect_cube(folder / "classes.hdr").header;
  ASSERT_EQ(header.classes.size(), 3U);
  EXPECT_EQ(header.classes[2], (hal::ClassEntry{"Woods", {{0, 90, 0}}}));
  EXPECT_EQ(header.georeference.map_info, kManifest.map_info);
  EXPECT_TRUE(folder.read("classes.png").starts_with("\x89PNG"));
}

TEST_F(StationTest, lines_that_never_came_are_no_data) {
  deliver({packet(0, kManifest), packet(1, tile(1, 2)), packet(2, firmware::FlightEnd{3, 2})});
  EXPECT_EQ(map(), (Labels{0, 0, 2, 2, 0, 0}));
}

TEST_F(StationTest, a_tile_needs_no_manifest) {
  deliver({packet(5, tile(0, 9))});
  EXPECT_EQ(map(), (Labels{9, 9}));
}

TEST_F(StationTest, what_was_acknowledged_outlives_the_station_and_its_unsynced_map) {
  deliver({packet(0, kManifest), packet(1, tile(0, 1))});
  station.reset();
  std::filesystem::remove_all(folder / "flights");
  restart();
  deliver({packet(1, tile(0, 1)), packet(2, tile(1, 2))});
  EXPECT_EQ(map(), (Labels{1, 1, 2, 2}));
  EXPECT_EQ(station->counts().duplicates, 1U);
}

TEST_F(StationTest, the_log_has_each_product_once_whenever_the_station_dies) {
  const std::string log = "flights/0000000000000001/log.jsonl";
  deliver({packet(0, firmware::Event{.kind = "tier", .text = "a \"b\"\n\xff"})});
  station->publish();
  deliver({packet(1, firmware::Health{.power_w = 7.5F}), packet(2, tile(0, 1))});
  const std::string whole = folder.read(log);
  EXPECT_EQ(std::ranges::count(whole, '\n'), 3);
  EXPECT_NE(whole.find(R"("kind":"tier","reason":"","text":"a \"b\"\n)"), std::string::npos);
  EXPECT_NE(whole.find(R"("latency_ms":null,"power_w":7.5,)"), std::string::npos);

  for (const std::string& left : {whole, whole.substr(0, whole.size() - 9), whole + '\0'}) {
    station.reset();
    folder.write(log, left);
    restart();
    deliver({packet(2, tile(0, 1))});
    EXPECT_EQ(folder.read(log), whole);
  }
}

TEST_F(StationTest, health_alone_does_not_redraw_a_picture) {
  deliver({packet(0, tile(0, 1))});
  station->publish();
  const auto drawn = std::filesystem::last_write_time(folder / "classes.png");
  deliver({packet(1, firmware::Health{})});
  station->publish();
  EXPECT_EQ(std::filesystem::last_write_time(folder / "classes.png"), drawn);
}

TEST_F(StationTest, each_flight_has_its_own_map_and_the_latest_is_shown) {
  deliver({packet(1, tile(0, 1), 0xB)});
  station->publish();
  deliver({packet(1, tile(0, 2, 3), 0xA), packet(2, tile(1, 1), 0xB)});
  EXPECT_EQ(map(), (Labels{2, 2, 2}));
  EXPECT_EQ(map("flights/000000000000000b/classes.hdr"), (Labels{1, 1, 1, 1}));
}

TEST_F(StationTest, names_stay_text) {
  firmware::Manifest manifest = kManifest;
  manifest.legend[0].name = "a, b}\nlines = 9";
  deliver({packet(0, manifest, 1, "../kite"), packet(1, tile(0, 1), 1, "../kite")});
  EXPECT_EQ(map(), (Labels{1, 1}));
  EXPECT_EQ(hal::inspect_cube(folder / "classes.hdr").header.classes.size(), 3U);
  station.reset();
  EXPECT_EQ(folder.names(), (std::vector<std::string>{"classes.hdr", "classes.img", "classes.png",
                                                      "flights", "station.sqlite"}));
}

TEST_F(StationTest, bad_packets_are_counted_and_not_acknowledged_and_service_goes_on) {
  std::string damaged = packet(1, tile(0, 2));
  damaged[9] ^= 4;
  EXPECT_EQ(deliver({packet(0, kManifest), damaged, "", packet(2, tile(0, 2, 7)),
                     packet(3, tile(0, 2), 1, "another"), packet(1, tile(0, 1))}),
            (Sequences{0, 1}));
  EXPECT_EQ(station->counts().refused, 4U);
  EXPECT_EQ(map(), (Labels{1, 1}));
}

TEST_F(StationTest, damaged_oversized_and_newer_packets_are_each_counted) {
  std::string damaged = packet(1, tile(0, 2));
  damaged[9] ^= 4;
  std::string newer = packet(1, tile(0, 2));
  newer[0] = firmware::kProtocolVersion + 1;
  newer.resize(newer.size() - 4);
  const std::uint32_t checksum = firmware::checksum(newer);
  for (unsigned shift = 0; shift < 32; shift += 8) newer += static_cast<char>(checksum >> shift);
  const std::string oversized = packet(1, firmware::Event{.text = std::string(65'000, 'x')});

  EXPECT_EQ(deliver({damaged, newer, oversized, packet(1, tile(0, 1))}), Sequences{1});
  const StationCounts& counts = station->counts();
  EXPECT_EQ(std::tuple(counts.damaged, counts.other_version, counts.oversized, counts.refused),
            std::tuple(1U, 1U, 1U, 3U));
  EXPECT_EQ(map(), (Labels{1, 1}));
}

TEST_F(StationTest, a_message_is_acknowledged_whole_once_its_fragments_are_in) {
  const firmware::Packet whole{{"kite", 1, 4}, firmware::encode_message(tile(0, 2))};
  EXPECT_EQ(
      deliver({seal_fragment(whole, 2, 3), seal_fragment(whole, 0, 3), seal_fragment(whole, 2, 3)}),
      Sequences{});
  EXPECT_EQ(deliver({seal_fragment(whole, 1, 3), seal_fragment(whole, 0, 3)}), (Sequences{4, 4}));
  EXPECT_EQ(map(), (Labels{2, 2}));
}

TEST_F(StationTest, a_gap_is_reported_until_its_messages_come_or_are_reported_dropped) {
  deliver({packet(0, kManifest), packet(4, firmware::FlightEnd{3}),
           packet(5, firmware::Dropped{"quota", {{1, 2, 2}}})});
  ASSERT_EQ(station->gaps(9).size(), 1U);
  EXPECT_EQ(station->gaps(9)[0].first_sequence, 1U);
  EXPECT_EQ(station->gaps(9)[0].messages, 1U);
  EXPECT_FALSE(station->latest_flight().value().complete());
  deliver({packet(1, tile(0, 1)), packet(2, tile(1, 1))});
  EXPECT_TRUE(station->gaps(9).empty());
  EXPECT_TRUE(station->latest_flight().value().complete());
  EXPECT_EQ(station->latest_flight().value().dropped, 1U);
}

TEST_F(StationTest, a_map_too_wide_to_publish_does_not_stop_the_others) {
  deliver({packet(1, tile(0, 1, hal::kMostSamples + 1), 7), packet(1, tile(0, 2))});
  EXPECT_EQ(map(), (Labels{2, 2}));
}

TEST_F(StationTest, a_kind_of_message_from_a_later_release_is_kept) {
  EXPECT_EQ(deliver({packet(4, firmware::UnknownMessage{})}), Sequences{4});
  EXPECT_EQ(station->publish().size(), 1U);
}

TEST_F(StationTest, a_very_long_map_gets_a_picture_that_viewers_open) {
  deliver({packet(1, tile(59'999, 1, 4))});
  EXPECT_EQ(map().size(), 240'000U);
  // The width and the height, big-endian, in the first chunk: 2 by 30,000.
  EXPECT_EQ(folder.read("classes.png").substr(16, 8), std::string("\0\0\0\2\0\0\x75\x30", 8));
}

}  // namespace
}  // namespace swathe::ground
