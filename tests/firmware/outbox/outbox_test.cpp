#include "firmware/outbox/outbox.hpp"

#include <csignal>
#include <map>
#include <set>

#include <gtest/gtest.h>
#include <sys/resource.h>

#include "tests/support/data.hpp"
#include "tests/support/refusal.hpp"

namespace swathe::firmware {
namespace {

using Payloads = std::vector<std::string>;
using test::refuses;

const FlightIdentity kIdentity{"kite", "replay:1", 77, 64};
const OutboxEntry kManifest{"manifest"};

Payloads payloads(Outbox& outbox) {
  Payloads all;
  while (const auto packet = outbox.next()) all.push_back(packet->payload);
  return all;
}

class OutboxTest : public testing::Test {
 protected:
  /// Leaves a flight of one tile behind, and gives its id.
  std::uint64_t fly_once(bool ended = false) {
    Outbox outbox(folder.path());
    outbox.resume_or_begin(kIdentity, kManifest);
    outbox.add(std::vector<OutboxEntry>{{"first tile", Priority::map, 1, Progress{64, 3, ended}}});
    return outbox.flight();
  }

  void damage(std::string_view text) {
    std::string bytes = folder.read("outbox.sqlite");
    bytes.at(bytes.find(text)) ^= 1;
    folder.write("outbox.sqlite", bytes);
  }

