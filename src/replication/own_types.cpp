#include "replication/own_types.h"

#include <format>
#include <utility>

#include "cardis/base/text.h"
#include "cardis/persistence/skipped_keys.h"
#include "cardis/rdb/kinds.h"

namespace cardis::replication {
namespace {

bool writes_own_type(resp::Args args) {
  if (args.empty()) return false;
  return persistence::is_module_command(args[0]) ||
         (equals_ignoring_case(args[0], "restore") && args.size() > 3 &&
          !rdb::redis_reads_payload(args[3]));
}

void refuse_own_entry(int db, const store::Entry& entry) {
  if (!is_own_type(entry.value())) return;
  throw own_type_refusal(std::format("holds the {} key {} in database {}",
                                     entry.value().type_name(), quote(entry.key().substr(0, 100)),
                                     db));
}

}  // namespace

bool is_own_type(const types::Value& value) { return !rdb::redis_reads(value.kind()); }

Refusal own_type_refusal(std::string_view cause) {
  return Refusal(std::format(
      "ERR only a Cardis replica can take Cardis's own types, and this server {}", cause));
}

void OwnKeyFinder::check() {
  constexpr std::size_t kKeysPerStep = 256;
  const std::lock_guard lock(mutex_);
  store::Transactor txn(instance_.keyspace);
  txn.begin(instance_.clock.now(), store::Mode::kNeverExpire);  // A snapshot has expired keys too.
  // One database more than there are, for the part of the first that lies before the cursor.
  const int databases = instance_.keyspace.database_count();
  for (int searched = 0; searched <= databases; ++searched, db_ = (db_ + 1) % databases) {
    txn.select(db_);
    do {
      cursor_ = txn.scan(cursor_, kKeysPerStep,
                         [&](const store::Entry& entry) { refuse_own_entry(db_, entry); });
    } while (cursor_ != 0);
  }
}

std::string_view OwnWriteScreen::pass(std::string_view bytes) {
  held_.consume(std::exchange(cleared_, 0));
  held_.append(bytes);
  while (!stopped_by_) {
    const auto batch = parser_.parse(held_.view().substr(cleared_), progress_);
    if (batch.empty()) break;
    for (const resp::Request& request : batch) {
      if (writes_own_type(request.args)) {
        stopped_by_ = to_upper(request.args[0]);
        break;
      }
      cleared_ += request.input_size;
    }
  }
  return held_.view().substr(0, cleared_);
}

}  // namespace cardis::replication
