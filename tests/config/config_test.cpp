#include "cardis/config/config.h"

#include <thread>

#include "config/config_support.h"
#include "config/loader.h"

namespace cardis::config {
namespace {

namespace fs = std::filesystem;

void set(Config& config, const std::vector<Assignment>& assignments) { config.set(assignments); }

std::string get(const Config& config, const std::vector<std::string_view>& patterns) {
  std::string text;
  for (const auto& [name, value] : config.get(patterns))
    text.append(name).append("=").append(value).append(";");
  return text;
}

TEST(Config, GetMatchesNamesAndAliasesOnce) {
  const Config config;
  EXPECT_EQ(get(config, {"MAXMEMORY", "maxmemory-P*", "maxmemory"}),
            "MAXMEMORY=0;maxmemory-policy=noeviction;");
  EXPECT_EQ(get(config, {"*-priority", "save", "absent"}),
            "replica-priority=100;slave-priority=100;save=3600 1 300 100 60 10000;");
}

TEST(Config, SetPublishesANewCopy) {
  Config config;
  const auto before = config.current();
  const auto version = config.version();
  set(config, {{"maxmemory", "1mb"}, {"save", "5 6"}, {"requirepass", "two words"}});
  EXPECT_EQ(get(config, {"maxmemory", "save", "requirepass"}),
            "maxmemory=1048576;save=5 6;requirepass=two words;");
  EXPECT_EQ(before->maxmemory, 0U);
  EXPECT_GT(config.version(), version);
}

TEST(Config, SetAppliesAllOrNothing) {
  Config config;
  const auto failure = [&](const Assignment& second) {
    return refusal([&] { set(config, {{"timeout", "5"}, second}); });
  };
  const std::string prefix = "CONFIG SET failed (possibly related to argument ";
  EXPECT_EQ(failure({"maxmemory", "x"}), prefix + "'maxmemory') - argument must be a memory value");
  EXPECT_EQ(failure({"TIMEOUT", "1"}), prefix + "'TIMEOUT') - duplicate parameter");
  EXPECT_EQ(failure({"dir", "/"}), prefix + "'dir') - can't set protected config");
  EXPECT_EQ(failure({"databases", "1"}), prefix + "'databases') - can't set immutable config");
  EXPECT_EQ(failure({"x", "1"}), "Unknown option or number of arguments for CONFIG SET - 'x'");
  EXPECT_EQ(config.current()->timeout, 0);
}

TEST(Config, ClientsCannotRedirectAnyFile) {
  Config config;
  for (const char* name : {"dir", "dbfilename", "appendfilename", "appenddirname", "logfile",
                           "pidfile", "unixsocket", "include"}) {
    EXPECT_THROW(set(config, {{name, "x"}}), InvalidInput) << name;
  }
}

TEST(Config, ValidatorsVetoAndListenersHear) {
  Config config;
  std::vector<std::int64_t> heard;
  auto validator = config.add_validator([](const Settings&, const Settings& after) {
    if (after.timeout == 13) throw InvalidInput("unlucky");
  });
  auto listener = config.add_listener([&](const Settings& before, const Settings&) {
    heard.insert(heard.end(), {before.timeout, config.current()->timeout});
  });
  set(config, {{"timeout", "1"}});
  EXPECT_THAT(refusal([&] { set(config, {{"timeout", "13"}}); }),
              ::testing::EndsWith(" - unlucky"));
  validator.reset();
  listener.reset();
  set(config, {{"timeout", "13"}});
  EXPECT_THAT(heard, ::testing::ElementsAre(0, 1));
}

TEST(ConcurrentConfig, NoChangeIsLostOrSeenInPart) {
  Config config;
  const auto work = [&] {
    for (int i = 0; i < 500; ++i) {
      config.update(
          [](Settings& settings) { settings.min_replicas_to_write = ++settings.timeout; });
      const auto seen = config.current();
      EXPECT_EQ(seen->timeout, seen->min_replicas_to_write);
    }
  };
  std::thread other(work);
  work();
  other.join();
  EXPECT_EQ(config.current()->timeout, 1000);
}

class Rewrite : public ConfigFiles {
 protected:
  /// Returns the new text, having checked that it loads as the changed settings.
  static std::string rewrite(const std::string& file, FunctionRef<void(Settings&)> edit) {
    Config config(start_with({file}).settings, file);
    config.update(edit);
    config.rewrite();
    EXPECT_EQ(describe(start_with({file}).settings), describe(*config.current()));
    return read_config_file(file);
  }
};

TEST_F(Rewrite, TouchesOnlyWhatChanged) {
  const std::string file = write(
      "# head\nMaxMemory   1000k\nsave 9 1\n# rules\nsave 5 2\ndir /\nhz 10\nslaveof a 1\n# tail");
  const auto edit = [](Settings& settings) {
    settings.save = {{7, 7}};
    settings.replicaof.reset();
    settings.masterauth = "it's\nport 1";
  };
  EXPECT_EQ(rewrite(file, edit),
            "# head\nMaxMemory   1000k\n# rules\nsave 7 7\ndir /\nhz 10\nreplicaof no one\n# tail\n"
            "masterauth \"it's\\nport 1\"\n");
  EXPECT_EQ(read_config_file(file), rewrite(file, [](Settings&) {}));
}

TEST_F(Rewrite, OutranksIncludedFilesAndKeepsLineEnds) {
  write("timeout 2\nsave 1 1", "inner.conf");
  const auto edit = [](Settings& settings) {
    settings.timeout = 0;
    settings.save = {{7, 7}};
  };
  EXPECT_EQ(rewrite(write("dir /\r\ntimeout 1\r\ninclude inner.conf\r\n"), edit),
            "dir /\r\ninclude inner.conf\r\ntimeout 0\r\nsave \"\"\r\nsave 7 7\r\n");
}

TEST_F(Rewrite, RecordsWhereTheDataIs) {
  EXPECT_THAT(rewrite(write("dir ."), [](Settings&) {}), ::testing::StartsWith("dir /"));
}

TEST_F(Rewrite, KeepsLinksAndModeButHidesANewPassword) {
  const std::string file = write("");
  const std::string link = directory_.path() + "/link.conf";
  fs::create_symlink(file, link);
  fs::permissions(file, fs::perms{0644});
  rewrite(link, [](Settings& settings) { settings.timeout = 1; });
  EXPECT_EQ(fs::status(file).permissions(), fs::perms{0644});
  rewrite(link, [](Settings& settings) { settings.requirepass = "#secret"; });
  EXPECT_EQ(fs::status(file).permissions(), fs::perms{0640});
  EXPECT_TRUE(fs::is_symlink(link));
  EXPECT_EQ(std::distance(fs::directory_iterator(directory_.path()), {}), 2);
}

TEST_F(Rewrite, LeavesAFileThatItCannotRead) {
  EXPECT_EQ(refusal([] { Config().rewrite(); }), "The server is running without a config file");
  const std::string file = write("prot 1");
  EXPECT_THAT(refusal([&] { Config({}, file).rewrite(); }),
              ::testing::HasSubstr(":1: unknown option"));
  EXPECT_EQ(read_config_file(file), "prot 1");
}

}  // namespace
}  // namespace cardis::config
