#include "support/command_test.h"

namespace cardis::testing {
namespace {

using Configuration = CommandTest;

TEST_F(Configuration, GetIsAMap) {
  EXPECT_EQ(run("CONFIG GET databases absent"), R"(["databases", "16"])");
  run("HELLO 3");
  EXPECT_EQ(run("CONFIG GET databases"), R"({"databases": "16"})");
}

TEST_F(Configuration, SetReachesOtherClients) {
  TestClient other(server.instance);
  other.run("PFADD a x");
  EXPECT_EQ(run("CONFIG SET hll-sparse-max-bytes 0"), "OK");
  other.run("PFADD b x");
  EXPECT_EQ(run("PFDEBUG ENCODING a"), "sparse");
  EXPECT_EQ(run("PFDEBUG ENCODING b"), "dense");
}

TEST_F(Configuration, Refusals) {
  EXPECT_EQ(run("CONFIG SET timeout 1 maxmemory"), "-ERR syntax error");
  EXPECT_EQ(
      run("CONFIG SET dir /"),
      "-ERR CONFIG SET failed (possibly related to argument 'dir') - can't set protected config");
  EXPECT_EQ(run("CONFIG REWRITE"), "-ERR The server is running without a config file");
  EXPECT_EQ(run("CONFIG GET timeout"), R"(["timeout", "0"])");
}

}  // namespace
}  // namespace cardis::testing
