#include "replication/handshake.h"

#include <gmock/gmock.h>

#include "replication/errors.h"
#include "support/test_client.h"

namespace cardis::replication {
namespace {

const std::string kOldId(40, 'a');
const std::string kNewId(40, 'b');
const std::string kIntroductionReplies = "+OK\r\n+OK\r\n-ERR Unrecognized REPLCONF option\r\n";

struct Dialogue {
  /// The primary's replies arrive one byte at a time.
  Dialogue(std::string_view replies, std::optional<Point> from = {},
           const config::Settings& settings = {}) {
    Handshake handshake(settings, std::move(from));
    Buffer input;
    Buffer output;
    try {
      for (const char byte : replies) {
        input.push_back(byte);
        outcome = handshake.advance(input, output);
      }
    } catch (const LinkError& failure) {
      error = failure.what();
    }
    sent = testing::render_commands(output.view());
  }

  std::optional<Handshake::Outcome> outcome;
  std::string error;
  std::string sent;
};

TEST(Handshake, IntroducesItselfAndIsGivenASnapshot) {
  const Dialogue dialogue(
      "+OK\r\n+OK\r\n" + kIntroductionReplies + "\n\n+FULLRESYNC " + kNewId + " 17\r\n", {},
      {.masterauth = "pw", .masteruser = "me", .replica_announce_ip = "10.0.0.2"});
  EXPECT_EQ(dialogue.sent,
            "AUTH me pw\nREPLCONF listening-port 6379\nREPLCONF ip-address 10.0.0.2\n"
            "REPLCONF capa eof capa psync2 capa cardis\nREPLCONF version 9.1.0\nPSYNC ? -1");
  ASSERT_TRUE(dialogue.outcome);
  EXPECT_FALSE(dialogue.outcome->resumed);
  EXPECT_EQ(dialogue.outcome->point, Point(kNewId, 17));
}

TEST(Handshake, ResumesUnderTheOldIdOrANewOne) {
  for (const std::string& id : {std::string(), " " + kNewId}) {
    const std::string answer = "+CONTINUE" + id + "\r\n";
    const Dialogue dialogue(kIntroductionReplies + answer, Point{kOldId, 9});
    EXPECT_THAT(dialogue.sent, ::testing::EndsWith("PSYNC " + kOldId + " 10"));
    ASSERT_TRUE(dialogue.outcome);
    EXPECT_TRUE(dialogue.outcome->resumed);
    EXPECT_EQ(dialogue.outcome->point, Point(id.empty() ? kOldId : kNewId, 9));
  }
}

TEST(Handshake, RefusesAnyOtherAnswer) {
  const std::string full = "+FULLRESYNC " + kNewId;
  for (const std::string& answer :
       {std::string("+CONTINUE"), std::string("-LOADING"), std::string("+FULLRESYNC short 1"), full,
        full + " -1", full + " 9223372036854775807", std::string(5000, 'x')}) {
    EXPECT_NE(Dialogue(kIntroductionReplies + answer + "\r\n").error, "") << answer;
  }
}

TEST(Handshake, NeverRepeatsThePassword) {
  const Dialogue dialogue("-ERR unknown command 'AUTH', with args beginning with: 'hunter2'\r\n",
                          {}, {.masterauth = "hunter2"});
  EXPECT_THAT(dialogue.error, ::testing::HasSubstr("masterauth"));
  EXPECT_THAT(dialogue.error, ::testing::Not(::testing::HasSubstr("hunter2")));
}

}  // namespace
}  // namespace cardis::replication
