#include <algorithm>

#include "config/config_support.h"
#include "config/foreign_options.h"

namespace cardis::config {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;

using ConfigFile = ConfigFiles;
using CommandLine = ConfigFiles;

TEST_F(ConfigFile, ReadsEachKindOfValue) {
  const Settings settings = load(
      "port 7000\nbind 10.0.0.1 -::*\nunixsocketperm 770\nprotected-mode no\n"
      "requirepass \"a b\\x00#\"\nmaxmemory 2gb\nrepl-backlog-size 3k\n"
      "maxmemory-policy volatile-ttl\nslaveof primary 6380\nloglevel warning\n");
  EXPECT_EQ(settings.port, 7000);
  EXPECT_THAT(settings.bind, ElementsAre("10.0.0.1", "-::*"));
  EXPECT_EQ(settings.unixsocketperm, 0770U);
  EXPECT_FALSE(settings.protected_mode);
  EXPECT_EQ(settings.requirepass, std::string("a b\0#", 5));
  EXPECT_EQ(settings.maxmemory, 2 * kGibibyte);
  EXPECT_EQ(settings.repl_backlog_size, 3000U);
  EXPECT_EQ(settings.maxmemory_policy, EvictionPolicy::kVolatileTtl);
  EXPECT_EQ(settings.replicaof, (Endpoint{"primary", 6380}));
  EXPECT_EQ(settings.loglevel, log::Level::kWarning);
}

TEST_F(ConfigFile, SaveLinesReplaceTheDefaultsAndAddUp) {
  EXPECT_THAT(load("save 9 1\nsave 5 2 3 4").save,
              ElementsAre(SaveRule{9, 1}, SaveRule{5, 2}, SaveRule{3, 4}));
  EXPECT_THAT(load("save 9 1\nsave \"\"").save, ElementsAre());
}

TEST_F(ConfigFile, ReadsTheSameHoweverItWasSaved) {
  const std::string clean = describe(load("# note\nport 7000\nmaxmemory 1gb\nappendonly no\n"));
  for (const char* text : {
           "\xEF\xBB\xBF# note\r\nport 7000\r\nmaxmemory 1gb\r\nappendonly no\r\n",
           "\xEF\xBB\xBFport 7000\nmaxmemory 1gb\nappendonly no",
           "# note\rport 7000\rmaxmemory 1gb\rappendonly no\r",
           "\n\t# it's a note\n  PORT\t7000  \n\nMaxMemory '1GB'\nappendonly \"No\"\n",
       }) {
    EXPECT_EQ(describe(load(text)), clean) << text;
  }
}

TEST_F(ConfigFile, AMistakeNamesTheFileLineAndCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"apendonly yes", "unknown option 'apendonly'; did you mean 'appendonly'?"},
      {"tls-prot 6380", "unknown option 'tls-prot'"},
      {"port 70000", "port: argument must be between 0 and 65535 inclusive"},
      {"port", "port: a value is missing"},
      {"port=1", "'port' must be followed by a space and then its value"},
      {"bind ::1 # here", "bind: a comment needs a line of its own"},
      {"bind ::1, 10.0.0.1", "bind: argument must be plain ASCII without spaces, quotes or commas"},
      {"bind '::1 #here'", "bind: an item of the list starts with #"},
      {"maxmemory 1.5gb", "maxmemory: argument must be a memory value"},
      {"maxmemory 9999999999999gb", "maxmemory: argument must be a memory value"},
      {"dbfilename ../x",
       "dbfilename: argument must be a name, not a path; set the directory with 'dir'"},
      {"save 60", "save: Invalid save parameters"},
      {"dir \"a", "unbalanced quotes"},
      {"[server]", "expected the name of an option, or # to start a comment"},
      {std::string("p\0o\0", 4), "this is not UTF-8 text; if the file is UTF-16, save it as UTF-8"},
  };
  for (const auto& [line, message] : cases) {
    EXPECT_THAT(refusal_of("# note\r\n\r\n" + line), EndsWith("/cardis.conf:3: " + message));
  }
}

TEST_F(ConfigFile, NoMessageShowsAPassword) {
  for (const char* line : {"requirepass=hunter2", "requirpass hunter2", "requirepass hunter2 x",
                           "masterauth \"hunter2", "user bob on >hunter2"}) {
    EXPECT_THAT(refusal_of(line), ::testing::AllOf(HasSubstr(":1: "), Not(HasSubstr("hunter2"))));
  }
}

TEST_F(ConfigFile, RefusesSettingsThatAreUnsafeToLose) {
  for (const char* line :
       {"tls-port 6380", "tls-replication yes", "aclfile users.acl", "user bob on nopass ~* +@all",
        "user default off", "user default on #5e88 ~* &* +@all", "rename-command FLUSHALL \"\"",
        "cluster-enabled YES", "notify-keyspace-events Ex", "slave-serve-stale-data no"}) {
    EXPECT_THAT(refusal_of(line), ::testing::ContainsRegex("conf:1: [a-z-]+: .*Cardis")) << line;
  }
}

