#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "cardis/base/prefetch.h"
#include "cardis/types/bitmap/bitmap.h"
#include "commands/arguments/deadlines.h"
#include "commands/arguments/id_arguments.h"
#include "commands/strings/growth.h"

namespace cardis::commands::bitmaps {
namespace {

namespace bitmap = types::bitmap;

/// A fixed limit, 512 MiB's worth, so that no setting can make the log's commands fail.
using BitOffset = std::uint32_t;

BitOffset take_bit_offset(Call& call) {
  const auto offset = parse_integer<BitOffset>(call.args.take());
  if (!offset) throw CommandError("ERR bit offset is not an integer or out of range");
  return *offset;
}

std::string_view bytes_or_empty(Call& call, std::string_view key) {
  const auto string = call.find<types::String>(key);
  return string ? string->view() : "";
}

/// A range as given: inclusive, with negative positions counted from the end.
struct GivenBitRange {
  void take_unit(Arguments& args) {
    in_bits = args.eat("bit");
    if (!in_bits) args.eat("byte");
    args.expect_end();
  }

  std::optional<bitmap::Range> within(std::string_view bytes) const {
    const std::int64_t size = std::ssize(bytes) * (in_bits ? 8 : 1);
    const auto position = [size](std::int64_t given) {
      return std::max<std::int64_t>(0, given < 0 ? given + size : given);
    };
    const std::int64_t first = position(start);
    const std::int64_t last = std::min(position(end), size - 1);
    if (first > last) return std::nullopt;
    const std::uint64_t scale = in_bits ? 1 : 8;
    return bitmap::Range{first * scale, last * scale + scale - 1};
  }

