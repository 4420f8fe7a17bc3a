#include <gmock/gmock.h>

#include "support/command_test.h"

namespace cardis::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using ::testing::Not;

using Diagnostics = CommandTest;

TEST_F(Diagnostics, Time) {
  server.clock.advance(1500);
  EXPECT_EQ(run("TIME"), R"(["1767225601", "500000"])");
}

TEST_F(Diagnostics, SlowLogKeepsTheLatest) {
  run("CLIENT SETNAME app");
  run("CONFIG SET slowlog-log-slower-than 0 slowlog-max-len 2");
  for (const char* line : {"ECHO a", "ECHO b", "ECHO c"}) run(line);
  EXPECT_THAT(
      run("SLOWLOG GET 1"),
      MatchesRegex(
          R"(\[\[[0-9]+, 1767225600, [0-9]+, \["ECHO", "c"\], "127.0.0.1:50000", "app"\]\])"));
  EXPECT_EQ(run("SLOWLOG LEN"), "2");
  EXPECT_EQ(run("SLOWLOG GET -2"), "-ERR count should be greater than or equal to -1");
  run("CONFIG SET slowlog-log-slower-than -1");
  EXPECT_EQ(run("SLOWLOG RESET"), "OK");
  EXPECT_EQ(run("SLOWLOG GET -1"), "[]");
}

TEST_F(Diagnostics, SlowLogHoldsNoPassword) {
  run("CONFIG SET slowlog-log-slower-than 0");
  for (const char* line : {"CONFIG SET requirepass hunter2 masterauth hunter2", "AUTH hunter2",
                           "AUTH hunter2 hunter2", "HELLO 2 AUTH default hunter2", "MULTI",
                           "AUTH hunter2", "CONFIG SET timeout hunter2", "EXEC"}) {
    EXPECT_THAT(run(line), Not(HasSubstr("hunter2")));
  }
  EXPECT_THAT(run("SLOWLOG GET -1"),
              ::testing::AllOf(HasSubstr("\"HELLO\""), Not(HasSubstr("hunter2"))));
  EXPECT_EQ(logged(), "");
}

TEST_F(Diagnostics, AnswersWhatToolsSend) {
  EXPECT_EQ(run("LATENCY LATEST"), "[]");
  EXPECT_EQ(run("FUNCTION FLUSH SYNC"), "OK");
  EXPECT_EQ(run("FUNCTION FLUSH x"), "-ERR FUNCTION FLUSH only supports SYNC|ASYNC option");
}

}  // namespace
}  // namespace cardis::testing