TEST_F(ConfigFile, ListsHarmlessSettingsInOneNotice) {
  const std::string file = write(
      "hz 10\nHZ 20\ntls-port 0\ncluster-enabled no\n"
      "user default on nopass sanitize-payload ~* &* +@all\n");
  EXPECT_THAT(start_with({file}).notices,
              ElementsAre(EndsWith(": cluster-enabled, hz, tls-port, user")));
}

TEST_F(ConfigFile, LoadsTheFilesOfRedisAndValkey) {
  for (const std::string name : {"redis-7.0", "redis-8.8", "valkey-9.1"}) {
    const Startup startup =
        start_with({CARDIS_SOURCE_DIR "/tests/fixtures/config/" + name + ".conf"});
    EXPECT_THAT(startup.notices, ElementsAre(HasSubstr("activerehashing"))) << name;
    EXPECT_FALSE(startup.settings.appendonly) << name;
  }
}

TEST_F(ConfigFile, TheShippedFileStatesTheDefaults) {
  const Startup startup = start_with({CARDIS_SOURCE_DIR "/conf/cardis.conf"});
  EXPECT_EQ(describe(startup.settings), describe(start_with({}).settings));
  EXPECT_THAT(startup.notices, ElementsAre());
}

TEST_F(ConfigFile, IncludesApplyInPlaceAndInNameOrder) {
  write("port 2\ntimeout 2\ndatabases 2", "2.part");
  write("port 1\nmaxclients 1", "1.part");
  const Settings settings = load("databases 9\ninclude *.part\ninclude none/*.conf\ntimeout 9");
  EXPECT_EQ(settings.port, 2);
  EXPECT_EQ(settings.maxclients, 1);
  EXPECT_EQ(settings.databases, 2);
  EXPECT_EQ(settings.timeout, 9);
}

TEST_F(ConfigFile, ABadIncludeIsRefused) {
  write("\nprot 1", "inner.conf");
  EXPECT_THAT(refusal_of("include inner.conf"), HasSubstr("inner.conf:2: unknown option 'prot'"));
  EXPECT_THAT(refusal_of("include absent.conf"), EndsWith("No such file or directory"));
  EXPECT_THAT(refusal_of("include ."), EndsWith("Is a directory"));
  EXPECT_THAT(refusal_of("include cardis.conf"), EndsWith("does a file include itself?"));
  write(std::string(4 * kMebibyte + 1, '#'), "huge.conf");
  EXPECT_THAT(refusal_of("include huge.conf"), EndsWith("is larger than 4194304 bytes"));
}

TEST_F(CommandLine, OverridesTheFile) {
  const std::string file = write("port 1\ntimeout 5");
  const Startup startup = start_with(
      {file, "--port", "2", "--bind", "::1", "-10.0.0.1", "--save", "", "--replicaof", "host 9",
       "--maxmemory=1mb", "--requirepass", "--a b", "--dir", directory_.path() + "/./"});
  EXPECT_EQ(startup.file, file);
  EXPECT_EQ(startup.settings.port, 2);
  EXPECT_EQ(startup.settings.timeout, 5);
  EXPECT_THAT(startup.settings.bind, ElementsAre("::1", "-10.0.0.1"));
  EXPECT_THAT(startup.settings.save, ElementsAre());
  EXPECT_EQ(startup.settings.replicaof, (Endpoint{"host", 9}));
  EXPECT_EQ(startup.settings.maxmemory, kMebibyte);
  EXPECT_EQ(startup.settings.requirepass, "--a b");
  EXPECT_EQ(startup.settings.dir, std::filesystem::canonical(directory_.path()));
}

TEST_F(CommandLine, RefusesMistakes) {
  EXPECT_EQ(refusal([] { start_with({"--prt", "1"}); }),
            "command line: unknown option 'prt'; did you mean 'port'?");
  EXPECT_EQ(refusal([] { start_with({"--requirepass", "--port", "1"}); }),
            "command line: requirepass: a value is missing");
  EXPECT_THAT(refusal([] { start_with({"-p", "1"}); }), HasSubstr("see --help"));
}

TEST_F(CommandLine, PrintsHelpAndVersion) {
  EXPECT_THAT(start_with({"--help"}).output,
              HasSubstr("--auto-aof-rewrite-min-size <size>  (default: 64mb)\n"));
  EXPECT_THAT(start_with({"--version"}).output, ::testing::MatchesRegex("cardis-server [0-9.]+\n"));
  EXPECT_EQ(start_with({}).output, "");
}

TEST(OptionTable, EachNameHasOneMeaning) {
  EXPECT_TRUE(std::is_sorted(foreign_options().begin(), foreign_options().end()));
  for (const Option* option : all_options()) {
    for (const std::string_view name : option->names()) {
      EXPECT_EQ(find_option(name), option) << name;
      EXPECT_FALSE(is_foreign_option(name)) << name;
    }
  }
}

}  // namespace
}  // namespace cardis::config
