// Commands from the live page: who may give them, and an operator's flight in a browser.

#include <httplib.h>

#include "firmware/wire/lesson.hpp"
#include "firmware/wire/target_request.hpp"
#include "hal/formats/cube_reader.hpp"
#include "hal/formats/envi_writer.hpp"
#include "hal/storage/file.hpp"
#include "tests/programs/page_map.hpp"
#include "tests/programs/survey_tiles.hpp"

namespace swathe::test {
namespace {

std::string token_of(const Desk& desk) {
  const std::string url = commanding_url(desk.log());
  return url.substr(url.find('=') + 1);
}

std::string for_first_flight(const std::string& fields) {
  return R"({"flight": "0000000000000001", )" + fields + "}";
}

httplib::Response post_command(const Desk& desk, const std::string& body,
                               const httplib::Headers& headers) {
  const httplib::Result reply = httplib::Client("127.0.0.1", desk.port())
                                    .Post("/commands", headers, body, "application/json");
  return reply ? *reply : httplib::Response();
}

/// In order.
std::vector<firmware::Command> queued_commands(const Desk& desk) {
  std::error_code none;
  const std::set<std::filesystem::path> files{
      std::filesystem::directory_iterator(desk.rig.path("ground/commands/queued"), none), {}};
  std::vector<firmware::Command> commands;
  for (const std::filesystem::path& file : files) {
    if (!hal::parse_count(file.filename().string())) continue;
    const firmware::Packet packet = firmware::unseal(hal::InputFile(file).contents(1U << 20U));
    commands.push_back(std::get<firmware::Command>(firmware::decode_message(packet.payload)));
  }
  return commands;
}

void begin_flight(Desk& desk) {
  desk.send({"kite", 1, 0}, survey_manifest(40));
  desk.send({"kite", 1, 1}, with_poses(plain_tile(0, 60, 40, 1), northwards(0)));
  wait_for_records(desk, 1, 2);
}

TEST(LiveCommands, are_off_by_default) {
  Desk desk;
  begin_flight(desk);
  const httplib::Result reply = httplib::Client("127.0.0.1", desk.port()).Post("/commands");
  EXPECT_EQ(reply->status, 405);
  EXPECT_NE(reply->body.find("--http-commands"), std::string::npos);
  EXPECT_EQ(desk.log().find("token"), std::string::npos);
  EXPECT_TRUE(
      exits_refusing(desk.rig.station("other") + Words{"--http-commands"}, {"needs --http"}));
}

TEST(LiveCommands, need_the_token_of_this_start_and_the_pages_own_origin) {
  Desk desk({"--http-commands"});
  begin_flight(desk);
  const std::string stop = for_first_flight(R"("command": "stop")");
  const std::pair<std::string, std::string> bearer{"Authorization", "Bearer " + token_of(desk)};
  const std::string own = "http://127.0.0.1:" + std::to_string(desk.port());
  EXPECT_EQ(post_command(desk, stop, {}).status, 401);
  EXPECT_EQ(post_command(desk, stop, {{"Authorization", "Bearer "}}).status, 401);
  for (const std::string& origin :
       Words{"http://site.example", "null", own + "0", "http://127.0.0.1"})
    EXPECT_EQ(post_command(desk, stop, {bearer, {"Origin", origin}}).status, 403) << origin;
  EXPECT_TRUE(queued_commands(desk).empty());

  EXPECT_EQ(post_command(desk, stop, {bearer, {"Origin", own}}).status, 200);
  EXPECT_EQ(post_command(desk, stop, {bearer}).status, 200);
  EXPECT_EQ(queued_commands(desk).size(), 2);
  desk.kill();
  desk.start();
  EXPECT_EQ(post_command(desk, stop, {bearer}).status, 401);
}

TEST(LiveCommands, are_checked_before_they_are_queued) {
  Desk desk({"--http-commands"});
  begin_flight(desk);
  const auto post = [&](const std::string& fields) {
    return post_command(desk, for_first_flight(fields),
                        {{"Authorization", "Bearer " + token_of(desk)}});
  };
  const std::string teach = R"("command": "teach", "labels": )";
  for (const auto& [fields, cause] : std::vector<std::pair<std::string, std::string>>{
           {R"("command": "budget", "arguments": ["power_w=1"])", "no command"},
           {R"("command": 7)", "malformed"},
           {R"("command": "stop", "x": )" + std::string(2000, '['), "nested"},
           {R"("command": "exposure", "arguments": ["-1"])", "exposure"},
           {R"("command": "pixels", "arguments": ["0,0,9,9"])", "one pixel"},
           {R"("command": "more-like", "arguments": ["3", "boat"])", "LINE,SAMPLE"},
           {teach + "[]", "labels"},
           {teach + R"([{"line": 60, "sample": 0, "class": 1}])", "below 60"},
           {teach + R"([{"line": 0, "sample": 0, "class": 3}])", "below 3"},
           {teach + R"([{"line": 0, "sample": 0, "class": " "}])", "name"}}) {
    const httplib::Response reply = post(fields);
    EXPECT_EQ(reply.status, 400) << fields;
    EXPECT_NE(reply.body.find(cause), std::string::npos) << reply.body;
  }
  ASSERT_TRUE(queued_commands(desk).empty());

  post(teach + R"([{"line": 1, "sample": 2, "class": " WOODS"}, {"line": 3, "sample": 4,
       "class": "Weeds"}, {"line": 5, "sample": 6, "class": "weeds"}])");
  const firmware::Lesson lesson =
      firmware::decode_lesson(queued_commands(desk).at(0).data, Words{"Wheat", "Woods"});
  EXPECT_EQ(lesson.marks, (std::vector<firmware::Lesson::Mark>{{1, 2, 2}, {3, 4, 3}, {5, 6, 3}}));
  EXPECT_EQ(lesson.new_classes.size(), 1);