  std::int64_t start = 0;
  std::int64_t end = -1;
  bool in_bits = false;
};

void setbit(Call& call) {
  const std::string_view key = call.args.take();
  const BitOffset offset = take_bit_offset(call);
  const bool value = take_bit(call);

  auto string = call.find<types::String>(key);
  expect_growth(call, string, offset / 8 + 1);
  if (!string) string = call.create<types::String>(key);
  const bool old = bitmap::get(string->view(), offset);
  if (old != value || offset / 8 >= string->size()) bitmap::set(call.edit(string), offset, value);
  call.reply.integer(old);
}

void getbit(Call& call) {
  const std::string_view key = call.args.take();
  const BitOffset offset = take_bit_offset(call);
  call.reply.integer(bitmap::get(bytes_or_empty(call, key), offset));
}

void prefetch_bit(const types::Value& value, Args args) {
  const auto* string = value.as<types::String>();
  const std::size_t byte = parse_integer<BitOffset>(args[2]).value_or(0) / 8;
  if (string != nullptr && byte < string->size()) prefetch_line(string->data() + byte);
}

void bitcount(Call& call) {
  const std::string_view key = call.args.take();
  GivenBitRange given;
  if (call.args.remaining() == 1 || call.args.remaining() > 3) throw syntax_error();
  if (!call.args.empty()) {
    given.start = call.args.take_integer();
    given.end = call.args.take_integer();
    given.take_unit(call.args);
  }
  const std::string_view bytes = bytes_or_empty(call, key);
  const auto range = given.within(bytes);
  if (range) call.expect_work(scanning((range->last - range->first) / 8));
  const bool backwards = given.start < 0 && given.end < given.start;
  call.reply.integer(range && !backwards ? bitmap::count(bytes, *range) : 0);
}

void bitpos(Call& call) {
  const std::string_view key = call.args.take();
  const std::int64_t value = call.args.take_integer();
  if (value != 0 && value != 1) throw CommandError("ERR The bit argument must be 1 or 0.");
  if (call.args.remaining() > 3) throw syntax_error();
  GivenBitRange given;
  if (!call.args.empty()) given.start = call.args.take_integer();
  const bool open_ended = call.args.empty();
  if (!open_ended) {
    const std::string_view end = call.args.take();
    given.take_unit(call.args);
    given.end = to_integer(end);
  }

  const auto string = call.find<types::String>(key);
  if (!string) return call.reply.integer(value == 0 ? 0 : -1);
  const auto range = given.within(string->view());
  if (!range) return call.reply.integer(-1);
  call.expect_work(scanning((range->last - range->first) / 8));
  if (const auto found = bitmap::find(string->view(), *range, value == 1)) {
    return call.reply.integer(*found);
  }
  // With no end given, the zeros that follow the string count.
  value == 0 && open_ended ? call.reply.integer(range->last + 1) : call.reply.integer(-1);
}

bitmap::Operation bit_operation_named(std::string_view name, std::size_t sources) {
  using enum bitmap::Operation;
  static constexpr struct {
    std::string_view name;
    bitmap::Operation operation;
    std::size_t least_sources;
  } kOperators[] = {
      {"AND", kAnd, 1},          {"OR", kOr, 1},
      {"XOR", kXor, 1},          {"NOT", kNot, 1},
      {"ONE", kExactlyOne, 1},   {"DIFF", kOnlyFirst, 2},
      {"DIFF1", kOnlyOthers, 2}, {"ANDOR", kFirstAndOthers, 2},
  };
  for (const auto& known : kOperators) {
    if (!equals_ignoring_case(name, known.name)) continue;
    if (known.operation == kNot && sources != 1) {
      throw CommandError("ERR BITOP NOT must be called with a single source key.");
    }
    if (sources < known.least_sources) {
      throw CommandError("ERR BITOP " + std::string(known.name) +
                         " must be called with at least two source keys.");
    }
    return known.operation;
  }
  throw syntax_error();
}

/// Redis 7 and Valkey lack the others, and as replicas they would skip them.
bool is_in_every_peer(bitmap::Operation operation) {
  using enum bitmap::Operation;
  return operation == kAnd || operation == kOr || operation == kXor || operation == kNot;
}

void bitop(Call& call) {
  const std::string_view name = call.args.take();
  const std::string_view destination = call.args.take();
  const bitmap::Operation operation = bit_operation_named(name, call.args.remaining());
  std::vector<std::string_view> sources;
  for (const std::string_view key : call.args.take_rest()) {
    call.expect_work(scanning(sources.emplace_back(bytes_or_empty(call, key)).size()));
  }

  types::String result = bitmap::combine(operation, sources);
  call.reply.integer(result.size());
  if (result.size() > 0) {
    if (!is_in_every_peer(operation)) call.log_as({"SET", destination, result.view()});
    call.txn.put(destination, std::move(result));
  } else if (const store::Entry* old = call.txn.peek(destination)) {
    erase_and_log(call, *old);
  }
}

constexpr Command kRows[] = {
    {"setbit", 4, kWrite | kDenyOom | kFast, updates(1), setbit, "key offset value",
     "Sets or clears one bit of a string, and returns what it was.", prefetch_bit},
    {"getbit", 3, kReadOnly | kFast, reads(1), getbit, "key offset", "Returns one bit of a string.",
     prefetch_bit},
    {"bitcount", -2, kReadOnly, reads(1), bitcount, "key [start end [BYTE | BIT]]",
     "Counts the bits that are set in a string, or in a range of it."},
    {"bitpos", -3, kReadOnly, reads(1), bitpos, "key bit [start [end [BYTE | BIT]]]",
     "Finds the first bit with the given value."},
    {"bitop", -4, kWrite | kDenyOom, replaces(2) + reads(3, kLast), bitop,
     "<AND | OR | XOR | NOT | DIFF | DIFF1 | ANDOR | ONE> destkey key [key ...]",
     "Combines strings bit by bit, stores the result and returns its length."},
};

}  // namespace

Family family() { return {"bitmap", kRows}; }

}  // namespace cardis::commands::bitmaps
