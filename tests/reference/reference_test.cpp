// The reference pages are generated from the command and option tables. These tests fail when a
// page is out of date; with CARDIS_UPDATE_DOCS=1 in the environment they rewrite it instead.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <format>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "cardis/base/text.h"
#include "cardis/commands/table.h"
#include "commands/introspection/help.h"
#include "config/option.h"

namespace cardis {
namespace {

/// Compares, or replaces, everything after the marker line of a page.
void expect_page_ends_with(const std::string& page, const std::string& generated) {
  constexpr std::string_view kMarker = "<!-- The rest is generated: see tests/reference. -->\n";
  const std::string path = CARDIS_SOURCE_DIR "/docs/" + page;
  std::ostringstream content;
  content << std::ifstream(path).rdbuf();
  const std::string current = content.str();
  const std::size_t marker = current.find(kMarker);
  ASSERT_NE(marker, std::string::npos) << page;

  const std::string wanted = current.substr(0, marker + kMarker.size()) + generated;
  if (std::getenv("CARDIS_UPDATE_DOCS") != nullptr) {
    ASSERT_TRUE(std::ofstream(path) << wanted << std::flush) << page;
  } else {
    EXPECT_EQ(current, wanted) << "Run this test with CARDIS_UPDATE_DOCS=1 to update " << page;
  }
}

/// Text as code in a table cell.
std::string code_cell(std::string_view text) {
  std::string cell = "`";
  for (const char c : text) cell += c == '|' ? "\\|" : std::string(1, c);
  return cell + "`";
}

/// Commands that the page lists apart from the rest of their group, which would be too long.
constexpr auto kSubgroups = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"expiry", "expire expireat expiretime persist pexpire pexpireat pexpiretime pttl ttl"},
    {"databases", "dbsize flushall flushdb"},
    {"saving", "bgrewriteaof bgsave lastsave save shutdown"},
    {"replication", "psync replconf replicaof role slaveof sync wait"},
    {"configuration", "config"},
    {"introspection", "command"},
});

std::string_view section_of(const engine::Command& row) {
  const std::string_view name = row.name.substr(0, row.name.find('|'));
  for (const auto& [subgroup, names] : kSubgroups) {
    if (std::ranges::contains(*split_words(names), name)) return subgroup;
  }
  return row.group;
}

std::string command_tables() {
  const std::vector<std::pair<std::string_view, std::string_view>> titles = {
      {"hyperloglog", "HyperLogLog"},
      {"uv", "UV counters"},
      {"string", "Strings"},
      {"generic", "Keys"},
      {"expiry", "Expiry"},
      {"databases", "Whole databases"},
      {"set", "Sets"},
      {"bitmap", "Bitmaps"},
      {"roaring", "Roaring bitmaps"},
      {"roaring64", "Roaring bitmaps of 64-bit ids"},
      {"dictionary", "Dictionaries"},
      {"bf", "Bloom filters"},
      {"transactions", "Transactions"},
      {"pubsub", "Publish and subscribe"},
      {"connection", "Connection"},
      {"configuration", "Configuration"},
      {"saving", "Saving and stopping"},
      {"replication", "Replication"},
      {"server", "Monitoring and diagnostics"},
      {"introspection", "Describing commands"},
  };
  std::map<std::string_view, std::string> rows_by_group;
  for (const engine::Command& row : commands::table().rows()) {
    if (row.handler == nullptr || row.name.ends_with("|help")) continue;
    rows_by_group[section_of(row)] +=
        std::format("| {} | {} |\n", code_cell(commands::usage_of(row)), row.summary);
  }
  std::string text;
  for (const auto& [group, title] : titles) {
    const auto rows = rows_by_group.extract(group);
    if (rows)
      text +=
          std::format("\n## {}\n\n| Command | What it does |\n|---|---|\n{}", title, rows.mapped());
  }
  for (const auto& [group, rows] : rows_by_group)
    ADD_FAILURE() << "The group " << group << " needs a title";
  return text;
}

std::string option_tables() {
  std::string text;
  for (const config::OptionGroup& group : config::option_groups()) {
    text += std::format(
        "\n### {}\n\n| Option | Value | Default | Live | Meaning |\n|---|---|---|---|---|\n",
        group.title);
    for (const config::Option& option : group.options) {
      std::string meaning(option.summary);
      for (const std::string_view alias : option.aliases)
        meaning += std::format(" Also named `{}`.", alias);
      text += std::format("| `{}` | {} | {} | {} | {} |\n", option.name,
                          code_cell(option.field.syntax), code_cell(option.spell({})),
                          option.change == config::Change::kLive ? "yes" : "no", meaning);
    }
  }
  return text;
}

TEST(Reference, CommandsPageIsCurrent) { expect_page_ends_with("commands.md", command_tables()); }

TEST(Reference, ConfigurationPageIsCurrent) {
  expect_page_ends_with("configuration.md", option_tables());
}

}  // namespace
}  // namespace cardis
