#include <murmurhash.h>

#include <array>
#include <cstdint>
#include <format>

#include "cardis/base/bytes.h"
#include "cardis/engine/instance.h"
#include "cardis/rdb/dump.h"
#include "commands/family.h"
#include "commands/introspection/help.h"

namespace cardis::commands::databases {
namespace {

void dbsize(Call& call) { call.reply.integer(call.instance.keyspace.count(call.session.db).keys); }

/// Either way the keys are gone at once, and their memory is freed in the background.
void skip_flush_mode(Arguments& args) {
  if (!args.eat("async")) args.eat("sync");
  args.expect_end();
}

void flushdb(Call& call) {
  skip_flush_mode(call.args);
  call.txn.flush(call.session.db);
  call.reply.ok();
}

void flushall(Call& call) {
  skip_flush_mode(call.args);
  for (int db = 0; db < call.instance.keyspace.database_count(); ++db) call.txn.flush(db);
  call.reply.ok();
}

/// The sum of a hash of each key, so that their order does not matter, followed by their number.
/// A value is hashed as its DUMP payload, which does not depend on its layout in memory.
class Digest {
 public:
  void add(int db, const store::Entry& entry) {
    record_.clear();
    append_number(db);
    append_number(entry.deadline());
    append_number(std::ssize(entry.key()));
    record_.append(entry.key());
    rdb::dump(record_, entry.value());

    std::array<std::uint64_t, 2> hash{};
    lmmh_x64_128(record_.data(), static_cast<unsigned>(record_.size()), 0, hash.data());
    sum_[0] += hash[0];
    sum_[1] += hash[1];
    ++keys_;
  }

  std::string hex() const { return std::format("{:016x}{:016x}{:08x}", sum_[0], sum_[1], keys_); }

 private:
  void append_number(std::int64_t number) {
    store_le(record_.prepare(sizeof number), number);
    record_.commit(sizeof number);
  }

  Buffer record_;
  std::array<std::uint64_t, 2> sum_{};
  std::uint32_t keys_ = 0;
};

void debug_digest(Call& call) {
  Digest digest;
  for (int db = 0; db < call.instance.keyspace.database_count(); ++db) {
    call.txn.select(db);
    call.txn.scan(0, SIZE_MAX, [&](const store::Entry& entry) { digest.add(db, entry); });
  }
  call.reply.status(digest.hex());
}

constexpr Command kRows[] = {
    {"dbsize", 1, kReadOnly | kAllKeys, kNoKeys, dbsize, "", "Counts the keys of this database."},
    {"flushdb", -1, kWrite | kAllKeys, kNoKeys, flushdb, "[ASYNC | SYNC]",
     "Empties this database. Memory is always freed in the background."},
    {"flushall", -1, kWrite | kAllKeys, kNoKeys, flushall, "[ASYNC | SYNC]",
     "Empties every database. Memory is always freed in the background."},
    {"debug", -2, 0, kNoKeys, nullptr, "", "Checks on the server's data."},
    {"debug|digest", 2, kAdmin | kAllKeys, kNoKeys, debug_digest, "",
     "Hashes all keys, values and deadlines, to compare two Cardis servers. Other clients wait."},
    {"debug|help", 2, kWhileLoading, kNoKeys, list_subcommands, "", "Lists these subcommands."},
};

}  // namespace

Family family() { return {"server", kRows}; }

}  // namespace cardis::commands::databases
