#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>

#include <gtest/gtest.h>
#include <sys/resource.h>

#include "firmware/outbox/outbox.hpp"
#include "firmware/outbox/stored_message.hpp"
#include "tests/support/data.hpp"

namespace swathe::firmware {
namespace {

using Entries = std::vector<OutboxEntry>;
using Role = OutboxEntry::Role;

const FlightIdentity kLive{"kite", "", 77, 8, "16 x 4"};
const OutboxEntry kLegend{encode_message(Manifest{16, 4, 8})};
const OutboxEntry kCodebook{
    .payload = encode_message(Codebook{4}), .priority = Priority::bulk, .role = Role::preamble};

/// An alert, bulk data and a map, as one group.
Entries tile_group(std::uint64_t tile, std::size_t bytes) {
  const std::string filler = encode_message(Event{.text = std::string(bytes, 'b')});
  return {{.payload = encode_message(Event{}), .priority = Priority::alert, .joins_next = true},
          {.payload = filler, .priority = Priority::bulk, .joins_next = true},
          {.payload = encode_message(ClassTile{8 * tile, 8, 1, std::string(bytes, 'm')}),
           .priority = Priority::map,
           .progress = Progress{8 * (tile + 1)}}};
}

/// What a station would know once it had all that the outbox holds.
struct Delivery {
  explicit Delivery(Outbox& outbox) {
    while (const std::optional<Packet> packet = outbox.next()) {
      arrived.insert(packet->envelope.sequence);
      known.insert(packet->envelope.sequence);
      payloads.insert(packet->payload);
      maps += decode_as<ClassTile>(packet->payload) ? 1 : 0;
      for (const Dropped::Run& run : decode_as<Dropped>(packet->payload).value_or(Dropped{}).runs) {
        for (std::uint64_t i = 0; i < run.messages; ++i) known.insert(run.first_sequence + i);
        dropped_lines += run.lines;
      }
    }
  }

  std::set<std::uint64_t> arrived;
  std::set<std::uint64_t> known;  ///< Also those listed as dropped.
  std::set<std::string> payloads;
  std::uint64_t maps = 0;
  std::uint64_t dropped_lines = 0;
};

/// No file can grow beyond this while it lives.
class FileLimit {
 public:
  explicit FileLimit(rlim_t bytes) {
    std::signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit small{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &small);
  }
  ~FileLimit() { setrlimit(RLIMIT_FSIZE, &before_); }
  FileLimit(const FileLimit&) = delete;
  FileLimit& operator=(const FileLimit&) = delete;

 private:
  rlimit before_{};
};

class OutboxFaults : public testing::Test {
 protected:
  /// Ends the run before, if there is one.
  void start(const FlightIdentity& identity = kLive, std::uint64_t quota_bytes = 1U << 30U) {
    running.reset();
    running.emplace(store, quota_bytes).resume_or_begin(identity, kLegend);
  }
  Outbox& outbox() { return running.value(); }
  void fly(std::uint64_t first_tile, std::uint64_t tiles, std::size_t bytes) {
    for (std::uint64_t tile = first_tile; tile < first_tile + tiles; ++tile)
      ASSERT_EQ(outbox().add(tile_group(tile, bytes)), 3U);
  }

