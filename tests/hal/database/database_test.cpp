#include "hal/database/database.hpp"

#include <stdexcept>

#include <gtest/gtest.h>

#include "tests/support/data.hpp"
#include "tests/support/refusal.hpp"

namespace swathe::hal {
namespace {

using test::refuses;

constexpr DatabaseFormat kFormat{"a notebook", 7, 2, "CREATE TABLE notes (number, text)"};

TEST(Database, keeps_every_bit_of_numbers_and_bytes) {
  const test::TemporaryFolder folder;
  const std::string text("'); DROP\0\xFF", 10);
  Database(folder / "new/a.db", kFormat).run("INSERT INTO notes VALUES (?, ?)", ~0ULL, text);
  Database database(folder / "new/a.db", kFormat);
  Rows rows = database.query("SELECT number, text FROM notes");
  ASSERT_TRUE(rows.next());
  EXPECT_EQ(rows.number(0), ~0ULL);
  EXPECT_EQ(rows.bytes(1), text);
}

TEST(Database, a_transaction_that_throws_leaves_nothing) {
  const test::TemporaryFolder folder;
  Database database(folder / "a.db", kFormat);
  const auto fail_halfway = [&] {
    database.run("INSERT INTO notes VALUES (1, 1)");
    throw std::runtime_error("halfway");
  };
  EXPECT_THROW(database.transaction(fail_halfway), std::runtime_error);
  EXPECT_EQ(database.number("SELECT count(*) FROM notes"), 0U);
}

TEST(Database, a_file_that_is_not_ours_is_refused_and_left_alone) {
  const test::TemporaryFolder folder;
  Database(folder / "a.db", kFormat).run("INSERT INTO notes VALUES (1, 1)");
  const std::string before = folder.read("a.db");
  EXPECT_TRUE(refuses([&] { Database(folder / "a.db", {"a notebook", 7, 1, ""}); },
                      {"a.db", "version is 2", "up to 1"}));
  EXPECT_TRUE(refuses([&] { Database(folder / "a.db", {"a diary", 8, 2, ""}); },
                      {"a diary", "a.db", "another kind"}));
  EXPECT_EQ(folder.read("a.db"), before);

  const auto text = folder.write("b.db", std::string(5000, 'x'));
  EXPECT_TRUE(refuses([&] { Database(text, kFormat); }, {"b.db", "not a database"}));
  EXPECT_TRUE(refuses([&] { Database(text / "c.db", kFormat); }, {"b.db", "folder"}));
}

}  // namespace
}  // namespace swathe::hal
