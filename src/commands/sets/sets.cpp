#include <algorithm>
#include <limits>
#include <ranges>
#include <string>
#include <vector>

#include "cardis/types/set/set.h"
#include "commands/arguments/deadlines.h"
#include "commands/arguments/scan_options.h"
#include "commands/family.h"

namespace cardis::commands::sets {
namespace {

using types::HashedMember;
using types::Set;

// Limits on SRANDMEMBER with repeats, whose reply is not bounded by the set.
constexpr std::int64_t kMaxRandomDraws = 10'000'000;
constexpr std::size_t kMaxRandomDrawBytes = std::size_t{1} << 30;

/// SPOP is logged as SREMs of this many.
constexpr std::size_t kMembersPerRecord = 1022;

const Set& set_or_empty(Call& call, std::string_view key) {
  static const Set kEmpty;
  const auto set = call.find<Set>(key);
  return set ? *set : kEmpty;
}

std::vector<const Set*> sets_or_empty(Call& call, Args keys) {
  std::vector<const Set*> sets;
  for (const std::string_view key : keys) {
    call.expect_work(visiting(*sets.emplace_back(&set_or_empty(call, key))));
  }
  return sets;
}

/// For a command that handles up to `count` of a set's members, in no order.
void expect_members(Call& call, const Set& set, std::size_t count) {
  constexpr int kCacheMissFactor = 4;
  const auto members = static_cast<std::int64_t>(std::min(count, set.size()));
  call.expect_work(visiting(set) / std::ssize(set) * members * kCacheMissFactor);
}

/// Redis gives one message both for text that is no integer and for one that is too small.
std::size_t take_at_least(Call& call, std::int64_t least, const char* error) {
  const auto number = parse_integer(call.args.take());
  if (!number || *number < least) throw CommandError(error);
  return *number;
}

void write_members(Call& call, std::span<const std::string_view> members) {
  for (const std::string_view member : members) call.reply.bulk(member);
}

void reply_whole_set(Call& call, const Set& set) {
  call.reply.set(set.size());
  set.for_each([&](std::string_view member) { call.reply.bulk(member); });
}

// An edit may put a copy in the place of a set, so the one that was found is not read after it.

std::size_t add_members(Call& call, std::string_view key, Args members) {
  auto found = call.find<Set>(key);
  if (!found) found = call.create<Set>(key);
  const std::size_t old_size = found->size();
  Set* edited = nullptr;
  found->look_up(members, [&](const HashedMember& member) {
    if (!found->contains(member)) {
      if (edited == nullptr) found.value = edited = &call.edit(found);
      edited->add_absent(member);
    }
    return found.value;
  });
  return found->size() - old_size;
}

/// Removes the key with its last member.
std::size_t remove_members(Call& call, Found<Set> found, Args members) {
  const std::size_t old_size = found->size();
  Set* edited = nullptr;
  found->look_up(members, [&](const HashedMember& member) {
    if (edited == nullptr && found->contains(member)) found.value = edited = &call.edit(found);
    if (edited != nullptr) edited->remove(member);
    return found.value;
  });
  const std::size_t removed = old_size - found->size();
  if (found->empty()) call.txn.erase(*found.entry);
  return removed;
}

void sadd(Call& call) {
  const std::string_view key = call.args.take();
  call.reply.integer(add_members(call, key, call.args.take_rest()));
}

void srem(Call& call) {
  const auto set = call.find<Set>(call.args.take());
  call.reply.integer(set ? remove_members(call, set, call.args.take_rest()) : 0);
}

void smove(Call& call) {
  const auto source = call.find<Set>(call.args.take());
  if (!source) return call.reply.integer(0);
  const std::string_view destination = call.args.take();
  const bool same_key = call.find<Set>(destination).entry == source.entry;
  const Args member = call.args.take_rest();
  const bool present = source->contains(member[0]);
  if (present && !same_key) {
    add_members(call, destination, member);
    remove_members(call, source, member);
  }
  call.reply.integer(present);
}

void scard(Call& call) { call.reply.integer(set_or_empty(call, call.args.take()).size()); }

void smembers(Call& call) { reply_whole_set(call, *sets_or_empty(call, call.args.take(1))[0]); }

void sismember(Call& call) {
  const Set& set = set_or_empty(call, call.args.take());
  call.reply.integer(set.contains(call.args.take()));
}

void smismember(Call& call) {
  const Set& set = set_or_empty(call, call.args.take());
  call.reply.array(call.args.remaining());
  set.look_up(call.args.take_rest(), [&](const HashedMember& member) {
    call.reply.integer(set.contains(member));
    return &set;
  });
}

void prefetch_member(const types::Value& value, Args args) {
  const HashedMember member(args[2]);
  if (const auto* set = value.as<Set>()) set->prefetch({&member, 1});
}

void sscan(Call& call) {
  const std::string_view key = call.args.take();
  const std::uint64_t cursor = take_cursor(call);
  const auto set = call.find<Set>(key);
  std::vector<std::string_view> members;
  std::uint64_t next = 0;
  if (set) {
    ScanOptions options;
    while (!call.args.empty()) options.take_one(call.args);
    expect_members(call, *set, options.count);
    next = set->scan(cursor, options.count, [&](std::string_view member) {
      if (options.matches(member)) members.push_back(member);
    });
  }
  call.reply.array(2);
  call.reply.bulk(std::to_string(next));
  call.reply.array(members.size());
  write_members(call, members);
}

/// Removes members that were chosen by chance, and logs which.
void remove_drawn(Call& call, std::string_view key, const Found<Set>& set,
                  std::span<const std::string_view> drawn) {
  if (drawn.size() == set->size()) return erase_and_log(call, *set.entry);
  const std::vector<std::string> copies(drawn.begin(), drawn.end());  // edits move members
  for (const auto batch : copies | std::views::chunk(kMembersPerRecord)) {
    std::vector<std::string_view> record{"SREM", key};
    record.append_range(batch);
    remove_members(call, call.find<Set>(key), Args(record).subspan(2));
    call.log_as(record);
  }
}

void spop(Call& call) {
  const std::string_view key = call.args.take();
  if (call.args.remaining() > 1) throw syntax_error();
  const bool counted = !call.args.empty();
  const std::size_t count =
      counted ? take_at_least(call, 0, "ERR value is out of range, must be positive") : 1;
  const auto set = call.find<Set>(key);
  if (!set) return counted ? call.reply.set(0) : call.reply.null();

  expect_members(call, *set, count);
  const std::vector<std::string_view> drawn = set->sample(count);
  if (counted) call.reply.set(drawn.size());
  write_members(call, drawn);
  remove_drawn(call, key, set, drawn);
}

void reply_draws_with_repeats(Call& call, const Set& set, std::int64_t count) {
  if (count > kMaxRandomDraws) {
    throw CommandError("ERR value is out of range, at most 10000000 members can be drawn");
  }
  call.expect_work(visiting(set) / std::ssize(set) * count);
  std::vector<std::string_view> drawn;
  for (std::size_t bytes = 0; count > 0; --count) {
    bytes += drawn.emplace_back(set.random_member()).size();
    if (bytes > kMaxRandomDrawBytes) throw CommandError("ERR the reply would exceed 1 GiB");
  }
  call.reply.array(drawn.size());
  write_members(call, drawn);
}

void srandmember(Call& call) {
  const std::string_view key = call.args.take();
  if (call.args.empty()) {
    const auto set = call.find<Set>(key);
    return set ? call.reply.bulk(set->random_member()) : call.reply.null();
  }
  if (call.args.remaining() > 1) throw syntax_error();
  const std::int64_t count = call.args.take_integer();
  if (count == std::numeric_limits<std::int64_t>::min()) {
    throw CommandError(
        "ERR value is out of range, value must between -9223372036854775807 and "
        "9223372036854775807");
  }
  const auto set = call.find<Set>(key);
  if (!set) return call.reply.array(0);
  if (count < 0) return reply_draws_with_repeats(call, *set, -count);
  expect_members(call, *set, count);
  const std::vector<std::string_view> drawn = set->sample(count);
  call.reply.array(drawn.size());
  write_members(call, drawn);
}

/// A way to list members of the first operand, each once.
using SetFilter = void (*)(Set::Operands, Set::Visit);

void intersect_all(Set::Operands sets, Set::Visit visit) { Set::intersect(sets, SIZE_MAX, visit); }

template <SetFilter kFilter>
void reply_filtered(Call& call) {
  std::vector<std::string_view> members;
  kFilter(sets_or_empty(call, call.args.take_rest()),
          [&](std::string_view member) { members.push_back(member); });
  call.reply.set(members.size());
  write_members(call, members);
}

void store_set(Call& call, std::string_view key, std::unique_ptr<Set> set) {
  call.reply.integer(set->size());
  if (set->empty()) {
    erase_key(call, key);
  } else {
    call.require_room(set->memory_usage());
    call.txn.put(key, std::move(set));
  }
}

template <SetFilter kFilter>
void store_filtered(Call& call) {
  const std::string_view destination = call.args.take();
  auto result = std::make_unique<Set>();
  kFilter(sets_or_empty(call, call.args.take_rest()),
          [&](std::string_view member) { result->add_absent(member); });
  store_set(call, destination, std::move(result));
}

void sunion(Call& call) {
  reply_whole_set(call, *Set::unite(sets_or_empty(call, call.args.take_rest())));
}

void sunionstore(Call& call) {
  const std::string_view destination = call.args.take();
  store_set(call, destination, Set::unite(sets_or_empty(call, call.args.take_rest())));
}

void sintercard(Call& call) {
  const std::size_t key_count = take_at_least(call, 1, "ERR numkeys should be greater than 0");
  if (key_count > call.args.remaining()) {
    throw CommandError("ERR Number of keys can't be greater than number of args");
  }
  const Args keys = call.args.take(key_count);
  std::size_t limit = 0;
  while (call.args.eat("limit")) limit = take_at_least(call, 0, "ERR LIMIT can't be negative");
  call.args.expect_end();

  std::size_t count = 0;
  Set::intersect(sets_or_empty(call, keys), limit == 0 ? SIZE_MAX : limit,
                 [&](std::string_view) { ++count; });
  call.reply.integer(count);
}

constexpr Command kRows[] = {
    {"sadd", -3, kWrite | kDenyOom | kFast, updates(1), sadd, "key member [member ...]",
     "Adds members to a set, and returns how many were new.", prefetch_member},
    {"srem", -3, kWrite | kFast, updates(1), srem, "key member [member ...]",
     "Removes members from a set, and returns how many were there.", prefetch_member},
    {"smove", 4, kWrite | kFast, updates(1, 2), smove, "source destination member",
     "Takes a member out of one set and puts it in another."},
    {"scard", 2, kReadOnly | kFast, reads(1), scard, "key", "Counts a set's members."},
    {"smembers", 2, kReadOnly, reads(1), smembers, "key", "Lists a set's members, in no order."},
    {"sismember", 3, kReadOnly | kFast, reads(1), sismember, "key member",
     "Tells whether a set holds a member.", prefetch_member},
    {"smismember", -3, kReadOnly | kFast, reads(1), smismember, "key member [member ...]",
     "Tells, for each member given, whether a set holds it.", prefetch_member},
    {"sscan", -3, kReadOnly, reads(1), sscan, "key cursor [MATCH pattern] [COUNT count]",
     "Lists a set's members a few at a time."},
    {"spop", -2, kWrite, updates(1), spop, "key [count]",
     "Removes members chosen at random, and returns them."},
    {"srandmember", -2, kReadOnly, reads(1), srandmember, "key [count]",
     "Returns members chosen at random; a negative count allows repeats."},
    {"sunion", -2, kReadOnly, reads(1, kLast), sunion, "key [key ...]",
     "Lists the members that are in any of the sets."},
    {"sinter", -2, kReadOnly, reads(1, kLast), reply_filtered<intersect_all>, "key [key ...]",
     "Lists the members that are in all of the sets."},
    {"sdiff", -2, kReadOnly, reads(1, kLast), reply_filtered<Set::subtract>, "key [key ...]",
     "Lists the members of the first set that are in none of the others."},
    {"sunionstore", -3, kWrite | kDenyOom, replaces(1) + reads(2, kLast), sunionstore,
     "destination key [key ...]", "Stores what SUNION would list, and returns its size."},
    {"sinterstore", -3, kWrite | kDenyOom, replaces(1) + reads(2, kLast),
     store_filtered<intersect_all>, "destination key [key ...]",
     "Stores what SINTER would list, and returns its size."},
    {"sdiffstore", -3, kWrite | kDenyOom, replaces(1) + reads(2, kLast),
     store_filtered<Set::subtract>, "destination key [key ...]",
     "Stores what SDIFF would list, and returns its size."},
    {"sintercard", -3, kReadOnly, reads(2, kCounted), sintercard,
     "numkeys key [key ...] [LIMIT limit]",
     "Counts the members that are in all of the sets, up to an optional limit."},
};

}  // namespace

Family family() { return {"set", kRows}; }

}  // namespace cardis::commands::sets
