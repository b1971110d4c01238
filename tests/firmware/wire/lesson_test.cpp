#include "firmware/wire/lesson.hpp"

#include <gtest/gtest.h>

#include "firmware/wire/recording_request.hpp"
#include "tests/support/refusal.hpp"

namespace swathe::firmware {
namespace {

using Legend = std::vector<std::string>;
using Marks = std::vector<Lesson::Mark>;

TEST(Lesson, takes_a_few_bytes_a_label_and_comes_back_in_raster_order) {
  const Legend legend{"corn", "soy"};
  Lesson lesson;
  for (std::size_t i = 60; i > 0; --i) lesson.marks.push_back({100'000 + 90 * i, 17 * i, 2});
  const std::string bytes = encode_lesson(lesson, legend);
  EXPECT_LT(bytes.size(), 300U);
  EXPECT_EQ(decode_lesson(bytes, legend).marks, Marks(lesson.marks.rbegin(), lesson.marks.rend()));
}

TEST(Lesson, follows_a_legend_that_has_grown_and_refuses_another) {
  const std::string bytes =
      encode_lesson({{{0, 0, 1}, {0, 1, 2}, {0, 2, 3}}, {{"road"}, {"pond"}}}, Legend{"corn"});
  const Lesson later = decode_lesson(bytes, Legend{"corn", "hay", "pond"});
  EXPECT_EQ(later.marks, (Marks{{0, 0, 1}, {0, 1, 4}, {0, 2, 3}}));
  ASSERT_EQ(later.new_classes.size(), 1U);
  EXPECT_EQ(later.new_classes[0].name, "road");
  EXPECT_TRUE(test::refuses([&] { decode_lesson(bytes, Legend{"soy"}); }, {"another legend"}));
  EXPECT_TRUE(test::refuses([&] { encode_lesson({Marks(2049)}, Legend{}); }, {"2048"}));
}

TEST(RecordingRequest, takes_only_the_options_of_its_command) {
  const RecordingRequest request = parse_recording_request({"suggest", {"60", "lines=100,50"}});
  EXPECT_EQ(request.count, 60U);
  EXPECT_EQ(request.end_line, 150U);
  for (const Command& wrong :
       {Command{"suggest"}, Command{"suggest", {"1001"}}, Command{"remap", {"lines=5"}},
        Command{"remap", {"force"}}, Command{"teach", {"lines=0,5"}}}) {
    EXPECT_THROW(parse_recording_request(wrong), std::invalid_argument) << wrong.name;
  }
}

}  // namespace
}  // namespace swathe::firmware
