#include "cardis/resp/parser.h"

#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

namespace cardis::resp {
namespace {

using Commands = std::vector<std::vector<std::string>>;

/// Feeds `stream` to a parser in pieces of `piece` bytes, as a connection would.
Commands parse_in_pieces(std::string_view stream, std::size_t piece, const Limits& limits = {}) {
  Parser parser;
  Progress progress;
  Commands commands;
  std::string pending;
  for (std::size_t offset = 0; offset < stream.size(); offset += piece) {
    pending += stream.substr(offset, piece);
    for (auto batch = parser.parse(pending, progress, limits); !batch.empty();
         batch = parser.parse(pending, progress, limits)) {
      std::size_t used = 0;
      for (const Request& request : batch) {
        commands.emplace_back(request.args.begin(), request.args.end());
        used += request.input_size;
      }
      pending.erase(0, used);
    }
  }
  return commands;
}

std::string protocol_error(std::string_view stream, const Limits& limits = {}) {
  try {
    parse_in_pieces(stream, stream.size(), limits);
  } catch (const ProtocolError& error) {
    return error.what();
  }
  return "none";
}

TEST(Parser, ReadsTheSameCommandsHoweverTheStreamIsCut) {
  std::mt19937 random(7);
  Commands commands(200);
  Buffer stream;
  for (auto& command : commands) {
    command.resize(1 + random() % 12);
    for (std::string& arg : command) {
      arg.resize(random() % 130);
      for (char& c : arg) c = "*$\r\n0a"[random() % 6];
    }
    append_command(stream, std::vector<std::string_view>(command.begin(), command.end()));
  }
  for (const std::size_t piece : {1, 2, 3, 7, 100, 4096, 1 << 20}) {
    EXPECT_EQ(parse_in_pieces(stream.view(), piece), commands) << piece;
  }
}

TEST(Parser, ReadsInlineCommandsAmongArrays) {
  const Commands expected = {{"SET", "a b", ""}, {}, {"PING"}, {}, {}, {"GET", "x"}};
  for (const std::size_t piece : {1, 100}) {
    EXPECT_EQ(
        parse_in_pieces("SET 'a b' \"\"\r\n\r\n*1\r\n$4\r\nPING\r\n*0\r\n*-1\r\nGET x\n", piece),
        expected);
  }
}

TEST(Parser, KeepsABatchOfLongInlineCommandsIntact) {
  std::string stream;
  Commands expected;
  for (char letter = 'a'; letter <= 'z'; ++letter) {
    expected.emplace_back(1500, std::string(1, letter));
    for (int word = 0; word < 1500; ++word) stream += {letter, ' '};
    stream += '\n';
  }
  EXPECT_EQ(parse_in_pieces(stream, stream.size()), expected);
}

TEST(Parser, GivesInlineCommandsAnArrayAsTheirWireForm) {
  Parser parser;
  Progress progress;
  EXPECT_EQ(parser.parse("GET k\n", progress)[0].wire, "*2\r\n$3\r\nGET\r\n$1\r\nk\r\n");
}

TEST(Parser, NamesEachKindOfMalformedRequest) {
  const std::string long_line(70000, '1');
  EXPECT_EQ(protocol_error(long_line), "too big inline request");
  EXPECT_EQ(protocol_error("*" + long_line), "too big mbulk count string");
  EXPECT_EQ(protocol_error("*1\r\n$" + long_line), "too big bulk count string");
  EXPECT_EQ(protocol_error("GET \"k\n"), "unbalanced quotes in request");
  EXPECT_EQ(protocol_error("*01\r\n"), "invalid multibulk length");
  EXPECT_EQ(protocol_error("*2147483648\r\n"), "invalid multibulk length");
  EXPECT_EQ(protocol_error("*1\r\n+OK\r\n"), "expected '$', got '+'");
  EXPECT_EQ(protocol_error("*1\r\n$-1\r\n"), "invalid bulk length");
  EXPECT_EQ(protocol_error("*1\r\n$11\r\n", {.bulk_length = 10}), "invalid bulk length");
  EXPECT_EQ(protocol_error("*1\r\n$1\r\nabc"), "invalid CRLF in request");
  EXPECT_EQ(protocol_error("*11\r\n", {.unauthenticated_arguments = 10}),
            "unauthenticated multibulk length");
  EXPECT_EQ(protocol_error("*1\r\n$11\r\n", {.unauthenticated_bulk_length = 10}),
            "unauthenticated bulk length");
}

TEST(Parser, ReturnsTheRequestsBeforeAMalformedOne) {
  Parser parser;
  Progress progress;
  EXPECT_EQ(parser.parse("PING\n*x\r\n", progress).size(), 1U);
}

TEST(Parser, WaitsForHugeDeclaredLengths) {
  EXPECT_EQ(protocol_error("*2147483647\r\n$9223372036854775807\r\nab"), "none");
}

}  // namespace
}  // namespace cardis::resp
