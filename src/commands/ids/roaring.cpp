#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "cardis/types/roaring/roaring.h"
#include "commands/arguments/id_arguments.h"
#include "commands/family.h"

namespace cardis::commands::roaring {
namespace {

using types::Roaring;

/// A few bytes of runs can stand for billions of ids, so a reply has a limit of its own.
constexpr std::uint64_t kMaxListedIds = 50'000'000;

/// RESP's integers are signed, so the upper half of the ids go as text.
void reply_id(Call& call, std::uint64_t id) {
  std::in_range<std::int64_t>(id) ? call.reply.integer(id) : call.reply.bulk(std::to_string(id));
}

void reply_ids(Call& call, const Roaring& ids, std::uint64_t first, std::uint64_t last) {
  const std::uint64_t end = last < ids.size() ? last + 1 : ids.size();
  const std::uint64_t count = first < end ? end - first : 0;
  if (count > kMaxListedIds) {
    throw CommandError("ERR a reply may list at most 50000000 ids: page with RANGEINTARRAY");
  }
  call.expect_work(visiting(count));
  call.reply.array(count);
  ids.for_each([&](std::uint64_t id) { reply_id(call, id); }, first, count);
}

Roaring::Operation take_roaring_operation(Call& call) {
  if (call.args.eat("and")) return Roaring::Operation::kAnd;
  if (call.args.eat("or")) return Roaring::Operation::kOr;
  if (call.args.eat("xor")) return Roaring::Operation::kXor;
  if (call.args.eat("diff")) return Roaring::Operation::kDifference;
  throw syntax_error();
}

/// The handlers of R.* (32-bit ids) and R64.*.
template <class Id>
struct RoaringHandlers {
  using Stored = types::RoaringValue<Id>;

  static Id take_id(Call& call) { return take_unsigned<Id>(call); }

  static std::vector<Id> take_ids(Call& call) {
    std::vector<Id> ids(call.args.remaining());
    for (Id& id : ids) id = take_id(call);
    std::ranges::sort(ids);  // neighbours then share a container, and mostly go at its end
    return ids;
  }

  static const Roaring& take_source(Call& call) {
    static const Roaring kEmpty;
    const auto found = call.find<Stored>(call.args.take());
    return found ? found->ids() : kEmpty;
  }

  /// For a command that reads all of it.
  static const Roaring& take_operand(Call& call) {
    if (const store::Entry* entry = call.txn.peek(call.args.peek())) {
      call.expect_work(copying(entry->memory_usage()));
    }
    return take_source(call);
  }

  static std::vector<const Roaring*> take_sources(Call& call) {
    std::vector<const Roaring*> sources;
    while (!call.args.empty()) sources.push_back(&take_operand(call));
    return sources;
  }

  /// A key about to be replaced. One of another type is refused, not lost.
  static std::string_view take_destination(Call& call) {
    call.find<Stored>(call.args.peek());
    return call.args.take();
  }

  /// Makes all of `ids` present, or absent, and returns whether that changed anything.
  static bool assign(Call& call, std::string_view key, std::span<const Id> ids, bool present) {
    auto found = call.find<Stored>(key);
    if (!found && !present) return false;
    if (!found) found = call.create<Stored>(key);
    const auto first_change =
        std::ranges::find_if(ids, [&](Id id) { return found->ids().contains(id) != present; });
    if (first_change == ids.end()) return false;
    Roaring& edited = call.edit(found).ids();
    for (const Id id : std::span(first_change, ids.end())) {
      present ? edited.add(id) : edited.remove(id);
    }
    return true;
  }

  static void setbit(Call& call) {
    const std::string_view key = call.args.take();
    const Id id = take_id(call);
    const bool value = take_bit(call);
    call.reply.integer(assign(call, key, {&id, 1}, value) != value);
  }

  static void getbit(Call& call) {
    const Roaring& ids = take_source(call);
    call.reply.integer(ids.contains(take_id(call)));
  }

  template <bool kPresent>
  static void assign_all(Call& call) {
    const std::string_view key = call.args.take();
    assign(call, key, take_ids(call), kPresent);
    call.reply.ok();
  }

  static void set_all(Call& call) {
    const std::string_view key = take_destination(call);
    Roaring ids;
    for (const Id id : take_ids(call)) ids.add(id);
    call.create<Stored>(key, std::move(ids));
    call.reply.ok();
  }

  static void list_all(Call& call) { reply_ids(call, take_source(call), 0, UINT64_MAX); }

  static void list_range(Call& call) {
    const Roaring& ids = take_source(call);
    const auto first = take_unsigned<std::uint64_t>(call);
    reply_ids(call, ids, first, take_unsigned<std::uint64_t>(call));
  }

  static void count(Call& call) { call.reply.integer(take_source(call).size()); }