  test::TemporaryFolder folder;
};

TEST_F(OutboxTest, packets_carry_the_flight_and_their_number) {
  const std::uint64_t flight = fly_once();
  Outbox outbox(folder.path());
  outbox.next();
  EXPECT_EQ(outbox.next().value().envelope, (Envelope{"kite", flight, 1, Priority::map, 77, 1}));
}

TEST_F(OutboxTest, an_unfinished_flight_resumes_where_it_was) {
  const std::uint64_t flight = fly_once();
  Outbox outbox(folder.path());
  EXPECT_TRUE(outbox.resume_or_begin(kIdentity, kManifest));
  EXPECT_EQ(outbox.flight(), flight);
  EXPECT_EQ(outbox.progress(), (Progress{64, 3}));
  outbox.remove(std::vector<PacketId>{{flight, 0}, {flight, 1}});
  outbox.add(std::vector<OutboxEntry>{{"second tile"}});
  EXPECT_EQ(outbox.next().value().envelope.sequence, 2U);
}

TEST_F(OutboxTest, another_source_model_tiling_or_vehicle_is_a_new_flight) {
  for (const FlightIdentity& other :
       {FlightIdentity{"kite", "replay:2", 77, 64}, FlightIdentity{"kite", "replay:1", 78, 64},
        FlightIdentity{"kite", "replay:1", 77, 32}, FlightIdentity{"hawk", "replay:1", 77, 64}}) {
    const std::uint64_t flight = fly_once();
    Outbox outbox(folder.path());
    const std::size_t waiting = outbox.size();
    EXPECT_FALSE(outbox.resume_or_begin(other, kManifest));
    EXPECT_NE(outbox.flight(), flight);
    EXPECT_EQ(outbox.progress(), Progress{});
    EXPECT_EQ(payloads(outbox).size(), waiting + 1) << "earlier flights' packets are kept";
  }
}

TEST_F(OutboxTest, lines_that_cannot_come_again_never_resume) {
  Outbox outbox(folder.path());
  outbox.resume_or_begin({"kite", "", 77, 64}, kManifest);
  EXPECT_FALSE(outbox.resume_or_begin({"kite", "", 77, 64}, kManifest));
}

TEST_F(OutboxTest, an_ended_flight_is_finished_only_once_the_ground_has_it_all) {
  const std::uint64_t flight = fly_once(true);
  Outbox outbox(folder.path());
  EXPECT_TRUE(outbox.resume_or_begin(kIdentity, kManifest));
  outbox.remove(std::vector<PacketId>{{flight, 0}, {flight, 1}});
  EXPECT_FALSE(outbox.resume_or_begin(kIdentity, kManifest));
}

TEST_F(OutboxTest, only_acknowledged_packets_are_removed) {
  const std::uint64_t flight = fly_once();
  Outbox outbox(folder.path());
  outbox.remove(std::vector<PacketId>{{flight, 0}, {flight, 0}, {flight, 9}, {flight + 1, 1}});
  EXPECT_EQ(outbox.size(), 1U);
  EXPECT_EQ(payloads(outbox), Payloads{"first tile"});
}

TEST_F(OutboxTest, a_packet_damaged_on_disk_is_reported_instead_of_sent) {
  fly_once();
  damage("first tile");
  Outbox outbox(folder.path());
  outbox.resume_or_begin(kIdentity, kManifest);
  EXPECT_EQ(payloads(outbox),
            (Payloads{"manifest", encode_message(Dropped{
                                      "damage", {{outbox.flight(), 1, 1, Priority::map}}})}));
  EXPECT_EQ(outbox.size(), 2U);
}

TEST_F(OutboxTest, a_damaged_record_of_progress_is_not_trusted) {
  fly_once();
  hal::Database(folder / "outbox.sqlite", {"", 0x53574F42, 1, ""})
      .run("UPDATE flight SET lines = 9");
  EXPECT_FALSE(Outbox(folder.path()).resume_or_begin(kIdentity, kManifest));
}

TEST_F(OutboxTest, the_most_urgent_leaves_first) {
  Outbox outbox(folder.path());
  outbox.resume_or_begin(kIdentity, kManifest);
  outbox.add(std::vector<OutboxEntry>{{"bulk", Priority::bulk},
                                      {"map 1", Priority::map},
                                      {"alert", Priority::alert},
                                      {"map 2", Priority::map}});
  EXPECT_EQ(payloads(outbox), (Payloads{"manifest", "alert", "map 1", "map 2", "bulk"}));
}

/// Adds 60 each of bulk data, tiles and alerts, some 1.3 MB, and checks that every one is either
/// held or reported dropped, the least urgent first.
void overfill(Outbox& outbox, const std::string& reason) {
  constexpr std::uint64_t kRounds = 60;
  outbox.resume_or_begin(kIdentity, {encode_message(Manifest{1, 1, 1})});
  for (std::uint64_t i = 0; i < kRounds; ++i) {
    const std::vector<OutboxEntry> products{
        {encode_message(Event{.text = std::string(10'000, 'b')}), Priority::bulk},
        {encode_message(ClassTile{8 * i, 8, 1, std::string(12'000, 'm')}), Priority::map},
        {encode_message(Event{}), Priority::alert}};
    ASSERT_EQ(outbox.add(products), 3U);
  }
  std::set<std::uint64_t> accounted;
  std::map<Priority, std::uint64_t> held;
  std::map<Priority, std::uint64_t> dropped;
  std::uint64_t dropped_lines = 0;
  while (const auto packet = outbox.next()) {
    accounted.insert(packet->envelope.sequence);
    ++held[packet->envelope.priority];
    const Message message = decode_message(packet->payload);
    const auto* notice = std::get_if<Dropped>(&message);
    if (notice == nullptr) continue;
    EXPECT_EQ(notice->reason, reason);
    for (const Dropped::Run& run : notice->runs) {
      for (std::uint64_t i = 0; i < run.messages; ++i)
        EXPECT_TRUE(accounted.insert(run.first_sequence + i).second);
      dropped[run.priority] += run.messages;
      dropped_lines += run.lines;
    }
  }
  EXPECT_EQ(accounted.size(), outbox.next_sequence());
  EXPECT_EQ(held[Priority::alert], kRounds);
  EXPECT_LE(held[Priority::bulk], 2U);
  EXPECT_GT(held[Priority::map], 20U);
  EXPECT_GT(dropped[Priority::map], 0U);
  EXPECT_EQ(dropped_lines, 8 * dropped[Priority::map]);
}

TEST_F(OutboxTest, at_the_quota_the_least_urgent_is_dropped_and_exactly_reported) {
  Outbox outbox(folder.path(), 500'000);
  overfill(outbox, "quota");
  EXPECT_LE(outbox.bytes(), 500'000U);
}

TEST_F(OutboxTest, on_a_full_disk_the_least_urgent_is_dropped_and_exactly_reported) {
  Outbox outbox(folder.path());
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{500'000, before.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  EXPECT_NO_THROW(overfill(outbox, "disk"));
  setrlimit(RLIMIT_FSIZE, &before);
}

TEST_F(OutboxTest, two_programs_cannot_share_one) {
  fly_once();
  const Outbox first(folder.path());
  EXPECT_TRUE(refuses([&] { Outbox{folder.path()}; }, {"outbox.sqlite", "another process"}));
}

}  // namespace
}  // namespace swathe::firmware
