#include "rdb/set_codec.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "cardis/base/crc64.h"
#include "cardis/base/error.h"

// Redis stores a set in one of three ways.
//   plain     a count, then that many strings
//   intset    one string: 32-bit width and count, then ascending integers of that width
//   listpack  one string: 32-bit size, 16-bit count (65535 if unknown), entries, then 0xff
// A listpack entry is a first byte that gives its kind, its content, then its own size so far in
// seven-bit groups. Integers are little-endian unless they begin in that first byte.
namespace cardis::rdb {
namespace {

using types::Set;

[[noreturn]] void fail_set() { throw InvalidInput("a set is damaged"); }

void add_new_member(Set& set, std::string_view member) {
  if (!set.add(member)) throw InvalidInput("a set holds a member twice");
}

std::int64_t sign_extended(std::uint64_t value, std::size_t bits) {
  return static_cast<std::int64_t>(value << (64 - bits)) >> (64 - bits);
}

std::int64_t read_set_integer(Decoder& in, std::size_t width) {
  std::uint64_t value = 0;
  std::memcpy(&value, in.take(width).data(), width);
  return sign_extended(value, 8 * width);
}

void read_plain_set(Decoder& in, Set& set) {
  const std::size_t count = in.count();
  Decoder ahead = in;  // the count is believed only once the members are seen to be there
  for (std::size_t i = 0; i < count; ++i) ahead.skip_string();
  set.reserve(count);
  Buffer scratch;
  for (std::size_t i = 0; i < count; ++i) add_new_member(set, in.string(scratch));
}

void read_intset(Decoder in, Set& set) {
  const std::size_t width = in.fixed<std::uint32_t>();
  const std::size_t count = in.fixed<std::uint32_t>();
  if ((width != 2 && width != 4 && width != 8) || in.remaining() != width * count) fail_set();
  while (in.remaining() > 0) add_new_member(set, std::to_string(read_set_integer(in, width)));
}

/// Integers are returned as text in `digits`.
std::string_view read_listpack_entry(Decoder& in, unsigned first, std::string& digits) {
  constexpr std::size_t kIntegerWidths[] = {2, 3, 4, 8};
  if (first < 0x80) return digits = std::to_string(first);
  if (first < 0xc0) return in.take(first & 0x3f);
  if (first < 0xe0) return digits = std::to_string(sign_extended(first << 8 | in.byte(), 13));
  if (first < 0xf0) return in.take((first & 0xf) << 8 | in.byte());
  if (first == 0xf0) return in.take(in.fixed<std::uint32_t>());
  if (first > 0xf4) fail_set();
  return digits = std::to_string(read_set_integer(in, kIntegerWidths[first - 0xf1]));
}

/// Reads groups until they spell `size`, since servers differ on how many groups some sizes take.
void skip_listpack_entry_size(Decoder& in, std::size_t size) {
  std::size_t spelled = 0;
  while (spelled < size) spelled = spelled << 7 | (in.byte() & 0x7f);
  if (spelled != size) fail_set();
}

void read_listpack(Decoder in, Set& set) {
  const std::size_t size = in.remaining();
  if (in.fixed<std::uint32_t>() != size) fail_set();
  const std::size_t count = in.fixed<std::uint16_t>();
  std::string digits;
  for (unsigned first = in.byte(); first != 0xff; first = in.byte()) {
    const std::size_t start = in.offset() - 1;
    add_new_member(set, read_listpack_entry(in, first, digits));
    skip_listpack_entry_size(in, in.offset() - start);
  }
  if (in.remaining() > 0 || (count != 0xffff && count != set.size())) fail_set();
}

/// The members in an order that does not depend on this process's hash. Sorting on a fixed digest
/// of each rarely has to touch the members themselves.
std::vector<std::pair<std::uint64_t, std::string_view>> in_canonical_order(const Set& set) {
  std::vector<std::pair<std::uint64_t, std::string_view>> members;
  members.reserve(set.size());
  set.for_each([&](std::string_view member) { members.emplace_back(crc64(member), member); });
  std::ranges::sort(members);
  return members;
}

}  // namespace

void write_set(Encoder& out, const Set& set, Style style) {
  out.length(set.size());
  if (style == Style::kQuick) {
    set.for_each([&](std::string_view member) { out.string(member); });
  } else {
    for (const auto& [digest, member] : in_canonical_order(set)) out.string(member);
  }
}

std::unique_ptr<Set> read_set(Decoder& in, Type type) {
  auto set = std::make_unique<Set>();
  Buffer scratch;
  if (type == Type::kSetIntset) {
    read_intset(Decoder(in.string(scratch)), *set);
  } else if (type == Type::kSetListpack) {
    read_listpack(Decoder(in.string(scratch)), *set);
  } else {
    read_plain_set(in, *set);
  }
  return set;
}

}  // namespace cardis::rdb
