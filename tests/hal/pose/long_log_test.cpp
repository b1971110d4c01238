#include "hal/formats/csv.hpp"
#include "hal/pose/pose_log.hpp"
#include "tests/support/data.hpp"
#include "tests/support/refusal.hpp"

namespace swathe::hal {
namespace {

class LongLogTest : public testing::Test {
 protected:
  /// A row each second from 0 to 99, but for 41 to 49, at 10 lines a second.
  PoseLog log_for(std::uint64_t first_line, std::optional<std::uint64_t> lines) const {
    std::string text = "time,lat,lon,alt,roll,pitch,yaw\n";
    for (int second = 0; second < 100; second += second == 40 ? 10 : 1) {
      text += std::to_string(second) + ",47,8," + std::to_string(second * second) + ",0,0,0\n";
    }
    return {{.log = folder_.write("log.csv", text)}, 10, first_line, lines};
  }

  test::TemporaryFolder folder_;
};

TEST_F(LongLogTest, keeping_only_the_rows_of_some_lines_changes_none_of_their_poses) {
  for (const std::uint64_t first : {0, 100, 395, 430, 980, 2000}) {
    const PoseLog whole = log_for(first, std::nullopt);
    const PoseLog part = log_for(first, 31);
    for (std::uint64_t line = 0; line < 31; ++line) {
      ASSERT_EQ(part.pose_of({line}), whole.pose_of({line})) << first << " + " << line;
    }
  }
}

TEST_F(LongLogTest, holes_and_an_early_end_are_reported) {
  EXPECT_EQ(log_for(0, 406).conditions().at(0), Condition{"fix"});
  const Condition hole = log_for(100, 307).conditions().at(0);
  EXPECT_EQ(hole.reason, "log_gap");
  EXPECT_TRUE(hole.text.ends_with("line 306")) << hole.text;
  EXPECT_EQ(log_for(900, 200).conditions().at(0).reason, "log_gap");
  EXPECT_EQ(log_for(2000, 10).conditions().at(0).reason, "log_ended");

  const PoseLog live = log_for(500, std::nullopt);
  EXPECT_FALSE(live.pose_of({495}).value().stale);
  EXPECT_EQ(live.conditions().at(0), Condition{"fix"});
  EXPECT_TRUE(live.pose_of({496}).value().stale);
  EXPECT_EQ(live.conditions().at(0).state, PartState::failed);
}

TEST_F(LongLogTest, a_table_of_many_blocks_reads_whole_in_any_encoding) {
  constexpr std::size_t kRows = 12000;
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    std::string narrow = "id,name" + end;
    for (std::size_t row = 0; row < kRows; ++row) {
      narrow.append(std::to_string(row)).append(",\"\xE9").append(end).append("b\"").append(end);
    }
    narrow += "1,2,3";
    std::string little = "\xFF\xFE";
    std::string big;
    for (const char letter : narrow) {
      little += {letter, '\0'};
      big += {'\0', letter};
    }
    for (const std::string& bytes : {narrow, little, big}) {
      std::size_t rows = 0;
      const auto read_all = [&] {
        CsvReader table(folder_.write("table.csv", bytes), {{{"id"}}, {{"name"}}});
        while (table.next() && table.count(0, kRows) == rows && table.text(1) == "é\nb") ++rows;
      };
      EXPECT_TRUE(test::refuses(read_all, {"table.csv:24002", "3 cells"}));
    }
  }
}

}  // namespace
}  // namespace swathe::hal
