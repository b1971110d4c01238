#include <filesystem>

#include <gtest/gtest.h>

#include "hal/database/database.hpp"
#include "tests/support/data.hpp"

namespace swathe::hal {
namespace {

constexpr DatabaseFormat kDiary{"a diary", 9, 1, "CREATE TABLE days (text)", true};

class DatabaseRecovery : public testing::Test {
 protected:
  static void write_days(Database& database, int days) {
    database.transaction([&] {
      for (int day = 0; day < days; ++day)
        database.run("INSERT INTO days VALUES (?)", std::string(1000, 'd'));
    });
  }
  std::uint64_t days_on_disk() const {
    return Database::read_only(path, kDiary).number("SELECT count(*) FROM days");
  }

  test::TemporaryFolder folder;
  std::filesystem::path path = folder / "store/diary.db";
};

TEST_F(DatabaseRecovery, a_removed_folder_or_log_is_noticed_and_put_back_with_later_commits) {
  for (const char* removed : {"store", "store/diary.db", "store/diary.db-wal"}) {
    std::filesystem::remove_all(folder / "store");
    {
      Database database(path, kDiary);
      write_days(database, 2000);
      EXPECT_EQ(database.file_state(), FileState::in_place);
      std::filesystem::remove_all(folder / removed);
      write_days(database, 1);
      EXPECT_EQ(database.file_state(), FileState::removed);
      database.restore();
      write_days(database, 1);
      EXPECT_EQ(database.file_state(), FileState::in_place);
    }
    EXPECT_EQ(days_on_disk(), 2002U) << removed;
  }
}

TEST_F(DatabaseRecovery, a_file_that_took_its_place_is_set_aside) {
  Database database(path, kDiary);
  std::filesystem::rename(folder.write("other", "letters"), path);
  EXPECT_EQ(database.file_state(), FileState::removed);
  database.restore();
  EXPECT_EQ(folder.read("store/diary.db.damaged"), "letters");
}

TEST_F(DatabaseRecovery, a_cut_is_not_hidden_by_later_commits_and_a_copy_must_be_whole) {
  {
    Database earlier(path, kDiary);
    write_days(earlier, 2000);
  }
  Database database(path, kDiary);
  write_days(database, 1);
  std::filesystem::resize_file(path, std::filesystem::file_size(path) / 2);
  write_days(database, 100);
  EXPECT_EQ(database.file_state(), FileState::damaged);
  EXPECT_THROW(database.restore(), DamagedDatabase);
  EXPECT_THROW(database.number("SELECT count(*) FROM days"), DamagedDatabase);
}

TEST_F(DatabaseRecovery, an_empty_file_is_damaged_and_is_set_aside_with_its_log) {
  Database(path, kDiary).run("INSERT INTO days VALUES (1)");
  EXPECT_FALSE(is_damaged_database(path));
  std::filesystem::resize_file(path, 0);
  EXPECT_TRUE(is_damaged_database(path));
  EXPECT_EQ(set_aside_database(path), folder / "store/diary.db.damaged");
  EXPECT_TRUE(exists(folder / "store/diary.db.damaged-wal"));
  EXPECT_FALSE(exists(folder / "store/diary.db-wal"));
}

TEST_F(DatabaseRecovery, a_nearly_empty_file_gets_the_formats_pages) {
  Database(path, kDiary).run("INSERT INTO days VALUES (1)");
  DatabaseFormat small = kDiary;
  small.page_bytes = 1024;
  EXPECT_EQ(Database(path, small).number("PRAGMA page_size"), 1024U);
  EXPECT_EQ(days_on_disk(), 1U);
}

}  // namespace
}  // namespace swathe::hal
