// A station whose archive or folder is damaged, removed or cannot be written.

#include <fstream>
#include <functional>

#include "hal/formats/cube_reader.hpp"
#include "tests/ground/station/scripted_station.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

class StationStorage : public ScriptedStation {
 protected:
  void begin_flight() {
    say(0, manifest_of_day(1));
    say(1, line_of(1, 0));
    say(2, firmware::Alert{.line = 0, .score = 3});
    station->publish();
    say(3, line_of(2, 1));
  }

  /// The vehicle repeats a message, as it does when an acknowledgement is lost.
  void end_flight() {
    EXPECT_TRUE(say(3, line_of(2, 1)));
    EXPECT_TRUE(say(4, line_of(1, 2)));
    EXPECT_TRUE(say(5, firmware::FlightEnd{3}));
    station->publish();
  }

  void expect_whole_flight() {
    const FlightRecord record = station->latest_flight().value();
    EXPECT_TRUE(record.complete());
    EXPECT_EQ(record.lines_lost(), 0U);
    EXPECT_EQ(record.vehicle, "kite");
    EXPECT_EQ(test::load_labels(maps / "classes.hdr"),
              (std::vector<kernels::Label>{1, 1, 2, 2, 1, 1}));
    const hal::CubeHeader header = hal::inspect_cube(maps / "classes.hdr").header;
    EXPECT_EQ(header.classes.at(2).name, "Woods");
    EXPECT_EQ(header.georeference.map_info, manifest_of_day(1).map_info);
    EXPECT_EQ(lines_in(flight / "log.jsonl"), 6);
    EXPECT_EQ(lines_in(maps / "alerts.jsonl"), 1);
  }

  /// For another round of the same test.
  void start_afresh() {
    station.reset();
    fs::remove_all(maps);
    reasons.clear();
    start();
  }

  static std::ptrdiff_t lines_in(const fs::path& path) {
    std::ifstream file(path);
    return std::count(std::istreambuf_iterator<char>(file), {}, '\n');
  }

  static void overwrite(const fs::path& path, std::size_t from, std::size_t bytes) {
    std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
    file.seekp(static_cast<std::streamoff>(from)) << std::string(bytes, 'x');
  }

  const fs::path archive = maps / "station.sqlite";
  const fs::path flight = maps / "flights/0000000000000001";
};

TEST_F(StationStorage, an_archive_that_is_damaged_at_the_start_is_set_aside_and_the_folder_kept) {
  const std::vector<std::function<void()>> damages{
      [&] { fs::resize_file(archive, fs::file_size(archive) / 2); },
      [&] { fs::resize_file(archive, 0); }, [&] { overwrite(archive, 0, 100); },
      [&] { overwrite(archive, 4096, 8192); }};
  for (const auto& damage : damages) {
    start_afresh();
    begin_flight();
    station.reset();
    damage();
    start();
    EXPECT_TRUE(has_had("damaged"));
    EXPECT_TRUE(fs::exists(maps / "station.sqlite.damaged"));
    end_flight();
    expect_whole_flight();
  }
}

TEST_F(StationStorage, a_folder_of_the_first_release_outlives_its_archive) {
  begin_flight();
  station.reset();
  fs::remove(archive);
  fs::remove(flight / ".manifest");
  start();
  EXPECT_TRUE(has_had("removed"));
  end_flight();
  expect_whole_flight();
}

TEST_F(StationStorage, an_older_copy_of_the_archive_erases_nothing) {
  say(0, manifest_of_day(1));
  station.reset();
  fs::copy_file(archive, folder / "copy");
  start();
  begin_flight();
  station.reset();
  fs::rename(folder / "copy", archive);
  start();
  end_flight();
  expect_whole_flight();
}

