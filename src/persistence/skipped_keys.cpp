#include "cardis/persistence/skipped_keys.h"

#include <algorithm>
#include <string>

#include "cardis/base/error.h"
#include "cardis/base/hash.h"
#include "cardis/base/text.h"
#include "cardis/rdb/kinds.h"

namespace cardis::persistence {
namespace {

/// These change only hashes, lists, sorted sets, streams, arrays and vector sets, or no key at all.
constexpr std::string_view kConfinedCommands =
    " hdel hexpire hexpireat hgetdel hgetex hincrby hincrbyfloat hmset hpersist hpexpire hpexpireat"
    " hset hsetex hsetnx"
    " linsert lmove lmpop lpop lpush lpushx lrem lset ltrim rpop rpoplpush rpush rpushx"
    " geoadd zadd zincrby zmpop zpopmax zpopmin zrem zremrangebylex zremrangebyrank"
    " zremrangebyscore"
    " xack xackdel xadd xautoclaim xcfgset xclaim xdel xdelex xgroup xidmprecord xnack xreadgroup"
    " xsetid xtrim"
    " ardel ardelrange arinsert armset arring arseek arset vadd vrem vsetattr"
    " function script spublish ";
/// These overwrite their first key, whatever it holds.
constexpr std::string_view kStoringCommands =
    " geosearchstore zdiffstore zinterstore zrangestore zunionstore ";

/// `names` has a space before and after each.
bool is_among(std::string_view name, std::string_view names) {
  return !name.contains(' ') && names.contains(' ' + std::string(name) + ' ');
}

/// The key that SORT or GEORADIUS overwrites.
std::optional<std::string_view> stored_key(resp::Args args, std::size_t first_option) {
  std::optional<std::string_view> key;
  for (std::size_t i = first_option; i + 1 < args.size(); ++i) {
    const std::string option = to_lower(args[i]);
    if (option == "store" || option == "storedist") key = args[++i];
    if (option == "by" || option == "get") ++i;
  }
  return key;
}

/// The index of `keyword` in `args`, from `first` on.
std::optional<std::size_t> find_option(resp::Args args, std::size_t first,
                                       std::string_view keyword) {
  for (std::size_t i = first; i < args.size(); ++i) {
    if (equals_ignoring_case(args[i], keyword)) return i;
  }
  return std::nullopt;
}

/// The index of an option of SET or MSETEX, which follow the last key's value.
std::optional<std::size_t> find_set_option(const engine::Command& command, resp::Args args,
                                           std::string_view keyword) {
  if (command.name != "set" && command.name != "msetex") return std::nullopt;
  auto first = static_cast<std::size_t>(command.keys.specs().front().first);
  command.keys.for_each(args, [&](std::string_view, engine::KeyRole) { first += 2; });
  return find_option(args, first, keyword);
}

/// Removes a key that was overwritten with one that is left out.
void displace(engine::Call& call, int db, std::string_view key) {
  call.txn.select(db);
  const store::Entry* entry = call.txn.peek(key);
  if (entry == nullptr) return;
  call.txn.erase(*entry);
  if (db != call.session.db) call.log_as({"SELECT", std::to_string(db)});
  call.log_as({"DEL", key});
  if (db != call.session.db) call.log_as({"SELECT", std::to_string(call.session.db)});
}

int to_database(const engine::Call& call, std::string_view text) {
  const int db = parse_integer<int>(text).value_or(-1);
  if (db < 0 || db >= call.instance.keyspace.database_count()) {
    throw InvalidInput("DB index is out of range");
  }
  return db;
}

}  // namespace

std::string quote_command(std::string_view name) { return quote(to_upper(name.substr(0, 64))); }

void SkippedKeys::note_command(std::string_view name) {
  ++commands_;
  ++by_name_[quote_command(name)];
}

void SkippedKeys::note_key(int db, std::string_view key) {
  ++keys_;
  mark(db, key);
}

std::optional<SkippedKeys::Words> SkippedKeys::stand_in_for(resp::Args unknown) {
  const std::string name = to_lower(unknown[0]);
  if (is_among(name, kConfinedCommands)) return Words();
  std::optional<std::string_view> key;
  if (is_among(name, kStoringCommands) && unknown.size() > 1) key = unknown[1];
  if (name == "sort") key = stored_key(unknown, 2);
  if (name == "georadius") key = stored_key(unknown, 6);
  if (name == "georadiusbymember") key = stored_key(unknown, 5);
  return key ? std::optional(Words{"DEL", *key}) : std::nullopt;
}

std::optional<SkippedKeys::Words> SkippedKeys::without_condition(const engine::Command& command,
                                                                 resp::Args args) {
  if (!find_set_option(command, args, "xx")) return std::nullopt;
  Words words(args.begin(), args.end());
  while (const auto index = find_set_option(command, words, "xx")) {
    words.erase(words.begin() + static_cast<std::ptrdiff_t>(*index));
  }
  return words;
}

void SkippedKeys::run(engine::Call& call) {
  if (call.command.name == "restore") return restore(call);
  if (any()) {
    if (transfer(call)) return;
    check_and_track(call);
  }
  call.command.handler(call);
}

void SkippedKeys::restore(engine::Call& call) {
  const resp::Args args = call.args.all();
  try {
    call.command.handler(call);
  } catch (const InvalidInput&) {
    if (rdb::redis_reads_payload(args[3])) throw;
    note_key(call.session.db, args[1]);
    ++by_name_[quote_command(args[0])];
    displace(call, call.session.db, args[1]);
  }
}

/// Handles RENAME, COPY and MOVE of a left-out key, and returns whether the call was one.
bool SkippedKeys::transfer(engine::Call& call) {
  const std::string_view name = call.command.name;
  const resp::Args args = call.args.all();
  const bool transfers = name == "rename" || name == "renamenx" || name == "copy" || name == "move";
  if (!transfers || call.txn.peek(args[1]) != nullptr) return false;

  int db = call.session.db;
  if (name == "move") db = to_database(call, args[2]);
  for (std::size_t i = 3; i + 1 < args.size(); ++i) {
    if (equals_ignoring_case(args[i], "db")) db = to_database(call, args[++i]);
  }
  const std::string_view destination = name == "move" ? args[1] : args[2];
  if (is_marked(call.session.db, args[1])) {
    if (name != "copy") marks_[call.session.db].erase(table_hash(args[1]));
    mark(db, destination);
  }
  displace(call, db, destination);
  note_command(name);
  return true;
}

void SkippedKeys::check_and_track(engine::Call& call) {
  const engine::Command& command = call.command;
  const int db = call.session.db;
  if (command.name == "flushall") marks_.clear();
  if (command.name == "flushdb") marks_.erase(db);

  const bool deletes = command.name == "del" || command.name == "unlink";
  const bool sets_deadline = command.name.contains("expire");
  // Redis's Bloom module has the commands of ours, but filters that cannot be loaded.
  const bool inherits =
      is_module_command(command.name) || find_set_option(command, call.args.all(), "keepttl");
  if (!deletes && !sets_deadline && !inherits) return;
  command.keys.for_each(call.args.all(), [&](std::string_view key, engine::KeyRole) {
    if (deletes) {
      marks_[db].erase(table_hash(key));
    } else if (call.txn.peek(key) != nullptr) {
      return;
    } else if (sets_deadline) {
      mark(db, key);
    } else if (is_marked(db, key)) {
      throw InvalidInput("its result depends on the left-out key " + quote(key.substr(0, 200)));
    }
  });
}

bool SkippedKeys::is_marked(int db, std::string_view key) const {
  const auto found = marks_.find(db);
  return found != marks_.end() && found->second.contains(table_hash(key));
}

void SkippedKeys::mark(int db, std::string_view key) { marks_[db].insert(table_hash(key)); }

}  // namespace cardis::persistence
