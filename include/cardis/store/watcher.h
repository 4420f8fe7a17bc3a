#pragma once

#include <atomic>
#include <cstddef>
#include <list>
#include <map>
#include <string>
#include <string_view>

namespace cardis::store {

/// One client's WATCHed keys. Pass it to Transaction::unwatch() before destroying it.
class Watcher {
 public:
  struct Watch {
    Watcher* watcher;
    int db;
    std::string key;
    bool existed;
  };

  const std::list<Watch>& watches() const { return watches_; }

 private:
  friend class Transaction;

  std::list<Watch> watches_;
  std::atomic<bool> disturbed_ = false;
};

/// The watches on one stripe's keys, by key name.
using WatchIndex = std::multimap<std::string_view, const Watcher::Watch*>;

}  // namespace cardis::store