TEST_F(StationStorage, whatever_is_removed_or_cut_in_mid_run_is_written_again) {
  const std::vector<std::pair<std::string, std::function<void()>>> faults{
      {"removed", [&] { fs::remove_all(maps); }},
      {"removed", [&] { fs::rename(maps, folder / "moved"); }},
      {"removed", [&] { fs::remove(archive); }},
      {"removed", [&] { fs::remove(maps / "station.sqlite-wal"); }},
      {"removed", [&] { fs::remove_all(flight); }},
      {"removed", [&] { fs::remove(flight / "classes.img"); }},
      {"removed", [&] { fs::remove(flight / "alerts.jsonl"); }},
      {"removed", [&] { fs::resize_file(flight / "log.jsonl", 10); }},
      {"damaged", [&] { fs::resize_file(archive, 0); }},
      {"damaged", [&] { fs::resize_file(maps / "station.sqlite-wal", 0); }}};
  for (std::size_t i = 0; i < faults.size(); ++i) {
    SCOPED_TRACE(i);
    start_afresh();
    begin_flight();
    topics.clear();
    faults[i].second();
    end_flight();
    EXPECT_TRUE(has_had(faults[i].first));
    EXPECT_EQ(topics, (std::vector<std::string>{"classes", "end"}));
    start();
    station->publish();
    expect_whole_flight();
  }
}

TEST_F(StationStorage, a_removed_folder_is_noticed_while_nothing_arrives) {
  begin_flight();
  end_flight();
  start();
  fs::remove_all(maps);
  let_pass(1s);
  EXPECT_TRUE(has_had("removed"));
  station->publish();
  expect_whole_flight();
}

TEST_F(StationStorage, a_map_deleted_between_two_runs_is_drawn_again) {
  begin_flight();
  station->publish();
  station.reset();
  fs::remove(flight / "classes.img");
  start();
  end_flight();
  expect_whole_flight();
}

TEST_F(StationStorage, a_flight_that_both_places_have_lost_is_never_complete) {
  begin_flight();
  station.reset();
  fs::remove(archive);
  start();
  let_pass(1s);
  fs::remove_all(flight);
  end_flight();
  EXPECT_FALSE(station->latest_flight().value().complete());
  EXPECT_EQ(station->latest_flight().value().missing(), 4U);
}

TEST_F(StationStorage, nothing_is_acknowledged_while_the_archive_cannot_be_put_back) {
  begin_flight();
  fs::remove_all(maps);
  folder.write("maps", "a file in the folder's way");
  EXPECT_FALSE(say(4, line_of(1, 2)));
  EXPECT_FALSE(say(3, line_of(2, 1)));
  EXPECT_EQ(station->troubles().at(0).state, hal::PartState::failed);

  fs::remove(maps);
  let_pass(2s);
  end_flight();
  expect_whole_flight();
  let_pass(5s);
  EXPECT_EQ(station->troubles().at(0).state, hal::PartState::degraded);
}

TEST_F(StationStorage, a_flight_whose_folder_cannot_be_written_waits_in_the_archive) {
  folder.write("maps/flights", "a file in the folder's way");
  begin_flight();
  end_flight();
  EXPECT_TRUE(has_had("unwritable"));
  EXPECT_EQ(std::ranges::count(topics, "alert"), 1);
  EXPECT_FALSE(station->latest_flight().value().complete());
  EXPECT_TRUE(station->has_unpublished());

  fs::remove(maps / "flights");
  station->publish();
  expect_whole_flight();
}

TEST_F(StationStorage, a_hole_that_a_power_cut_leaves_in_the_log_is_filled) {
  begin_flight();
  const std::size_t before = fs::file_size(flight / "log.jsonl");
  say(4, line_of(1, 2));
  say(5, firmware::FlightEnd{3});
  station.reset();
  std::fstream(flight / "log.jsonl", std::ios::in | std::ios::out | std::ios::binary)
          .seekp(static_cast<std::streamoff>(before - 1))
      << std::string(20, '\0');
  fs::resize_file(flight / "classes.img", 4);
  start();
  station->publish();
  expect_whole_flight();
}

TEST_F(StationStorage, a_number_that_is_used_for_another_message_is_reported) {
  begin_flight();
  say(3, line_of(2, 1));
  EXPECT_FALSE(has_had("reused_numbers"));
  say(3, line_of(1, 1));
  EXPECT_TRUE(has_had("reused_numbers"));
}

}  // namespace
}  // namespace swathe::ground
