#include "cardis/base/file_system.h"

#include <gtest/gtest.h>

#include <system_error>

#include "cardis/base/crc64.h"
#include "support/temp_directory.h"

namespace cardis {
namespace {

TEST(Crc64, MatchesRedisWholeOrInPieces) {
  EXPECT_EQ(crc64("123456789"), 0xe9c6d914c4b8d9caU);
  EXPECT_EQ(crc64("6789", crc64("12345")), 0xe9c6d914c4b8d9caU);
  EXPECT_EQ(crc64(""), 0U);
}

class LocalFiles : public ::testing::Test {
 protected:
  FileSystem& files_ = local_file_system();
  testing::TempDirectory directory_;
  std::string path_ = directory_.path() + "/a";
};

TEST_F(LocalFiles, ReadsBackWhatWasWritten) {
  const auto file = files_.create(path_);
  EXPECT_EQ(files_.map(path_)->bytes(), "");
  file->write(0, "hello");
  file->write(4, " world");
  file->sync();
  EXPECT_EQ(files_.map(path_)->bytes(), "hell world");
  files_.open(path_)->truncate(2);
  EXPECT_EQ(files_.map(path_)->bytes(), "he");
}

TEST_F(LocalFiles, ReservingRoomKeepsTheSize) {
  files_.create(path_)->reserve(0, 1 << 20);
  EXPECT_EQ(files_.size(path_), 0U);
}

TEST_F(LocalFiles, ListsRenamesAndRemoves) {
  files_.create(path_);
  files_.make_directory(directory_.path() + "/c");
  files_.rename(path_, directory_.path() + "/b");
  files_.remove(path_);
  files_.sync_directory(directory_.path());
  EXPECT_EQ(files_.list(directory_.path()), (std::vector<std::string>{"b", "c"}));
  EXPECT_EQ(files_.size(path_), std::nullopt);
  EXPECT_TRUE(files_.list(path_).empty());
}

TEST_F(LocalFiles, ALinkOutlastsTheFirstNameAndKeepsItsDirectory) {
  const std::string folder = directory_.path() + "/c";
  files_.create(path_)->write(0, "hello");
  files_.make_directory(folder);
  ASSERT_TRUE(files_.link(path_, folder + "/b"));
  files_.remove(path_);
  files_.remove_directory(folder);
  EXPECT_EQ(files_.map(folder + "/b")->bytes(), "hello");
  files_.remove(folder + "/b");
  files_.remove_directory(folder);
  EXPECT_TRUE(files_.list(directory_.path()).empty());
}

TEST_F(LocalFiles, AnErrorNamesThePath) {
  try {
    files_.map(path_);
    FAIL();
  } catch (const std::system_error& error) {
    EXPECT_EQ(error.what(), "cannot open " + path_ + ": No such file or directory");
  }
}

TEST_F(LocalFiles, ANameHasOneHolderAtATime) {
  auto first = files_.lock(directory_.path(), "a");
  EXPECT_TRUE(first);
  EXPECT_FALSE(files_.lock(directory_.path(), "a"));
  EXPECT_TRUE(files_.lock(directory_.path(), "b"));
  first.reset();
  EXPECT_TRUE(files_.lock(directory_.path(), "a"));
  EXPECT_TRUE(files_.list(directory_.path()).empty());
}

}  // namespace
}  // namespace cardis
