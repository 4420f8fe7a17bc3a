#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "cardis/base/buffer.h"
#include "cardis/journal/journal.h"
#include "cardis/resp/request.h"

namespace cardis::journal {

/// The log records of one command or EXEC. If there are several, they go to the journal inside
/// MULTI and EXEC, so that they replay together.
class Records {
 public:
  Records();

  bool empty() const { return count_ == 0; }
  std::size_t size() const { return bytes_.size(); }
  /// `wire` holds `count` commands.
  void add(int db, std::string_view wire, std::size_t count = 1);
  void add_deletion(int db, std::string_view key);

  /// Hands everything over, and returns the position at which it ends.
  Position move_to(Journal& journal);

 private:
  void select(int db);

  /// Starts with the journal's headroom, and a MULTI that is skipped for a lone record.
  Buffer bytes_;
  std::size_t count_ = 0;
  int first_db_ = 0;
  int last_db_ = 0;
};

}  // namespace cardis::journal
