#include <csignal>

#include <httplib.h>

#include "hal/storage/file.hpp"
#include "tests/programs/desk.hpp"

namespace swathe::test {
namespace {

constexpr const char* kPython = "/usr/bin/python3";
const std::string kFlight = "/flights/0000000000000001/";

httplib::Response get(const Desk& desk, const std::string& path,
                      const httplib::Headers& headers = {}) {
  const httplib::Result result =
      httplib::Client("127.0.0.1", desk.port()).Get(path.c_str(), headers);
  return result ? *result : httplib::Response();
}

TEST(LiveOutputs, the_page_answers_only_to_this_machines_own_names) {
  const Desk desk;
  for (const char* host : {"localhost:8080", "LOCALHOST", "127.0.0.1:1", "[::1]:8080"}) {
    EXPECT_EQ(get(desk, "/", {{"Host", host}}).status, 200) << host;
  }
  for (const char* host : {"site.example", "localhost.example:80", "127.0.0.1.example", "["}) {
    EXPECT_EQ(get(desk, "/flights", {{"Host", host}}).status, 403) << host;
  }
  EXPECT_TRUE(
      get(desk, "/").get_header_value("Content-Security-Policy").starts_with("default-src 'self'"));
}

TEST(LiveOutputs, the_page_serves_windows_of_maps_and_no_other_file) {
  Desk desk;
  desk.send({"kite", 1, 0}, plain_tile(1, 2, 3, 7));
  wait_until([&] { return get(desk, kFlight + "log?from=0").body.ends_with("}\n"); });
  EXPECT_EQ(get(desk, kFlight + "classes?line=0&rows=3&step=2").body,
            std::string("\0\0\0\0\7\0\7\0\0\0\0\0", 12));
  EXPECT_EQ(get(desk, kFlight + "log?from=99999").body, "");

  for (const std::string& path :
       Words{"/station.sqlite", "/../station.sqlite", "/flights/../station.sqlite",
             "/flights/0000000000000002/log?from=0", kFlight + "classes.hdr"}) {
    EXPECT_EQ(get(desk, path).status, 404) << path;
  }
  for (const char* query :
       {"log", "log?from=-1", "classes?line=0&rows=5000&step=1", "classes?line=0&rows=1&step=0"}) {
    EXPECT_EQ(get(desk, kFlight + query).status, 400) << query;
  }
}

TEST(LiveOutputs, the_page_serves_a_described_raster_with_nan_where_nothing_came) {
  Desk desk;
  desk.send({"kite", 1, 0}, depth_tile(1, 1, 1, 2));
  wait_until([&] { return get(desk, kFlight + "log?from=0").body.ends_with("}\n"); });
  const std::string nan(4, '\xFF');
  EXPECT_EQ(get(desk, kFlight + "depth?line=0&rows=3&step=1").body,
            nan + std::string("\0\0\0\x40", 4) + nan);
  EXPECT_EQ(get(desk, kFlight + "height?line=0&rows=3&step=1").status, 404);
}

TEST(LiveOutputs, an_address_that_is_bad_or_in_use_is_refused_before_the_folder_is_made) {
  const Desk desk;
  const Rig other;
  const Words station = other.station("out");
  EXPECT_TRUE(exits_refusing(station + Words{"--http", std::to_string(desk.port())},
                             {desk.url(), "in use"}));
  for (const char* address : {"70000", "localhost", ":80", "::1:80"}) {
    EXPECT_TRUE(exits_refusing(station + Words{"--http", address}, {"--http", address}));
  }
  EXPECT_TRUE(exits_refusing(station + Words{"--publish", "5556"}, {"5556", "tcp://HOST:PORT"}));
  EXPECT_FALSE(std::filesystem::exists(other.path("out")));
}

TEST(LiveOutputs, a_station_with_a_page_stops_on_a_signal) {
  const Rig rig;
  Program station(rig.station("out") + Words{"--http", "*"});
  station.wait_for_log("listening on");
  station.signal(SIGTERM);
  EXPECT_EQ(station.number("/packets_stored"), 0);
}

TEST(LiveOutputs, the_manuals_subscriber_prints_each_new_product_decoded) {
  const std::filesystem::path folder = hal::sibling_program("../share/subscriber");
  if (!std::filesystem::exists(kPython) || !std::filesystem::exists(folder) ||
      Program({kPython, "-c", "import zmq, google.protobuf"}).status() != 0) {
    GTEST_SKIP() << "needs the build folder, python3-zmq and python3-protobuf";
  }
  const auto contents = [&](const char* name) {
    return hal::InputFile(folder / name).contents(1U << 20U);
  };
  EXPECT_NE(contents("ground.md").find(contents("subscriber.py")), std::string::npos);

  Desk desk;
  const Program subscriber({kPython, "-B", folder / "subscriber.py", desk.publisher()});
  std::uint64_t sequence = 0;
  wait_until([&] {
    desk.send({"kite", 1, sequence++}, firmware::Event{.text = "anyone there?"});
    return !subscriber.output().empty() || !subscriber.errors().empty();
  });
  ASSERT_TRUE(subscriber.output().starts_with("'kite' 0000000000000001 'anyone there?'"))
      << subscriber.errors();

  desk.send({"heron", 0xAB, 0}, plain_tile(64, 2, 3, 300));
  desk.send({"heron", 0xAB, 0}, plain_tile(64, 2, 3, 300));
  desk.send({"heron", 0xAB, 1}, firmware::Event{.text = "done"});
  wait_until(
      [&] { return subscriber.output().ends_with("'done'\n") || !subscriber.errors().empty(); });
  EXPECT_TRUE(
      subscriber.output().ends_with("there?'\n"
                                    "'heron' 00000000000000ab line 64 {300: 6}\n"
                                    "'heron' 00000000000000ab 'done'\n"))
      << subscriber.output() << subscriber.errors();
}

}  // namespace
}  // namespace swathe::test
