// Commands on keys of any type.

#include <limits>
#include <optional>
#include <string>
#include <utility>

#include "cardis/types/hll/sketch.h"
#include "commands/arguments/key_arguments.h"
#include "commands/arguments/scan_options.h"
#include "commands/introspection/help.h"

namespace cardis::commands::keys {
namespace {

using store::Entry;

CommandError same_objects() {
  return CommandError("ERR source and destination objects are the same");
}

void del(Call& call) {
  std::size_t removed = 0;
  for (const std::string_view key : call.args.take_rest()) {
    const Entry* entry = call.txn.peek(key);
    if (entry == nullptr) continue;
    call.txn.erase(*entry);
    ++removed;
  }
  call.reply.integer(removed);
}

void exists(Call& call) {
  std::size_t found = 0;
  for (const std::string_view key : call.args.take_rest()) found += call.txn.inspect(key) ? 1 : 0;
  call.reply.integer(found);
}

void touch(Call& call) {
  std::size_t found = 0;
  for (const std::string_view key : call.args.take_rest()) found += call.txn.find(key) ? 1 : 0;
  call.reply.integer(found);
}

void type(Call& call) {
  const Entry* entry = call.txn.inspect(call.args.take());
  call.reply.status(entry != nullptr ? entry->value().type_name() : "none");
}

/// Gives the value and deadline of `entry`, in the selected database, to `key` in `db`.
void transfer(Call& call, const Entry& entry, int db, std::string_view key) {
  const Millis deadline = entry.deadline();
  types::Value value = call.txn.take(entry);
  call.txn.select(db);
  call.txn.put(key, std::move(value), deadline);
}

bool exists_in(Call& call, int db, std::string_view key) {
  const int selected = call.txn.db();
  call.txn.select(db);
  const bool found = call.txn.peek(key) != nullptr;
  call.txn.select(selected);
  return found;
}

/// Returns whether the key was renamed.
bool rename_key(Call& call, bool replace) {
  const std::string_view from = call.args.take();
  const std::string_view to = call.args.take();
  const Entry* entry = call.txn.find(from);
  if (entry == nullptr) throw CommandError("ERR no such key");
  if (from == to || (!replace && call.txn.peek(to) != nullptr)) return false;
  transfer(call, *entry, call.txn.db(), to);
  return true;
}

void rename(Call& call) {
  rename_key(call, true);
  call.reply.ok();
}

void renamenx(Call& call) { call.reply.integer(rename_key(call, false) ? 1 : 0); }

void move(Call& call) {
  const std::string_view key = call.args.take();
  const int db = take_database(call);
  if (db == call.txn.db()) throw same_objects();
  const Entry* entry = call.txn.find(key);
  const bool applies = entry != nullptr && !exists_in(call, db, key);
  if (applies) transfer(call, *entry, db, key);
  call.reply.integer(applies ? 1 : 0);
}

void copy(Call& call) {
  const std::string_view from = call.args.take();
  const std::string_view to = call.args.take();
  int db = call.txn.db();
  bool replace = false;
  while (!call.args.empty()) {
    if (call.args.eat("replace")) {
      replace = true;
    } else if (call.args.eat("db")) {
      db = take_database(call);
    } else {
      throw syntax_error();
    }
  }
  if (db == call.txn.db() && from == to) throw same_objects();

  const Entry* entry = call.txn.find(from);
  if (entry == nullptr || (!replace && exists_in(call, db, to))) return call.reply.integer(0);
  // A long string is shared until one of the two keys changes.
  constexpr std::size_t kLongestCopied = 64 * 1024;
  const bool is_long = entry->value().object() == nullptr && entry->memory_usage() > kLongestCopied;
  types::Value value = is_long ? call.txn.share(*entry) : entry->value().clone();
  call.txn.select(db);
  call.txn.put(to, std::move(value), entry->deadline());
  call.reply.integer(1);
}

/// Keys for a reply whose length is not yet known. They are copied, as SCAN keeps no lock on them.
class KeyList {
 public:
  void add(std::string_view key) {
    encoded_.bulk(key);
    ++count_;
  }
  void write_to(resp::Writer& reply) const {
    reply.array(count_);
    reply.raw(encoded_.buffer().view());
  }

