// Executor: freeing the expired buckets of counters that nobody writes to. Queries ignore those
// buckets already, so a slow walk over all keys will do. It speeds up while it finds work.

#include <cstdlib>
#include <string>
#include <vector>

#include "cardis/engine/executor.h"
#include "cardis/types/uv/counter.h"

namespace cardis::engine {
namespace {

constexpr std::size_t kKeysPerTrimStep = 1000;
constexpr Millis kPauseBetweenTrimSteps = 500;

std::optional<Millis> expired_buckets_end(const store::Entry* entry, Millis now) {
  const auto* counter = entry ? entry->value().as<types::uv::Counter>() : nullptr;
  return counter ? counter->expired_until(now) : std::nullopt;
}

}  // namespace

bool Executor::trim_some() {
  now_ = instance_.clock.now();
  if (instance_.is_replica || std::abs(now_ - trim_idle_since_) < kPauseBetweenTrimSteps) {
    return false;
  }
  const int databases = instance_.keyspace.database_count();
  for (int tried = 0; trim_cursor_ == 0 && tried < databases; ++tried) {
    trim_db_ = (trim_db_ + 1) % databases;
    if (txn_.is_used(trim_db_)) break;
  }

  std::vector<std::string> due;
  txn_.begin(now_);
  txn_.select(trim_db_);
  trim_cursor_ = txn_.scan(trim_cursor_, kKeysPerTrimStep, [&](const store::Entry& entry) {
    if (expired_buckets_end(&entry, now_)) due.emplace_back(entry.key());
  });
  txn_.release();

  bool has_work = !due.empty();
  for (const std::string& key : due) {
    has_work = has_work && log_has_room(key.size());
    if (has_work) trim_counter(key);
  }
  if (!has_work) trim_idle_since_ = now_;
  return has_work;
}

void Executor::trim_counter(std::string_view key) {
  txn_.declare(key);
  txn_.begin(now_, store::Mode::kReplay);  // so that looking removes no expired key
  const store::Entry* entry = instance_.is_replica ? nullptr : txn_.peek(key);
  if (const std::optional<Millis> until = expired_buckets_end(entry, now_)) {
    txn_.edit(*entry).as<types::uv::Counter>()->drop_until(*until);
    counters_[Counter::kChanges] += std::exchange(txn_.effects().changes, 0);
    if (instance_.journal.recording()) {
      const std::string until_text = std::to_string(*until);
      Buffer record;
      resp::append_command(record, {"UV.APPLY", key, "TRIM", until_text});
      records_.add(trim_db_, record.view());
    }
    append_records();
  }
  txn_.release();
}

}  // namespace cardis::engine
