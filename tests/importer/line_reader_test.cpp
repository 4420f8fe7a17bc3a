#include "importer/line_reader.h"

#include <gmock/gmock.h>

#include <fstream>
#include <random>

#include "cardis/base/error.h"
#include "importer/field_splitter.h"
#include "support/temp_directory.h"

namespace cardis::importer {
namespace {

class Lines : public ::testing::Test {
 protected:
  LineReader& open(const std::string& content) {
    const std::string path = directory_.path() + "/input";
    std::ofstream(path, std::ios::binary) << content;
    return lines_.emplace(input_.emplace(source_.emplace(path)));
  }

 private:
  testing::TempDirectory directory_;
  std::optional<Source> source_;
  std::optional<Input> input_;
  std::optional<LineReader> lines_;
};

bool split_next(FieldSplitter& splitter, LineReader& lines) {
  return splitter.split_line(lines.next().value()) ||
         splitter.split_row(lines, [](std::string_view) { return true; });
}

struct WrittenRow {
  std::uint64_t line;
  std::vector<std::string> fields;
};

// Megabytes of them, so that line ends and quotes fall on the edges of reads.
TEST_F(Lines, RandomTablesReadBackWithTheirLineNumbers) {
  std::mt19937 random(1);
  const std::string_view line_ends[] = {"\n", "\r\n", "\r"};
  std::string file;
  std::vector<WrittenRow> rows;
  for (std::uint64_t line = 1; file.size() < 3'000'000; ++line) {
    WrittenRow& row = rows.emplace_back(WrittenRow{line});
    for (int column = 0; column < 3; ++column) {
      const std::string_view middles[] = {"", " ", ",", "\"", line_ends[random() % 3]};
      const std::size_t kind = random() % 5;
      const std::string middle(middles[kind]);
      const std::string tail(1 + random() % 40, 'z');
      row.fields.push_back(std::string("a").append(middle).append(tail));
      const char* mark = kind >= 2 || random() % 2 == 0 ? "\"" : "";
      file.append(mark).append("a").append(kind == 3 ? "\"\"" : middle).append(tail).append(mark);
      file += column < 2 ? "," : line_ends[random() % 3];
      line += kind == 4 ? 1 : 0;
    }
  }

  LineReader& lines = open(file);
  FieldSplitter splitter(',', Quotes::kCsv);
  for (const WrittenRow& row : rows) {
    ASSERT_TRUE(split_next(splitter, lines));
    ASSERT_EQ(lines.number(), row.line);
    ASSERT_TRUE(std::ranges::equal(splitter.fields(), row.fields)) << row.line;
  }
  EXPECT_FALSE(lines.next());
}

TEST_F(Lines, AnUnclosedQuoteCostsOnlyItsOwnLine) {
  for (const std::string& rest :
       {std::string(), std::string("x,\"y\"\n"), std::string(2 * LineReader::kMaxRowBytes, '\n')}) {
    LineReader& lines = open("a,\"b\nc,d\n" + rest);
    FieldSplitter splitter(',', Quotes::kCsv);
    EXPECT_FALSE(split_next(splitter, lines));
    EXPECT_EQ(lines.next(), "c,d");
    EXPECT_EQ(lines.number(), 2);
  }
}

TEST_F(Lines, HaveALimit) {
  const std::string longest(LineReader::kMaxRowBytes, 'x');
  LineReader& lines = open(longest + "\n" + longest + "x\n");
  EXPECT_EQ(lines.next().value().size(), longest.size());
  EXPECT_THROW(lines.next(), InvalidInput);
}

}  // namespace
}  // namespace cardis::importer
