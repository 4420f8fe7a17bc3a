#pragma once

#include <format>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "cardis/base/text.h"
#include "support/test_client.h"

namespace cardis::persistence {

/// Every write command, and some reads. {0} and {1} are key numbers, and {2} is a larger number. A
/// last word "<COMMAND" stands for that command's reply. Keys start with a letter for their type.
constexpr std::string_view kRandomCommands[] = {
    // clang-format off
    "SELECT 0", "SELECT 1", "GET s{0}", "PFCOUNT h{0}", "PFCOUNT h{0} h{1}", "SCARD t{0}",
    // Sketches, sound and damaged
    "PFADD h{0} {2} {1}", "PFADD h{0} {2}", "PFMERGE h{0} h{1}", "PFDEBUG TODENSE h{0}",
    R"(SET h{0} "HYLL\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x80\x5f\xff")",
    // Strings
    "SET s{0} {2}", "SET s{0} {2} PX {1}1", "SET s{0} {2} IFNE {1} GET", "SETNX s{0} {2}",
    "SETEX s{0} 1{1} {2}", "PSETEX s{0} 1{1} {2}", "GETSET s{0} {2}", "GETDEL s{0}",
    "GETEX s{0} PX {1}1", "DELEX s{0} IFNE {1}", "MSET s{0} {2} s{1} {2}",
    "MSETNX s{0} {2} s{1} {2}", "MSETEX 2 s{0} {2} s{1} {2} PX 1{1}", "APPEND s{0} {1}",
    "SETRANGE s{0} {1} {2}", "INCR s{0}", "DECR s{0}", "INCRBY s{0} {2}", "DECRBY s{0} {2}",
    "INCRBYFLOAT s{0} 0.1", "SETBIT s{0} {2} 1", "BITOP XOR s{0} s{0} s{1}", "BITOP ONE s{0} s{1}",
    // Keys
    "RENAME s{0} s{1}", "RENAMENX t{0} t{1}", "COPY h{0} h{1} REPLACE", "COPY u{0} u{1}",
    "MOVE h{0} 1", "DEL h{0} s{1}", "UNLINK f{0} d{1} u{0}", "PERSIST h{0}", "EXPIRE t{0} {1}",
    "PEXPIRE h{0} {1}1", "EXPIREAT r{0} 17672256{1}", "PEXPIREAT s{0} 1767225600{2}",
    "RESTORE t{0} 1{2} <DUMP t{1}", "RESTORE u{0} 0 <DUMP u{1}", "FLUSHDB", "FLUSHALL",
    // Sets
    "SADD t{0} {2} {1} x{1}", "SADD t{0} {1}", "SREM t{0} {1}", "SPOP t{0}", "SPOP t{0} 2",
    "SMOVE t{0} t{1} {1}", "SUNIONSTORE t{0} t{0} t{1}", "SINTERSTORE t{0} t{0} t{1}",
    "SDIFFSTORE t{0} t{1} t{0}",
    // Counters
    "UV.CREATE u{0} BUCKET 1m RETENTION 2m", "UV.ADD u{0} -{1}s {2}", "UV.IMPORT u{0} -1m h{1}",
    "UV.EXPORT u{0} - + h{1}", "UV.ALTER u{0} RETENTION 1{1}m", "UV.DEL u{0} - +",
    "UV.APPLY u{0} RETAIN 120000",
    // Roaring bitmaps, dictionaries and Bloom filters
    "R.SETBIT r{0} {2} 1", "R.APPENDINTARRAY r{0} {1} {2}", "R.DELETEINTARRAY r{0} {1}",
    "R.SETINTARRAY r{0} {2} 7{2}00", "R.BITOP OR r{0} r{0} r{1}", "R.IMPORT r{0} <R.EXPORT r{1}",
    "R64.SETBIT q{0} {2} 1", "R64.APPENDINTARRAY q{0} {1} 1{2}000000000",
    "R64.DELETEINTARRAY q{0} {1}", "R64.SETINTARRAY q{0} {2}", "R64.BITOP XOR q{0} q{0} q{1}",
    "R64.IMPORT q{0} <R64.EXPORT q{1}", "DICT.ID d{0} {1} {2}",
    "BF.RESERVE f{0} 0.01 2 NONSCALING", "BF.ADD f{0} {2}", "BF.MADD f{0} {1} {2} x{2}",
    "BF.INSERT f{0} CAPACITY 2 ITEMS {1} {2}", "BF.LOADCHUNK f{0} 1 <DUMP f{1}",
    // clang-format on
};

/// One of those, for a client that is not in MULTI.
inline std::vector<std::string> random_command(testing::TestClient& client, std::mt19937& random) {
  std::string_view format;
  do {
    format = kRandomCommands[random() % std::size(kRandomCommands)];
  } while (format.starts_with("FLUSH") && random() % 30 != 0);
  const std::array numbers{random() % 30, random() % 30, random() % 1000};
  std::string line =
      std::vformat(format, std::make_format_args(numbers[0], numbers[1], numbers[2]));
  if (const std::size_t mark = line.find('<'); mark != std::string::npos) {
    const std::string reply = client.run(line.substr(mark + 1));
    line = line.substr(0, mark) + (reply.starts_with('"') ? reply : "none");
  }
  return split_words(line).value();
}

/// Runs a command, or several as a transaction, and returns the reply. With `on_worker`, that is
/// done as for a long request, if the commands all have keys.
inline std::string run_commands(testing::TestClient& client,
                                const std::vector<std::vector<std::string>>& commands,
                                bool on_worker) {
  for (const auto& words : commands) {
    on_worker = on_worker && !commands::table().find(words[0])->keys.empty();
  }
  std::vector<std::string> last = commands.front();
  if (commands.size() > 1) {
    client.run("MULTI");
    for (const auto& words : commands) client.call(words);
    last = {"EXEC"};
  }
  return on_worker ? client.call_on_worker(last) : client.call(last);
}

}  // namespace cardis::persistence
