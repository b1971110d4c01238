#include "firmware/outbox.hpp"

#include <gtest/gtest.h>

#include "tests/support/data.hpp"
#include "tests/support/refusal.hpp"

namespace swathe::firmware {
namespace {

using Payloads = std::vector<std::string>;
using test::refuses;

const FlightIdentity kIdentity{"kite", "replay:1", 77, 64};
const Product kManifest{"manifest"};

Payloads payloads(Outbox& outbox) {
  outbox.rewind();
  Payloads all;
  while (const auto packet = outbox.next()) all.push_back(unseal(packet->bytes).payload);
  return all;
}

class OutboxTest : public testing::Test {
 protected:
  /// Leaves a flight of one tile behind, and gives its id.
  std::uint64_t fly_once(bool ended = false) {
    Outbox outbox(folder.path());
    outbox.resume_or_begin(kIdentity, kManifest);
    outbox.add(std::vector<Product>{{"first tile", Priority::map, 1, Progress{64, 3, ended}}});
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
  EXPECT_EQ(unseal(outbox.next().value().bytes).envelope,
            (Envelope{"kite", flight, 1, Priority::map, 77, 1}));
}

TEST_F(OutboxTest, an_unfinished_flight_resumes_where_it_was) {
  const std::uint64_t flight = fly_once();
  Outbox outbox(folder.path());
  EXPECT_TRUE(outbox.resume_or_begin(kIdentity, kManifest));
  EXPECT_EQ(outbox.flight(), flight);
  EXPECT_EQ(outbox.progress(), (Progress{64, 3}));
  outbox.remove(std::vector<PacketId>{{flight, 0}, {flight, 1}});
  outbox.add(std::vector<Product>{{"second tile"}});
  EXPECT_EQ(outbox.next().value().id, (PacketId{flight, 2}));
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

TEST_F(OutboxTest, a_packet_damaged_on_disk_is_not_sent_and_holds_nothing_up) {
  fly_once();
  damage("manifest");
  Outbox outbox(folder.path());
  EXPECT_EQ(payloads(outbox), Payloads{"first tile"});
  EXPECT_EQ(outbox.size(), 1U);
}

TEST_F(OutboxTest, a_damaged_record_of_progress_is_not_trusted) {
  fly_once();
  hal::Database(folder / "outbox.sqlite", {"", 0x53574F42, 1, ""})
      .run("UPDATE flight SET lines = 9");
  EXPECT_FALSE(Outbox(folder.path()).resume_or_begin(kIdentity, kManifest));
}

TEST_F(OutboxTest, two_programs_cannot_share_one) {
  fly_once();
  const Outbox first(folder.path());
  EXPECT_TRUE(refuses([&] { Outbox{folder.path()}; }, {"outbox.sqlite", "another process"}));
}

}  // namespace
}  // namespace swathe::firmware