  template <std::optional<std::uint64_t> (Roaring::*kExtreme)() const>
  static void extreme(Call& call) {
    const std::optional<std::uint64_t> id = (take_source(call).*kExtreme)();
    id ? reply_id(call, *id) : call.reply.integer(-1);
  }

  static void combine(Call& call) {
    const Roaring::Operation operation = take_roaring_operation(call);
    const std::string_view key = take_destination(call);
    Roaring result = Roaring::combine(operation, take_sources(call));
    call.reply.integer(result.size());
    call.create<Stored>(key, std::move(result));
  }

  static void combined_count(Call& call) {
    const Roaring::Operation operation = take_roaring_operation(call);
    call.reply.integer(Roaring::combined_size(operation, take_sources(call)));
  }

  static void jaccard(Call& call) {
    const Roaring& a = take_operand(call);
    const Roaring& b = take_operand(call);
    const std::uint64_t both = a.intersection_size(b);
    const std::uint64_t either = a.size() + b.size() - both;
    call.reply.real(either == 0 ? 0 : static_cast<double>(both) / static_cast<double>(either));
  }

  static void export_bytes(Call& call) {
    const auto found = call.find<Stored>(call.args.take());
    if (!found) return call.reply.null();
    call.expect_work(copying(2 * found->memory_usage()));
    Buffer bytes;
    found->ids().serialize(bytes, Stored::kWidth);
    call.reply.bulk(bytes.view());
  }

  static void import_bytes(Call& call) {
    const std::string_view key = take_destination(call);
    call.create<Stored>(key, Roaring::deserialize(call.args.take(), Stored::kWidth));
    call.reply.ok();
  }

  static constexpr std::string_view named(std::string_view narrow, std::string_view wide) {
    return Stored::kWide ? wide : narrow;
  }

  static constexpr Command kRows[] = {
      {named("r.setbit", "r64.setbit"), 4, kWrite | kDenyOom | kFast, updates(1), setbit,
       "key id value", "Adds (1) or removes (0) an id, and returns whether it was there."},
      {named("r.getbit", "r64.getbit"), 3, kReadOnly | kFast, reads(1), getbit, "key id",
       "Tells whether a bitmap holds an id."},
      {named("r.appendintarray", "r64.appendintarray"), -3, kWrite | kDenyOom | kFast, updates(1),
       assign_all<true>, "key id [id ...]", "Adds ids to a bitmap."},
      {named("r.deleteintarray", "r64.deleteintarray"), -3, kWrite | kFast, updates(1),
       assign_all<false>, "key id [id ...]", "Removes ids from a bitmap."},
      {named("r.setintarray", "r64.setintarray"), -3, kWrite | kDenyOom, replaces(1), set_all,
       "key id [id ...]", "Replaces a bitmap with the ids given."},
      {named("r.getintarray", "r64.getintarray"), 2, kReadOnly, reads(1), list_all, "key",
       "Lists a bitmap's ids in ascending order."},
      {named("r.rangeintarray", "r64.rangeintarray"), 4, kReadOnly, reads(1), list_range,
       "key start end", "Lists the ids from one rank to another, inclusive, counting from 0."},
      {named("r.bitcount", "r64.bitcount"), 2, kReadOnly | kFast, reads(1), count, "key",
       "Counts a bitmap's ids."},
      {named("r.min", "r64.min"), 2, kReadOnly | kFast, reads(1), extreme<&Roaring::min>, "key",
       "Returns the lowest id, or -1 if there is none."},
      {named("r.max", "r64.max"), 2, kReadOnly | kFast, reads(1), extreme<&Roaring::max>, "key",
       "Returns the highest id, or -1 if there is none."},
      {named("r.bitop", "r64.bitop"), -4, kWrite | kDenyOom, replaces(2) + reads(3, kLast), combine,
       "<AND | OR | XOR | DIFF> destkey key [key ...]",
       "Combines bitmaps, stores the result and returns how many ids it has."},
      {named("r.bitopcard", "r64.bitopcard"), -3, kReadOnly, reads(2, kLast), combined_count,
       "<AND | OR | XOR | DIFF> key [key ...]",
       "Counts the ids of a combination of bitmaps, and stores nothing."},
      {named("r.jaccard", "r64.jaccard"), 3, kReadOnly, reads(1, 2), jaccard, "key1 key2",
       "Returns the share of two bitmaps' ids that are in both, or 0 if they have none."},
      {named("r.export", "r64.export"), 2, kReadOnly, reads(1), export_bytes, "key",
       "Returns a bitmap in the portable format of Roaring libraries."},
      {named("r.import", "r64.import"), 3, kWrite | kDenyOom, replaces(1), import_bytes,
       "key bytes", "Replaces a bitmap with one given in the portable format."},
  };
};

}  // namespace

Family family32() { return {"roaring", RoaringHandlers<std::uint32_t>::kRows}; }
Family family64() { return {"roaring64", RoaringHandlers<std::uint64_t>::kRows}; }

}  // namespace cardis::commands::roaring
