// What the live page and its routes say of the vehicle's parts, its lines and the station.

#include <httplib.h>
#include <nlohmann/json.hpp>

#include "tests/programs/desk.hpp"
#include "tests/support/browser.hpp"

namespace swathe::test {
namespace {

firmware::Health health_with(std::vector<hal::Condition> parts) {
  return {.capturing = true,
          .lines_seen = 100,
          .lines_lost = 3,
          .parts = std::move(parts),
          .backend = "cuda",
          .lines_mapped = 80,
          .lines_waiting = 10,
          .lines_paused = 7,
          .losses = {{"camera", 3}}};
}

TEST(LiveCondition, the_worst_part_is_on_top_and_health_that_is_old_does_not_look_good) {
  SWATHE_NEED_BROWSER();
  Desk desk;
  Browser page(desk.url());
  desk.send({"kite", 1, 0}, firmware::Health{.capturing = true, .lines_seen = 5});
  ASSERT_TRUE(page.comes_to(text_of("#notices b"), "Parts not reported"));
  EXPECT_EQ(page.evaluate(text_of("#account li")), "5 lines seen|0 lost");

  desk.send({"kite", 1, 1}, health_with({{"camera"}, {"gpu"}}));
  ASSERT_TRUE(page.comes_to(text_of("#notices .good"), "All parts good"));
  EXPECT_EQ(page.evaluate(text_of("#account li")),
            "100 lines seen|80 mapped|10 waiting|7 paused|3 lost (camera 3)|On CUDA");

  desk.send({"kite", 1, 2}, firmware::Event{.kind = "gpu_degraded", .reason = "safe_mode"});
  desk.send({"kite", 1, 3}, firmware::Event{.kind = "camera_failed", .text = "<img src=x>"});
  ASSERT_TRUE(
      page.comes_to(text_of("#notices li"), "Camera failed<img src=x>|GPU degradedsafe mode"));
  EXPECT_EQ(page.evaluate(text_of("#parts li")), "Camera failed|GPU degraded");
  EXPECT_EQ(page.evaluate("document.getElementById('notices').getBoundingClientRect().top"), "0");

  desk.send({"kite", 1, 4}, health_with({{"camera"}, {"gpu"}}));
  ASSERT_TRUE(page.comes_to(text_of("#notices .good"), "All parts good"));
  desk.kill();
  ASSERT_TRUE(page.comes_to(text_of("#notices b"), "The station does not answer"));
  std::filesystem::resize_file(desk.rig.path("ground/station.sqlite"), 0);
  desk.start();
  EXPECT_TRUE(page.comes_to(text_of("#notices b"),
                            "Nothing heard from the vehicle since the station started|"
                            "Station: damaged"));
  EXPECT_EQ(page.evaluate(text_of("#parts.stale li")), "Camera good|GPU good");
}

TEST(LiveCondition, the_trouble_of_a_vehicle_that_is_not_on_show_is_seen_too) {
  SWATHE_NEED_BROWSER();
  Desk desk;
  desk.send({"heron", 1, 0}, health_with({{"disk"}}));
  desk.send({"kite", 2, 0}, health_with({{"disk"}}));
  Browser page(desk.url());
  desk.send({"heron", 1, 1}, health_with({{"disk", hal::PartState::failed, "full"}}));
  EXPECT_TRUE(page.comes_to(text_of("#notices li:first-child b"), "heron: Disk failed"));
  EXPECT_EQ(page.evaluate("document.title"), "kite · Swathe");
}

TEST(LiveCondition, a_pause_is_shown_as_a_pause_and_not_as_missing_lines) {
  SWATHE_NEED_BROWSER();
  Desk desk;
  Browser page(desk.url());
  firmware::ClassTile cut = plain_tile(0, 10, 100, 1);
  cut.lost_lines = {2, 8, 9};
  cut.paused_lines = {8, 9};
  desk.send({"kite", 1, 0}, health_with({{"camera"}}));
  desk.send({"kite", 1, 1}, cut);
  desk.send({"kite", 1, 2}, firmware::Event{.line = 8, .kind = "paused"});
  ASSERT_TRUE(page.comes_to(text_of("#notices li:first-child b"), "Paused"));

  desk.send({"kite", 1, 3}, firmware::Event{.line = 30, .kind = "resumed"});
  desk.send({"kite", 1, 4}, plain_tile(30, 10, 100, 1));
  desk.send({"kite", 1, 5}, firmware::FlightEnd{40, 1, 22, {{"camera", 1}}});
  ASSERT_TRUE(page.comes_to(text_of("#notices b"), "Flight ended"));
  EXPECT_TRUE(page.comes_to(text_of("#account li"),
                            "40 lines seen|17 mapped|22 paused|1 lost (camera 1)|On CUDA"));
  EXPECT_EQ(page.evaluate(text_of("#figures div:nth-child(2)")), "Missing1");
  EXPECT_EQ(page.evaluate(text_of("#legend li:last-child")), "Paused");
  EXPECT_EQ(page.errors(), "");
}

TEST(LiveCondition, the_list_of_flights_has_the_latest_health_with_its_parts_by_name) {
  Desk desk;
  const auto listed = [&] {
    const httplib::Result reply = httplib::Client("127.0.0.1", desk.port()).Get("/flights");
    return nlohmann::json::parse(reply->body)["flights"];
  };
  desk.send({"kite", 1, 0}, firmware::Health{});
  desk.send({"heron", 2, 0}, health_with({{"disk", hal::PartState::failed, "full", "No room"}}));
  wait_until([&] { return listed().size() == 2 && listed()[0]["health"].is_object(); });
  nlohmann::json flights = listed();
  EXPECT_EQ(flights[0]["health"]["parts"].dump(),
            R"({"disk":{"reason":"full","state":"failed","text":"No room"}})");
  EXPECT_EQ(flights[0]["health"]["losses"].dump(), R"({"camera":3})");
  EXPECT_EQ(flights[1]["health"]["parts"].dump(), "{}");
  EXPECT_TRUE(flights[1]["health"]["lines_mapped"].is_null());
}

}  // namespace
}  // namespace swathe::test