  // A stop that was meant for this flight must not halt the next.
  desk.send({"kite", 2, 0}, survey_manifest(40));
  wait_for_records(desk, 2, 1);
  EXPECT_EQ(post(R"("command": "stop")").body, "this flight is over\n");
  EXPECT_EQ(post(R"("command": "pixels", "arguments": ["1,2,1,1"])").status, 200);
  EXPECT_EQ(queued_commands(desk).back().arguments, (Words{"1,2,1,1", "flight=0000000000000001"}));
}

TEST(LiveCommands, a_tablet_unlocks_them_and_asks_for_more_like_an_alert) {
  SWATHE_NEED_MAP();
  Desk desk({"--http-commands"});
  begin_flight(desk);
  const hal::Point at = in_field(10.5, 30);
  const std::vector<float> spectrum{900, 1200, 400};
  desk.send(
      {"kite", 1, 2},
      firmware::Alert{.line = 30, .sample = 30, .spectrum = spectrum, .place = {{at.y, at.x}}});
  Browser page(desk.url(), 820, 1180, Browser::Pointer::finger);
  page.type("#token", "wrong");
  page.press("#unlock button");
  EXPECT_TRUE(page.comes_to(text_of("#unlock-status") + ".includes('not the token')", "true"));
  EXPECT_EQ(page.evaluate("document.getElementById('stop').offsetWidth"), "0");
  std::string typed = token_of(desk);
  std::erase(typed, '-');
  page.type("#token", typed);
  page.press("#unlock button");

  page.press("#sunlight");
  EXPECT_TRUE(page.comes_to("getComputedStyle(document.body).color", "rgb(0, 0, 0)"));
  page.press("#tiers button:last-child");
  wait_until([&] { return queued_commands(desk).size() == 1; });
  ASSERT_TRUE(page.comes_to(color_on_map(at), "200,180,0"));
  page.press_at(on_screen(at));
  page.type(".leaflet-popup input", "<b>red tent");
  page.press(".leaflet-popup button");
  wait_until([&] { return queued_commands(desk).size() == 2; });
  EXPECT_EQ(queued_commands(desk)[0].arguments, Words{"thrifty"});
  const firmware::Command expected =
      firmware::add_target_command({.name = "<b>red tent", .pixel = {{spectrum, 30}}});
  EXPECT_EQ(queued_commands(desk)[1].arguments, expected.arguments);
  EXPECT_EQ(queued_commands(desk)[1].data, expected.data);
  EXPECT_EQ(
      page.evaluate("[...document.querySelectorAll('button, select, label, #geo a')].filter(e "
                    "=> e.offsetWidth > 0 && Math.min(e.offsetWidth, e.offsetHeight) < "
                    "44).map(e => e.outerHTML).join()"),
      "");
}

