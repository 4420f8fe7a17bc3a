#pragma once

#include <gtest/gtest.h>

#include <map>
#include <string>
#include <utility>

#include "cardis/store/transactor.h"

namespace cardis::store {

/// Values by database and key.
using Contents = std::map<std::pair<int, std::string>, std::string>;

inline std::string text_of(const Entry& entry) {
  return std::string(entry.value().as<types::String>()->view());
}

class StoreTest : public ::testing::Test {
 protected:
  static constexpr Millis kNow = 1'000'000;

  void lock_all(Millis now = kNow, Mode mode = Mode::kWritable) {
    txn.declare_all();
    txn.begin(now, mode);
  }
  const Entry& put(const std::string& key, std::string_view text = "v",
                   Millis deadline = kNoDeadline) {
    return txn.put(key, types::String(text), deadline);
  }

  Keyspace keyspace{2};
  Transactor txn{keyspace};
};

}  // namespace cardis::store
