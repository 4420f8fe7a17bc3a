#include <string>

#include "support/command_test.h"

namespace cardis::testing {
namespace {

using namespace std::string_literals;

class Strings : public CommandTest {
 protected:
  const std::string wrong_type =
      "-WRONGTYPE Operation against a key holding the wrong kind of value";
  const std::string not_an_integer = "-ERR value is not an integer or out of range";
};

TEST_F(Strings, SetReplacesAnyValueAndItsDeadline) {
  EXPECT_EQ(run("GET k"), "nil");
  run("SADD k member");
  EXPECT_EQ(run("GET k"), wrong_type);
  EXPECT_EQ(run("SET k v GET"), wrong_type);
  EXPECT_EQ(run("SET k v EX 10"), "OK");
  EXPECT_EQ(run("SET k w KEEPTTL"), "OK");
  EXPECT_EQ(run("TTL k"), "10");
  EXPECT_EQ(run("GETSET k x"), R"("w")");
  EXPECT_EQ(run("TTL k"), "-1");
}

TEST_F(Strings, SetConditions) {
  EXPECT_EQ(run("SET k a XX"), "nil");
  EXPECT_EQ(run("SET k a IFEQ a"), "nil");
  EXPECT_EQ(run("SET k a NX GET"), "nil");
  EXPECT_EQ(run("SET k b NX GET"), R"("a")");
  EXPECT_EQ(run("SETNX k b"), "0");
  EXPECT_EQ(run("SET k b IFNE a"), "nil");
  EXPECT_EQ(run("SET k v IFEQ a"), "OK");
  EXPECT_EQ(run("DIGEST k"), R"("f7042be43fb80714")");
  EXPECT_EQ(run("SET k w IFDNE F7042BE43FB80714"), "nil");
  EXPECT_EQ(run("SET k w IFDEQ 12"), "-ERR must be exactly 16 hexadecimal characters");
  EXPECT_EQ(run("DELEX k IFEQ w"), "0");
  EXPECT_EQ(run("DELEX k IFDEQ f7042be43fb80714"), "1");
  EXPECT_EQ(logged(), "SET k a\nSET k v\nDEL k");
}

TEST_F(Strings, SetRefusesBadOptions) {
  for (const std::string options : {"NX XX", "EX 1 PX 1", "EX 1 KEEPTTL", "EX", "PERSIST", "foo",
                                    "NX IFEQ a", "IFEQ a IFNE b", "EX x NX XX"}) {
    EXPECT_EQ(run("SET k v " + options), "-ERR syntax error") << options;
  }
  for (const std::string time :
       {"EX 0", "PXAT -1", "EX 9223372036854775", "PX 9223372036854775807"}) {
    EXPECT_EQ(run("SET k v " + time), "-ERR invalid expire time in 'set' command") << time;
  }
  EXPECT_EQ(run("SET k v EX x"), not_an_integer);
  EXPECT_EQ(run("SETEX k 0 v"), "-ERR invalid expire time in 'setex' command");
  EXPECT_EQ(logged(), "");
  EXPECT_EQ(run("SET k v EX 10 ex 20 NX NX"), "OK");
  EXPECT_EQ(run("TTL k"), "20");
}

TEST_F(Strings, DeadlinesAreLoggedAsInstants) {
  for (const std::string command :
       {"SET k v EX 2 GET", "SET k v PX 2000", "SETEX k 2 v", "SET k v EXAT 1767225602",
        "PSETEX k 2000 v", "MSETEX 1 k v EX 2"}) {
    run(command);
    EXPECT_EQ(logged(), "SET k v PXAT 1767225602000") << command;
  }
  EXPECT_EQ(run("GETEX k EX 3"), R"("v")");
  run("GETEX k PERSIST");
  run("GETEX k PERSIST");
  EXPECT_EQ(logged(), "PEXPIREAT k 1767225603000\nPERSIST k");

  for (const std::string command : {"SET k w PXAT 1", "GETEX k EXAT 1", "GETDEL k"}) {
    run("SET k v");
    run(command);
    run(command);
    EXPECT_EQ(logged(), "SET k v\nDEL k") << command;
  }
}

TEST_F(Strings, SeveralAtOnce) {
  run("SADD set x");
  EXPECT_EQ(run("MSET a 1 b 2 a 3"), "OK");
  EXPECT_EQ(run("MSETNX c 1 b 9"), "0");
  EXPECT_EQ(run("MGET a b c set"), R"(["3", "2", nil, nil])");
  EXPECT_EQ(run("MSETNX c 1 d 2"), "1");
  EXPECT_EQ(run("MSET a 1 b"), "-ERR wrong number of arguments for 'mset' command");
  EXPECT_EQ(run("MSETEX 2 a 1 e 2 XX"), "0");
  EXPECT_EQ(run("MSETEX 3 a 1 b 1 c 1 XX PX 50"), "1");
  EXPECT_EQ(run("PTTL c"), "50");
  EXPECT_EQ(run("MSETEX 2 a 1"), "-ERR wrong number of key-value pairs");
  EXPECT_EQ(run("MSETEX 0 a 1"), "-ERR invalid numkeys value");
}

TEST_F(Strings, Ranges) {
  EXPECT_EQ(run("APPEND k hel"), "3");
  EXPECT_EQ(run("APPEND k lo"), "5");
  for (const auto& [range, expected] : {std::pair{"0 -1", "hello"},
                                        {"1 2", "el"},
                                        {"-2 9223372036854775807", "lo"},
                                        {"3 1", ""},
                                        {"5 9", ""},
                                        {"-100 -50", "h"},
                                        {"-50 -100", ""},
                                        {"-9223372036854775808 0", "h"}}) {
    EXPECT_EQ(bulk("GETRANGE k "s + range), expected) << range;
  }
  EXPECT_EQ(run("SETRANGE k 7 x"), "8");
  EXPECT_EQ(run("SETRANGE k 0 J"), "8");
  EXPECT_EQ(bulk("GET k"), "Jello\0\0x"s);
  EXPECT_EQ(run("SETRANGE k -1 x"), "-ERR offset is out of range");
  EXPECT_EQ(run(R"(SETRANGE missing 5 "")"), "0");
  EXPECT_EQ(run("SETRANGE missing 9223372036854775807 x"),
            "-ERR string exceeds maximum allowed size (proto-max-bulk-len)");
  EXPECT_EQ(run("EXISTS missing"), "0");
  EXPECT_EQ(run("STRLEN missing"), "0");
}

TEST_F(Strings, ReplayIgnoresASizeLimitThatWasLoweredSince) {
  ASSERT_EQ(run("CONFIG SET proto-max-bulk-len 1mb"), "OK");
  TestClient replay(server.instance, engine::Origin::kReplay);
  EXPECT_EQ(replay.run("SETRANGE k 2000000 x"), "2000001");
  EXPECT_EQ(run("APPEND k x"), "-ERR string exceeds maximum allowed size (proto-max-bulk-len)");
}

TEST_F(Strings, Integers) {
  EXPECT_EQ(run("INCR n"), "1");
  run("EXPIRE n 10");
  EXPECT_EQ(run("DECRBY n 5"), "-4");
  EXPECT_EQ(run("DECR n"), "-5");
  EXPECT_EQ(run("INCRBY n -9223372036854775803"), "-9223372036854775808");
  EXPECT_EQ(run("DECR n"), "-ERR increment or decrement would overflow");
  EXPECT_EQ(run("DECRBY n -9223372036854775808"), "-ERR decrement would overflow");
  EXPECT_EQ(run("TTL n"), "10");
  run("SET n 01");
  EXPECT_EQ(run("INCR n"), not_an_integer);
}

TEST_F(Strings, Floats) {
  EXPECT_EQ(bulk("INCRBYFLOAT f 1.5"), "1.5");
  EXPECT_EQ(logged(), "SET f 1.5 KEEPTTL");
  EXPECT_EQ(bulk("INCRBYFLOAT f 0.1"), "1.6");
  EXPECT_EQ(bulk("INCRBYFLOAT g 1e3"), "1000");
  EXPECT_EQ(bulk("INCRBYFLOAT h -1e-30"), "0");
  for (const std::string& bad :
       {""s, " 1"s, "1 "s, "nan"s, "1e5000"s, "1\0"s, std::string(6000, '0')}) {
    EXPECT_EQ(call({"INCRBYFLOAT", "f", bad}), "-ERR value is not a valid float") << bad;
  }
  EXPECT_EQ(run("INCRBYFLOAT missing inf"), "-ERR increment would produce NaN or Infinity");
  EXPECT_EQ(run("EXISTS missing"), "0");
}

}  // namespace
}  // namespace cardis::testing
