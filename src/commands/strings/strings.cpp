// Strings as whole values. Commands that work on their content are in string_edits.cpp.

#include "commands/strings/string_options.h"

namespace cardis::commands::strings {
namespace {

using store::Entry;
using store::kNoDeadline;
using types::String;

void reply_value(Call& call, const String* value) {
  if (value == nullptr) return call.reply.null();
  call.expect_work(copying(value->size()));
  call.reply.bulk(value->view());
}

/// Makes `key` a string, in its old block if that suits. `entry` is what it holds now, or null.
void write(Call& call, std::string_view key, const Entry* entry, std::string_view value,
           Millis deadline = kNoDeadline) {
  constexpr std::size_t kLargestReusedBlock = 64 * 1024;
  const String* old = entry != nullptr ? entry->value().as<String>() : nullptr;
  if (old == nullptr || old->memory_usage() > kLargestReusedBlock) {
    call.txn.put(key, String(value), deadline);
    return;
  }
  call.txn.edit(*entry).as<String>()->assign(value);
  if (entry->deadline() != deadline) call.txn.set_deadline(*entry, deadline);
}

/// As write(), but takes deadlines that have passed, and logs the outcome.
void write_and_log(Call& call, std::string_view key, const Entry* entry, std::string_view value,
                   Millis deadline) {
  if (deadline == kNoDeadline) {
    write(call, key, entry, value);
    call.log_as({"SET", key, value});
  } else if (!call.txn.is_due(deadline)) {
    write(call, key, entry, value, deadline);
    if (call.logging()) call.log_as({"SET", key, value, "PXAT", Decimal(deadline).view()});
  } else if (entry != nullptr) {
    erase_and_log(call, *entry);
  }
}

/// `deadline` is that of `options`.
void write_with_options(Call& call, std::string_view key, const Entry* entry,
                        std::string_view value, const Options& options, Millis deadline) {
  if (!options.has(Options::kKeepTtl)) return write_and_log(call, key, entry, value, deadline);
  write(call, key, entry, value, entry != nullptr ? entry->deadline() : kNoDeadline);
  call.log_as({"SET", key, value, "KEEPTTL"});
}

void write_pairs(Call& call, Args pairs) {
  for (std::size_t i = 0; i < pairs.size(); i += 2) {
    write(call, pairs[i], call.txn.find(pairs[i]), pairs[i + 1]);
  }
}

bool presence_allows(const Options& options, const Entry* entry) {
  return !options.has(entry != nullptr ? Options::kIfMissing : Options::kIfPresent);
}

bool presence_allows(Call& call, const Options& options, Args pairs) {
  for (std::size_t i = 0; i < pairs.size(); i += 2) {
    if (!presence_allows(options, call.txn.peek(pairs[i]))) return false;
  }
  return true;
}

Args take_pairs(Call& call) {
  if (call.args.remaining() % 2 != 0) throw wrong_arity(call.command.name);
  return call.args.take_rest();
}

void get(Call& call) { reply_value(call, call.find<String>(call.args.take()).value); }

void mget(Call& call) {
  call.reply.array(call.args.remaining());
  for (const std::string_view key : call.args.take_rest()) {
    const Entry* entry = call.txn.find(key);
    reply_value(call, entry != nullptr ? entry->value().as<String>() : nullptr);
  }
}

void set_with_options(Call& call, std::string_view key, std::string_view value) {
  const auto options = Options::take(call.args, ~Options::kPersist);
  const Millis deadline = options.deadline(call);
  const bool reads = options.has(Options::kGet | Options::kCompare);
  const String* old = reads ? call.find<String>(key).value : nullptr;
  if (old != nullptr && options.comparison) call.expect_work(scanning(old->size()));
  const Entry* entry = call.txn.find(key);
  const bool applies =
      presence_allows(options, entry) && (!options.comparison || options.comparison->holds(old));

  if (options.has(Options::kGet)) {
    reply_value(call, old);
  } else if (applies) {
    call.reply.ok();
  } else {
    call.reply.null();
  }
  if (applies) write_with_options(call, key, entry, value, options, deadline);
}

void set(Call& call) {
  const std::string_view key = call.args.take();
  const std::string_view value = call.args.take();
  if (!call.args.empty()) return set_with_options(call, key, value);
  write(call, key, call.txn.find(key), value);
  call.reply.ok();
}

template <TimeUnit kUnit>
void setex(Call& call) {
  const std::string_view key = call.args.take();
  const Millis deadline = Lifetime{kUnit, call.args.take()}.deadline(call);
  write_and_log(call, key, call.txn.find(key), call.args.take(), deadline);
  call.reply.ok();
}

void mset(Call& call) {
  write_pairs(call, take_pairs(call));
  call.reply.ok();
}

void msetnx(Call& call) {
  const Args pairs = take_pairs(call);
  const bool applies = presence_allows(call, {.given = Options::kIfMissing}, pairs);
  if (applies) write_pairs(call, pairs);
  call.reply.integer(applies ? 1 : 0);
}

void msetex(Call& call) {
  const int count = parse_integer<int>(call.args.take()).value_or(0);
  if (count <= 0) throw CommandError("ERR invalid numkeys value");
  const std::size_t words = 2 * static_cast<std::size_t>(count);
  if (words > call.args.remaining()) throw CommandError("ERR wrong number of key-value pairs");
  const Args pairs = call.args.take(words);
  const auto options = Options::take(call.args, Options::kIfMissing | Options::kIfPresent |
                                                    Options::kLifetime | Options::kKeepTtl);
  const Millis deadline = options.deadline(call);

  const bool applies = presence_allows(call, options, pairs);
  for (std::size_t i = 0; applies && i < pairs.size(); i += 2) {
    write_with_options(call, pairs[i], call.txn.find(pairs[i]), pairs[i + 1], options, deadline);
  }
  call.reply.integer(applies ? 1 : 0);
}

void getset(Call& call) {
  const std::string_view key = call.args.take();
  const auto old = call.find<String>(key);
  reply_value(call, old.value);
  write(call, key, old.entry, call.args.take());
}

void getdel(Call& call) {
  const auto found = call.find<String>(call.args.take());
  reply_value(call, found.value);
  if (found) erase_and_log(call, *found.entry);
}

void getex(Call& call) {
  const std::string_view key = call.args.take();
  const auto options = Options::take(call.args, Options::kLifetime | Options::kPersist);
  const auto found = call.find<String>(key);
  reply_value(call, found.value);
  if (!found) return;
  if (options.lifetime) {
    expire_at(call, *found.entry, options.deadline(call));
  } else if (options.has(Options::kPersist) && found.entry->has_deadline()) {
    call.txn.set_deadline(*found.entry, kNoDeadline);
    call.log_as({"PERSIST", key});
  }
}

/// Takes DELEX's condition, if it has one.
bool condition_allows(Arguments& args, const Entry& entry) {
  if (args.empty()) return true;
  const auto* value = entry.value().as<String>();
  if (value == nullptr) {
    throw CommandError("ERR Key should be of string type if conditions are specified");
  }
  const auto comparison = Comparison::eat(args);
  if (!comparison) throw CommandError("ERR Invalid condition. Use IFEQ, IFNE, IFDEQ, or IFDNE");
  return comparison->holds(value);
}

void delex(Call& call) {
  const std::string_view key = call.args.take();
  if (!call.args.empty() && call.args.remaining() != 2) throw wrong_arity(call.command.name);
  const Entry* entry = call.txn.find(key);
  if (entry != nullptr && !call.args.empty()) call.expect_work(scanning(entry->memory_usage()));
  const bool applies = entry != nullptr && condition_allows(call.args, *entry);
  if (applies) erase_and_log(call, *entry);
  call.reply.integer(applies ? 1 : 0);
}

void digest(Call& call) {
  const auto found = call.find<String>(call.args.take());
  if (!found) return call.reply.null();
  call.expect_work(scanning(found->size()));
  call.reply.bulk(digest_of(found->view()));
}

constexpr Flags kStores = kWrite | kDenyOom;
constexpr Command kRows[] = {
    {"get", 2, kReadOnly | kFast, reads(1), get, "key", "Gives a string."},
    {"mget", -2, kReadOnly | kFast, reads(1, kLast), mget, "key [key ...]",
     "Gives several strings, with null for each key that is missing or of another type."},
    {"set", -3, kStores | kFast, updates(1), set,
     "key value [NX | XX | IFEQ value | IFNE value | IFDEQ digest | IFDNE digest] [GET] "
     "[EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT unix-time-milliseconds | "
     "KEEPTTL]",
     "Stores a string in place of whatever the key holds."},
    {"setnx", 3, kStores | kFast, replaces(1), msetnx, "key value",
     "Stores a string if the key is missing."},
    {"setex", 4, kStores | kFast, replaces(1), setex<kSecondsFromNow>, "key seconds value",
     "Stores a string that expires after some seconds."},
    {"psetex", 4, kStores | kFast, replaces(1), setex<kMillisFromNow>, "key milliseconds value",
     "Stores a string that expires after some milliseconds."},
    {"mset", -3, kStores, replaces(1, kLast, 2), mset, "key value [key value ...]",
     "Stores several strings."},
    {"msetnx", -3, kStores, replaces(1, kLast, 2), msetnx, "key value [key value ...]",
     "Stores several strings if all of the keys are missing."},
    {"msetex", -4, kStores, updates(2, kCounted, 2), msetex,
     "numkeys key value [key value ...] [NX | XX] [EX seconds | PX milliseconds | "
     "EXAT unix-time-seconds | PXAT unix-time-milliseconds | KEEPTTL]",
     "Stores several strings with one deadline."},
    {"getset", 3, kStores | kFast, updates(1), getset, "key value",
     "Stores a string and gives the old one."},
    {"getdel", 2, kWrite | kFast, updates(1), getdel, "key", "Gives a string and removes it."},
    {"getex", -2, kWrite | kFast, updates(1), getex,
     "key [EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT unix-time-milliseconds | "
     "PERSIST]",
     "Gives a string, and sets or removes its deadline."},
    {"delex", -2, kWrite | kFast, updates(1), delex,
     "key [IFEQ value | IFNE value | IFDEQ digest | IFDNE digest]",
     "Removes a key if its string meets a condition."},
    {"digest", 2, kReadOnly, reads(1), digest, "key",
     "Gives the XXH3 hash of a string, for IFDEQ and IFDNE."},
};

}  // namespace

Family family() { return {"string", kRows}; }

}  // namespace cardis::commands::strings