/// A paced simulation over generated fields, due north with one metre a line and a sample.
class SurveyFlight {
 public:
  static constexpr std::size_t kLines = 9000;
  static constexpr std::size_t kSamples = 40;
  /// The last kind of field, which the model has never seen.
  static constexpr kernels::Label kWeeds = 4;

  SurveyFlight() {
    train_without_weeds();
    std::string poses = "line,latitude,longitude,altitude,roll,pitch,yaw\n";
    for (std::size_t line = 0; line <= kLines; line += 10) {
      poses += std::to_string(line) + "," + hal::format_number(in_field(0, double(line)).y) +
               ",11,40,0,0,0\n";
    }
    sim_.emplace(rig_.sim() + Words{"--http", "*", "--http-commands"} +
                 set({"sensor.line_rate_hz=40", "tile.lines=16", "link.health_every_s=0.5",
                      "camera.field_of_view_deg=53.130102", "recording.dir=" + rig_.path("raw"),
                      "pose.log=" + rig_.folder.write("poses.csv", poses).string()}));
    sim_->wait_for_log("#token=");
  }

  std::string url() const { return commanding_url(sim_->errors()); }
  static hal::Point place_of(std::size_t line, std::size_t sample) {
    return in_field(double(sample) - 19.5, double(line));
  }
  kernels::Label truth(std::size_t line, std::size_t sample) const {
    return truth_.at(line * kSamples + sample);
  }
  /// The line and sample of the first pixel that has weeds for five pixels around.
  std::pair<std::size_t, std::size_t> amid_weeds() const {
    for (std::size_t pixel = 0;; ++pixel) {
      const std::size_t line = pixel / (kSamples - 10);
      const std::size_t sample = pixel % (kSamples - 10);
      bool is_amid = true;
      for (std::size_t i = 0; i < 121; ++i)
        is_amid &= truth(line + i / 11, sample + i % 11) == kWeeds;
      if (is_amid) return {line + 5, sample + 5};
    }
  }
  std::string spectrum(std::size_t line, std::size_t sample) const {
    std::vector<double> values(16);
    hal::CubeReader(rig_.path("cube.hdr"), hal::Crop{line, sample, 1, 1}).read_pixels(0, values);
    return nlohmann::json(std::vector<int>(values.begin(), values.end())).dump();
  }

 private:
  void train_without_weeds() {
    run({"swathe", "scene", "-o", rig_.path(""), "--lines", std::to_string(kLines), "--samples",
         std::to_string(kSamples), "--bands", "16", "--classes", std::to_string(kWeeds)});
    truth_ = load_labels(rig_.path("truth.hdr"));
    std::vector<kernels::Label> known = truth_;
    std::ranges::replace(known, kWeeds, kernels::kNoData);
    hal::write_envi(rig_.path("known.hdr"),
                    hal::classification_header(kLines, kSamples, {{"Oats"}, {"Rye"}, {"Wheat"}}),
                    std::as_bytes(std::span(known)));
    rig_.train("cube.hdr", "known.hdr",
               set({"train.anchors=128", "train.landmarks=32", "train.samples=256"}));
  }

  Rig rig_;
  std::optional<Program> sim_;
  std::vector<kernels::Label> truth_;
};

std::pair<std::size_t, std::size_t> picked_pixel(Browser& page) {
  const nlohmann::json numbers = nlohmann::json::parse(page.evaluate(
      text_of("#pixel-name") + R"(.replace(/,(\d)/g, '$1').match(/\d+/g).map(Number))"));
  return {numbers.at(0), numbers.at(1)};
}

