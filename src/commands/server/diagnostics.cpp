
#include <cstdint>
#include <format>
#include <string>

#include "cardis/engine/instance.h"
#include "commands/family.h"
#include "commands/introspection/help.h"

namespace cardis::commands::diagnostics {
namespace {

void expect_at_most_one_argument(const Call& call) {
  if (call.args.remaining() <= 1) return;
  const Args words = call.args.all();
  throw CommandError(
      std::format("ERR unknown subcommand or wrong number of arguments for '{}'. Try {} HELP.",
                  words[1], to_upper(words[0])));
}

void time(Call& call) {
  const std::int64_t micros = call.instance.clock.now_micros();
  call.reply.array(2);
  call.reply.bulk(std::to_string(micros / 1'000'000));
  call.reply.bulk(std::to_string(micros % 1'000'000));
}

void slowlog_get(Call& call) {
  expect_at_most_one_argument(call);
  const auto count = call.args.empty() ? 10 : parse_integer(call.args.take());
  if (!count || *count < -1) throw CommandError("ERR count should be greater than or equal to -1");

  const auto records =
      call.instance.slow_log.latest(*count == -1 ? SIZE_MAX : static_cast<std::size_t>(*count));
  call.reply.array(records.size());
  for (const statistics::SlowLog::Record& record : records) {
    call.reply.array(6);
    call.reply.integer(record.id);
    call.reply.integer(record.time / 1000);
    call.reply.integer(record.microseconds);
    call.reply.array(record.args.size());
    for (const std::string& argument : record.args) call.reply.bulk(argument);
    call.reply.bulk(record.client_address);
    call.reply.bulk(record.client_name);
  }
}

void slowlog_len(Call& call) { call.reply.integer(call.instance.slow_log.size()); }

void slowlog_reset(Call& call) {
  call.instance.slow_log.clear();
  call.reply.ok();
}

// Exporters and test suites send these to any server. The replies are those of a Redis whose
// latency monitor is off and that holds no functions.

void latency_latest(Call& call) { call.reply.array(0); }

void function_flush(Call& call) {
  expect_at_most_one_argument(call);
  if (!call.args.empty() && !call.args.eat("sync") && !call.args.eat("async")) {
    throw CommandError("ERR FUNCTION FLUSH only supports SYNC|ASYNC option");
  }
  call.reply.ok();
}

constexpr Command kRows[] = {
    {"time", 1, kFast | kWhileLoading, kNoKeys, time, "",
     "Gives the server's Unix time, as seconds and microseconds."},
    {"slowlog", -2, 0, kNoKeys, nullptr, "", "Shows the commands that took longest to run."},
    {"slowlog|get", -2, kAdmin | kWhileLoading, kNoKeys, slowlog_get, "[count]",
     "Gives the latest slow commands: 10 by default, or all for -1."},
    {"slowlog|len", 2, kAdmin | kWhileLoading, kNoKeys, slowlog_len, "",
     "Counts the slow commands on record."},
    {"slowlog|reset", 2, kAdmin | kWhileLoading, kNoKeys, slowlog_reset, "",
     "Forgets the slow commands."},
    {"slowlog|help", 2, kWhileLoading, kNoKeys, list_subcommands, "", "Lists these subcommands."},
    {"latency", -2, 0, kNoKeys, nullptr, "", "Answers tools that expect a latency monitor."},
    {"latency|latest", 2, kAdmin | kWhileLoading, kNoKeys, latency_latest, "",
     "Gives an empty list, since Cardis has no latency monitor."},
    {"latency|help", 2, kWhileLoading, kNoKeys, list_subcommands, "", "Lists these subcommands."},
    {"function", -2, 0, kNoKeys, nullptr, "", "Answers tools that expect stored functions."},
    {"function|flush", -2, 0, kNoKeys, function_flush, "[ASYNC | SYNC]",
     "Does nothing, since Cardis stores no functions."},
    {"function|help", 2, kWhileLoading, kNoKeys, list_subcommands, "", "Lists these subcommands."},
};

}  // namespace

Family family() { return {"server", kRows}; }

}  // namespace cardis::commands::diagnostics