  test::TemporaryFolder folder;
  std::filesystem::path store = folder / "store";
  std::filesystem::path file = store / "outbox.sqlite";
  std::optional<Outbox> running;
};

TEST_F(OutboxFaults, an_earlier_flight_keeps_its_progress_takes_messages_and_ends) {
  const Progress progress{90, 10, false, 16, 8, 500, 7000, 24, {1, 2, 3, 4}};
  const UnixTime before = date_now();
  start();
  const std::uint64_t first = outbox().flight();
  outbox().add(Entries{{.payload = "tile", .progress = progress}});
  start({"hawk", "", 78, 16});
  start({"hawk", "", 78, 16});

  const std::vector<EarlierFlight> earlier = outbox().earlier_flights();
  ASSERT_EQ(earlier.size(), 2U);
  EXPECT_EQ(earlier[0].id, first);
  EXPECT_EQ(earlier[0].progress, progress);
  EXPECT_EQ(earlier[0].identity.layout, kLive.layout);
  EXPECT_EQ(earlier[0].manifest.value().samples, 16U);
  EXPECT_GE(earlier[0].last_stored, before);

  outbox().add(
      Entries{{"end", Priority::bulk, 0, Progress{90, 0, true}, {}, {}, {}, {}, {}, first}});
  EXPECT_EQ(outbox().progress(), Progress{});
  std::optional<Packet> last;
  while (auto packet = outbox().next()) last = std::move(packet);
  EXPECT_EQ(last.value().envelope, (Envelope{"kite", first, 2, Priority::bulk, 77}));
  running.reset();
  EXPECT_EQ(Outbox::summarise(store).unfinished.size(), 2U);
  EXPECT_EQ(Outbox::summarise(store).messages, 5U);
}

TEST_F(OutboxFaults, of_too_many_earlier_flights_those_with_deferred_lines_are_kept) {
  start();
  const std::uint64_t first = outbox().flight();
  outbox().add(Entries{{.progress = Progress{.lines = 8, .lines_deferred = 8}}});
  for (std::size_t run = 0; run < Outbox::kMostEarlierFlights + 2; ++run)
    outbox().resume_or_begin(kLive, kLegend);
  start();
  EXPECT_EQ(outbox().earlier_flights().size(), Outbox::kMostEarlierFlights);
  EXPECT_EQ(outbox().earlier_flights().front().id, first);
}

TEST_F(OutboxFaults, the_first_releases_outbox_gives_its_flight_which_resumes_under_any_layout) {
  const FlightIdentity replay{"kite", "replay:1\nof two lines", 77, 8};
  start(replay);
  fly(0, 2, 10);
  const std::uint64_t flight = outbox().flight();
  running.reset();
  {
    hal::Database released(file, {"", 0x53574F42, 1, ""});
    released.run("DROP TABLE flights");
    released.run("DROP TABLE preamble");
  }
  EXPECT_EQ(Outbox::summarise(store).unfinished.at(0).identity.source, replay.source);
  std::filesystem::copy(store, folder / "copy");

  start();
  const EarlierFlight earlier = outbox().earlier_flights().at(0);
  EXPECT_EQ(earlier.id, flight);
  EXPECT_EQ(earlier.progress.lines, 16U);
  EXPECT_TRUE(earlier.manifest);
  FlightIdentity today = replay;
  today.layout = kLive.layout;
  EXPECT_TRUE(Outbox(folder / "copy").resume_or_begin(today, kLegend));
}

TEST_F(OutboxFaults, a_group_is_not_stored_without_its_end) {
  start();
  Entries entries = tile_group(0, 10);
  entries.push_back({.payload = "first of the next", .joins_next = true});
  EXPECT_EQ(outbox().add(entries), 3U);
  EXPECT_EQ(outbox().size(), 4U);
}

TEST_F(OutboxFaults, on_a_full_disk_every_group_is_stored_or_listed_whole) {
  start();
  outbox().add({&kCodebook, 1});
  {
    const FileLimit limit(300'000);
    fly(0, 100, 5000);
    EXPECT_EQ(outbox().condition().reason, "full");
    fly(100, 1, 400'000);
  }
  EXPECT_EQ(outbox().progress().lines, 808U);
  const Delivery delivery(outbox());
  EXPECT_EQ(delivery.known.size(), outbox().next_sequence());
  EXPECT_EQ(8 * delivery.maps + delivery.dropped_lines, 808U);
  EXPECT_TRUE(delivery.payloads.contains(kCodebook.payload));
}

TEST_F(OutboxFaults, in_a_long_outage_notices_merge_and_the_codebook_stays) {
  constexpr std::uint64_t kTiles = 3000;
  constexpr std::uint64_t kQuotaBytes = 30'000;
  start(kLive, kQuotaBytes);
  outbox().add({&kCodebook, 1});
  for (std::uint64_t tile = 0; tile < kTiles;) {
    Entries entries;
    for (int batch = 0; batch < 10; ++batch) {
      const Entries group = tile_group(tile++, 10);
      entries.insert(entries.end(), group.begin() + 1, group.end());
    }
    outbox().add(entries);
  }
  EXPECT_LE(outbox().bytes(), kQuotaBytes);
  const Delivery delivery(outbox());
  EXPECT_EQ(delivery.known.size(), outbox().next_sequence());
  EXPECT_EQ(delivery.known.size() - delivery.arrived.size(), outbox().dropped());
  EXPECT_EQ(8 * delivery.maps + delivery.dropped_lines, 8 * kTiles);
  EXPECT_GT(delivery.maps, 80U) << "notices have crowded the maps out";
  EXPECT_TRUE(delivery.payloads.contains(kCodebook.payload));
}

TEST_F(OutboxFaults, a_removed_folder_is_put_back_with_every_message) {
  start();
  fly(0, 20, 20'000);
  std::filesystem::remove_all(store);
  outbox().add({});
  EXPECT_EQ(outbox().condition().reason, "removed");
  running.reset();
  EXPECT_EQ(Outbox::summarise(store).messages, 61U);
}

TEST_F(OutboxFaults, a_folder_that_cannot_be_put_back_is_a_failure_but_messages_still_leave) {
  start();
  std::filesystem::remove_all(store);
  folder.write("store", "a file in its place");
  fly(0, 2, 10);
  EXPECT_EQ(outbox().condition().state, hal::PartState::failed);
  EXPECT_EQ(Delivery(outbox()).maps, 2U);
}

TEST_F(OutboxFaults, a_file_removed_between_starts_is_reported) {
  start();
  EXPECT_EQ(outbox().condition().state, hal::PartState::good);
  running.reset();
  std::filesystem::remove(file);
  start();
  EXPECT_EQ(outbox().condition().reason, "removed");
}

TEST_F(OutboxFaults, after_damage_in_flight_each_message_is_saved_or_listed) {
  const std::map<std::string, std::function<void()>> damages{
      {"emptied", [&] { std::filesystem::resize_file(file, 0); }},
      {"halved", [&] { std::filesystem::resize_file(file, file_size(file) / 2); }},
      {"log emptied", [&] { std::filesystem::resize_file(file.string() + "-wal", 0); }},
      {"overwritten",
       [&] { std::fstream(file).seekp(500'000) << std::string(100'000, '?') << std::flush; }}};
  for (const auto& [name, damage] : damages) {
    SCOPED_TRACE(name);
    running.reset();
    std::filesystem::remove_all(store);
    start();
    outbox().add({&kCodebook, 1});
    fly(0, 40, 40'000);
    damage();
    fly(40, 2, 10);
    const Delivery delivery(outbox());
    EXPECT_EQ(outbox().condition().reason, "damaged");
    EXPECT_EQ(delivery.known.size(), outbox().next_sequence());
    EXPECT_GE(delivery.maps, name == "overwritten" ? 36U : 2U);
    EXPECT_TRUE(delivery.payloads.contains(kLegend.payload));
    EXPECT_TRUE(delivery.payloads.contains(kCodebook.payload));
    running.reset();
    EXPECT_FALSE(hal::is_damaged_database(file));
    EXPECT_EQ(Outbox::summarise(store).unfinished.at(0).progress.lines, 42U * 8);
  }
}

}  // namespace
}  // namespace swathe::firmware