TEST(LiveCommands, an_operator_corrects_the_exposure_looks_at_a_pixel_and_teaches_a_class) {
  SWATHE_NEED_MAP();
  const SurveyFlight flight;
  const auto [weed_line, weed_sample] = flight.amid_weeds();
  Browser page(flight.url());
  const std::string lines =
      "Number(" + text_of("#figures div:first-child dd") + ".replace(',', ''))";
  ASSERT_TRUE(page.comes_to(lines + " > " + std::to_string(weed_line + 100), "true"));
  EXPECT_EQ(page.evaluate("location.hash"), "");
  EXPECT_EQ(page.evaluate(text_of("#saturation")), "2,500 µs · 0% saturated");

  page.type("#exposure", "10000");
  page.press("#exposure-form button:last-child");
  ASSERT_TRUE(page.comes_to(text_of("#notices li:first-child b"), "Exposure failed"));
  EXPECT_TRUE(page.comes_to("document.querySelectorAll('#histogram.alarm .column').length", "32"));
  page.press("#halve");
  ASSERT_TRUE(page.comes_to(text_of("#saturation") + ".startsWith('5,000 µs')", "true"));
  page.press("#halve");
  ASSERT_TRUE(page.comes_to(text_of("#saturation"), "2,500 µs · 0% saturated"));
  ASSERT_TRUE(page.comes_to(text_of("#notices b"), "All parts good"));

  page.press("#stop");
  ASSERT_TRUE(page.comes_to(text_of("#notices li:first-child b"), "Paused"));
  page.evaluate("performance.clearResourceTimings()");
  page.press_at(on_screen(SurveyFlight::place_of(weed_line, weed_sample)));
  ASSERT_TRUE(page.comes_to("document.querySelectorAll('#spectrum .curve').length", "1"));
  const auto [line, sample] = picked_pixel(page);
  EXPECT_NEAR(double(line), double(weed_line), 4);
  EXPECT_NEAR(double(sample), double(weed_sample), 4);
  EXPECT_EQ(page.evaluate("fetch(performance.getEntriesByType('resource').findLast(r => "
                          "r.name.includes('/commands/')).name).then(r => r.json())"
                          ".then(outcome => outcome.spectrum.values)"),
            flight.spectrum(line, sample));

  const std::string weeds = "<i>Weeds";
  constexpr int kSuggested = 12;
  page.type("#suggest-count", std::to_string(kSuggested));
  page.press("#suggest button");
  for (int labelled = 0; labelled < kSuggested; ++labelled) {
    ASSERT_TRUE(page.comes_to(text_of("#lesson"), std::to_string(labelled) + " of 12 labelled"));
    const auto [next_line, next_sample] = picked_pixel(page);
    const kernels::Label truth = flight.truth(next_line, next_sample);
    if (truth == SurveyFlight::kWeeds) {
      page.type("#class-name", weeds);
      page.press("#new-class button");
    } else {
      page.press("#classes button:nth-child(" + std::to_string(truth) + ")");
    }
  }
  const std::string color = color_on_map(SurveyFlight::place_of(line, sample));
  const std::string old_color = page.evaluate(color);
  page.press("#teach");
  ASSERT_TRUE(page.comes_to(text_of("#legend li:nth-child(4)"), weeds))
      << page.evaluate(text_of("#teach-status"));
  const std::string new_color = page.evaluate(
      R"(document.querySelector('#legend li:nth-child(4) i').style.background.match(/\d+/g).join())");
  const auto shows_weeds = [&](const std::string& canvas) {
    return "(c => c.getContext('2d').getImageData(0, 0, c.width, c.height).data.join().includes('" +
           new_color + ",255'))(document.getElementById('" + canvas + "'))";
  };
  EXPECT_TRUE(page.comes_to(shows_weeds("after"), "true"));
  EXPECT_EQ(page.evaluate(shows_weeds("before")), "false");
  page.press("#close-comparison");
  EXPECT_NE(old_color, new_color);
  EXPECT_TRUE(page.comes_to(color, new_color));

  const std::string lines_so_far = page.evaluate(lines);
  page.press("#start");
  EXPECT_TRUE(page.comes_to(lines + " > " + lines_so_far, "true"));
  EXPECT_EQ(page.errors(), "");
}

}  // namespace
}  // namespace swathe::test
