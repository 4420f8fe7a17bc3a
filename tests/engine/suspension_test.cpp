#include "cardis/engine/suspension.h"

#include "support/command_test.h"

namespace cardis::testing {
namespace {

using engine::SessionState;

engine::Task reply_with(int number) {
  return [number](engine::Session& session) { session.reply.integer(number); };
}

class Suspension : public CommandTest {
 protected:
  engine::Ticket suspend_with_timeout() {
    return session.suspend(engine::Awaited::kEvent,
                           engine::Timeout{std::chrono::steady_clock::now(), reply_with(-1)});
  }

  engine::Session& session = client.session;
};

TEST_F(Suspension, OnlyTheFirstAnswerCounts) {
  const engine::Ticket ticket = suspend_with_timeout();
  EXPECT_EQ(session.state, SessionState::kSuspended);
  ticket.resume(reply_with(1));
  ticket.resume(reply_with(2));
  session.suspension->time_out();
  EXPECT_EQ(client.poll(), "1");
  EXPECT_EQ(session.state, SessionState::kRunning);
}

TEST_F(Suspension, ATimeoutAnswersAndSpendsTheTicket) {
  const engine::Ticket ticket = suspend_with_timeout();
  session.suspension->time_out();
  EXPECT_TRUE(ticket.cancellation().stop_requested());
  ticket.resume(reply_with(1));
  EXPECT_EQ(client.poll(), "-1");
}

TEST_F(Suspension, TheEndOfTheSessionCancelsIt) {
  const engine::Ticket ticket = session.suspend();
  EXPECT_FALSE(ticket.is_spent());
  client.executor.reset(session);
  EXPECT_TRUE(ticket.is_spent());
}

TEST_F(Suspension, AnEarlierTicketDoesNotEndALaterWait) {
  session.suspend().resume(reply_with(1));
  const engine::Ticket later = session.suspend();
  EXPECT_EQ(client.poll(), "");
  later.resume(reply_with(2));
  EXPECT_EQ(client.poll(), "2");
}

TEST_F(Suspension, AnAnswerDoesNotReviveAKilledSession) {
  session.suspend().resume(reply_with(1));
  session.state = SessionState::kKilled;
  EXPECT_EQ(client.poll(), "");
  EXPECT_EQ(session.state, SessionState::kKilled);
}

}  // namespace
}  // namespace cardis::testing
