#include "hal/formats/csv.hpp"

#include "tests/support/data.hpp"
#include "tests/support/refusal.hpp"

namespace swathe::hal {
namespace {

class CsvReaderTest : public testing::Test {
 protected:
  using Names = std::vector<std::string>;

  Names names_in(const std::string& text) const {
    CsvReader table(folder_.write("table.csv", text), {{{"id"}}, {{"name"}}});
    Names names;
    while (table.next()) names.emplace_back(table.text(1));
    return names;
  }

  testing::AssertionResult is_refused(const std::string& text, std::string_view phrase) const {
    return test::refuses([&] { names_in(text); }, {phrase});
  }

 private:
  test::TemporaryFolder folder_;
};

TEST_F(CsvReaderTest, any_separator_parts_the_cells) {
  for (const char* text :
       {"id,name\n1,a", "id;name\r\n1;a\r\n", "id\tname\r1\ta", "id | name\n1 | a |\n"}) {
    EXPECT_EQ(names_in(text), Names{"a"}) << text;
  }
}

TEST_F(CsvReaderTest, quotes_hold_separators_quotes_and_line_ends) {
  EXPECT_EQ(names_in("id,name\n1,\"a,b\"\n2, \"a\"\"b\" \n3,\"a\r\nb\""),
            (Names{"a,b", "a\"b", "a\nb"}));
}

TEST_F(CsvReaderTest, a_quote_inside_a_cell_is_text) {
  EXPECT_EQ(names_in("id,name\n1,5\" pipe\n2,b"), (Names{"5\" pipe", "b"}));
}

TEST_F(CsvReaderTest, text_after_a_closing_quote_does_not_swallow_later_rows) {
  EXPECT_EQ(names_in("\"Indian Pines\" labels\nid,name\n1,\"Big\" field\n2,b\n3,\"c\"\n"),
            (Names{"Big field", "b", "c"}));
}

TEST_F(CsvReaderTest, a_spreadsheets_text_formula_is_its_text) {
  EXPECT_EQ(names_in("id,name\n1,=\"007\"\n2,=\"a,b\"\n3,=c"), (Names{"007", "a,b", "=c"}));
}

TEST_F(CsvReaderTest, titles_comments_empty_rows_and_repeated_headings_are_skipped) {
  EXPECT_EQ(names_in("Survey\n\nid,name\n# first\n1,a\n,\n\nid,name\n2,b\n\x1A"),
            (Names{"a", "b"}));
}

TEST_F(CsvReaderTest, a_refusal_counts_empty_lines_and_those_inside_quotes) {
  const std::string five_lines = "Survey\r\nid,name\r\n\r\n1,\"a\r\nb\"\r\n";
  EXPECT_TRUE(is_refused(five_lines + "2,b,c", "table.csv:6: it has 3 cells"));
  EXPECT_TRUE(is_refused(five_lines + "2,\"b\n3,c", "table.csv:6: a quote is never closed"));
}

TEST_F(CsvReaderTest, what_is_no_table_is_refused) {
  EXPECT_TRUE(is_refused("PK\x03\x04\xFF\x81", "is a workbook"));
  EXPECT_TRUE(is_refused("", "no row of headings"));
  EXPECT_TRUE(is_refused(std::string(CsvReader::kMostCells, ','), "over 16384 cells"));
}

}  // namespace
}  // namespace swathe::hal
