#pragma once

#include <gtest/gtest.h>

#include <string>
#include <string_view>
#include <vector>

#include "support/test_client.h"

namespace cardis::testing {

/// The fixture for a command family: one server and one client. See TestClient for reply texts.
class CommandTest : public ::testing::Test {
 protected:
  std::string run(std::string_view line) { return client.run(line); }
  std::string call(const std::vector<std::string>& args) { return client.call(args); }
  std::string bulk(std::string_view line) { return client.bulk(line); }
  /// The commands logged since the last call, one per line.
  std::string logged() { return render_commands(server.take_log()); }

  TestInstance server;
  TestClient client{server.instance};
};

}  // namespace cardis::testing