 private:
  resp::Writer encoded_;
  std::size_t count_ = 0;
};

void list_keys(Call& call) {
  const Glob pattern(call.args.take());
  call.expect_work(visiting(call.instance.keyspace.count(call.txn.db()).keys));
  KeyList found;
  call.txn.scan(0, std::numeric_limits<std::size_t>::max(), [&](const Entry& entry) {
    if (pattern.matches(entry.key())) found.add(entry.key());
  });
  found.write_to(call.reply);
}

void scan(Call& call) {
  const std::uint64_t cursor = take_cursor(call);
  ScanOptions options;
  std::optional<std::string_view> type_name;
  while (!call.args.empty()) {
    if (call.args.eat("type")) {
      type_name = call.args.take();
    } else {
      options.take_one(call.args);
    }
  }

  call.expect_work(visiting(options.count));
  KeyList found;
  const std::uint64_t next = call.txn.scan(cursor, options.count, [&](const Entry& entry) {
    if (type_name && !equals_ignoring_case(*type_name, entry.value().type_name())) return;
    if (options.matches(entry.key())) found.add(entry.key());
  });
  call.reply.array(2);
  call.reply.bulk(std::to_string(next));
  found.write_to(call.reply);
}

void randomkey(Call& call) {
  const std::optional<std::string> key = call.txn.random_key();
  if (!key) return call.reply.null();
  call.reply.bulk(*key);
}

/// Strings have one encoding here. They get the name that Redis would give to such content.
std::string_view encoding_of(const types::Value& value) {
  constexpr std::size_t kLongestEmbedded = 44;
  if (value.object() != nullptr) return value.object()->encoding();
  const std::string_view bytes = value.as<types::String>()->view();
  if (bytes.size() > kLongestEmbedded || types::hll::is_sketch(bytes)) return "raw";
  return parse_integer(bytes) ? "int" : "embstr";
}

/// Replies null, and returns it, if the key is missing.
const Entry* take_inspected_key(Call& call) {
  const Entry* entry = call.txn.inspect(call.args.take());
  if (entry == nullptr) call.reply.null();
  return entry;
}

void object_encoding(Call& call) {
  if (const Entry* entry = take_inspected_key(call)) call.reply.bulk(encoding_of(entry->value()));
}

void object_idletime(Call& call) {
  if (const Entry* entry = take_inspected_key(call)) {
    call.reply.integer(entry->idle_time(call.txn.now()) / 1000);
  }
}

void object_refcount(Call& call) {
  if (take_inspected_key(call) != nullptr) call.reply.integer(1);
}

void object_freq(Call& call) {
  if (take_inspected_key(call) == nullptr) return;
  throw CommandError("ERR An LFU maxmemory policy is not selected, access frequency not tracked.");
}

void memory_usage(Call& call) {
  const Entry* entry = take_inspected_key(call);
  while (!call.args.empty()) {
    // The figure is always exact, so the number of samples is only checked.
    if (!call.args.eat("samples") || call.args.take_integer() < 0) throw syntax_error();
  }
  if (entry != nullptr) call.reply.integer(entry->memory_usage());
}

constexpr Command kRows[] = {
    {"del", -2, kWrite, removes(1, kLast), del, "key [key ...]",
     "Removes keys, and replies how many there were."},
    {"unlink", -2, kWrite, removes(1, kLast), del, "key [key ...]",
     "The same as DEL: both free large sets and counters in the background."},
    {"exists", -2, kReadOnly | kFast, reads(1, kLast), exists, "key [key ...]",
     "Counts the given keys that exist."},
    {"touch", -2, kReadOnly | kFast, reads(1, kLast), touch, "key [key ...]",
     "As EXISTS, and marks the keys as just used."},
    {"type", 2, kReadOnly | kFast, reads(1), type, "key",
     "Names the type of a key's value; a sketch is a string."},
    {"rename", 3, kWrite, updates(1) + replaces(2), rename, "key newkey",
     "Renames a key, replacing any that has the new name."},
    {"renamenx", 3, kWrite | kFast, updates(1) + replaces(2), renamenx, "key newkey",
     "Renames a key unless the new name is taken."},
    {"move", 3, kWrite | kFast, updates(1), move, "key db",
     "Moves a key to another database unless its name is taken there."},
    {"copy", -3, kWrite | kDenyOom, reads(1) + replaces(2), copy,
     "source destination [DB destination-db] [REPLACE]", "Copies a key with its deadline."},
    {"keys", 2, kReadOnly | kAllKeys, kNoKeys, list_keys, "pattern",
     "Lists all keys that match a pattern. Over 20,000 keys it walks them as SCAN does."},
    {"scan", -2, kReadOnly | kRoaming, kNoKeys, scan,
     "cursor [MATCH pattern] [COUNT count] [TYPE type]",
     "Lists keys a few at a time, from cursor 0 until it gives 0 again."},
    {"randomkey", 1, kReadOnly | kRoaming, kNoKeys, randomkey, "", "Names a key at random."},
    {"object", -2, 0, kNoKeys, nullptr, "", "Tells how a key is stored and used."},
    {"object|encoding", 3, kReadOnly, reads(2), object_encoding, "key",
     "Names the form in which a value is stored."},
    {"object|idletime", 3, kReadOnly, reads(2), object_idletime, "key",
     "Gives the seconds since a key was last used."},
    {"object|refcount", 3, kReadOnly, reads(2), object_refcount, "key",
     "Replies 1, as keys never share a value."},
    {"object|freq", 3, kReadOnly, reads(2), object_freq, "key",
     "Replies with an error, as there is no LFU eviction."},
    {"object|help", 2, kWhileLoading, kNoKeys, list_subcommands, "", "Lists these subcommands."},
    {"memory", -2, 0, kNoKeys, nullptr, "", "Tells how much memory is used."},
    {"memory|usage", -3, kReadOnly, reads(2), memory_usage, "key [SAMPLES count]",
     "Gives the bytes that a key and its value take."},
    {"memory|help", 2, kWhileLoading, kNoKeys, list_subcommands, "", "Lists these subcommands."},
};

}  // namespace

Family family() { return {"generic", kRows}; }

}  // namespace cardis::commands::keys
