// A station that joins in mid-flight, or hears of an earlier flight during a later one.

#include "firmware/wire/cube_codec.hpp"
#include "hal/formats/cube_reader.hpp"
#include "tests/ground/station/scripted_station.hpp"

namespace swathe::ground {
namespace {

using Takeover = ScriptedStation;

TEST_F(Takeover, the_preamble_is_asked_for_until_it_comes_and_then_colours_the_earlier_tiles) {
  const firmware::LayerTile preview{firmware::LayerTile::Layer::preview, 0, 1, 2,
                                    line_of(1, 0).labels};
  const std::vector<float> spectra{1, 0, 0, 0, 0, 1};
  EXPECT_TRUE(say(7, line_of(2, 0)).value().wants_preamble);
  station->publish();
  EXPECT_FALSE(say(0, manifest_of_day(1)).value().wants_preamble);
  EXPECT_TRUE(say(8, preview).value().wants_preamble);
  EXPECT_TRUE(say(9, firmware::Health{}).value().wants_preamble);
  station->publish();
  const firmware::Codebook codebook{
      3, {460, 550, 640}, firmware::encode_spectra({spectra.data(), 2, 3})};
  EXPECT_FALSE(say(1, codebook).value().wants_preamble);
  station->publish();
  EXPECT_EQ(hal::inspect_cube(maps / "classes.hdr").header.classes.at(2).name, "Woods");
  EXPECT_EQ(hal::inspect_cube(maps / "preview.hdr").header.classes.size(), 3U);

  start();
  EXPECT_FALSE(say(10, preview).value().wants_preamble);
}

TEST_F(Takeover, an_earlier_flight_that_is_finished_late_does_not_become_the_latest) {
  const Speaker earlier{.flight = 1};
  const Speaker later{.flight = 2};
  say(later, 0, manifest_of_day(2));
  say(later, 1, line_of(2, 0));
  say(earlier, 5, line_of(1, 0));
  start();
  say(earlier, 0, manifest_of_day(1));
  say(earlier, 6, firmware::FlightEnd{1});
  station->publish();
  EXPECT_EQ(station->latest_flight().value().id, 2U);
  EXPECT_EQ(test::load_labels(maps / "classes.hdr").at(0), 2);
  EXPECT_EQ(test::load_labels(maps / "flights/0000000000000001/classes.hdr").at(0), 1);
}

TEST_F(Takeover, nor_does_it_while_the_later_flight_is_known_only_by_its_health) {
  say({.flight = 2}, 9, firmware::Health{});
  say({.flight = 1}, 5, line_of(1, 0));
  say({.flight = 1}, 0, manifest_of_day(1));
  EXPECT_EQ(station->latest_flight().value().id, 2U);
}

TEST_F(Takeover, a_later_flight_whose_beginning_was_lost_becomes_the_latest) {
  say({.flight = 1}, 0, manifest_of_day(1));
  say({.flight = 2}, 1, line_of(1, 0));
  say({.flight = 2}, 0, manifest_of_day(2));
  EXPECT_EQ(station->latest_flight().value().id, 2U);

  say({.flight = 3}, 1, line_of(2, 0));
  station->publish();
  say({.flight = 3}, 2, firmware::Health{});
  station->publish();
  EXPECT_EQ(station->latest_flight().value().id, 3U);
  EXPECT_EQ(test::load_labels(maps / "classes.hdr").at(0), 2);
}

}  // namespace
}  // namespace swathe::ground
