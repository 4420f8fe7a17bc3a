#include "rdb/foreign_types.h"

#include <format>

#include "cardis/base/error.h"

namespace cardis::rdb {
namespace {

// Layouts are written as patterns, with one letter for each primitive:
//   s  a string        l  a length        8  eight bytes        i  a stream id of sixteen bytes
//   t  a score as text
//   (...)  a count, then that many repeats of what is inside
struct ForeignLayout {
  Type type;
  std::string_view name;
  std::string_view pattern;
};

// A stream is its packed nodes, its counters, then its groups. A group has a name, a position, its
// pending entries and its consumers. Later layouts add counters, times and idempotent producers.
constexpr ForeignLayout kForeignLayouts[] = {
    {Type::kList, "list", "(s)"},
    {Type::kListZiplist, "list", "s"},
    {Type::kListOfZiplists, "list", "(s)"},
    {Type::kListOfListpacks, "list", "(ls)"},
    {Type::kSortedSetText, "zset", "(st)"},
    {Type::kSortedSet, "zset", "(s8)"},
    {Type::kSortedSetZiplist, "zset", "s"},
    {Type::kSortedSetListpack, "zset", "s"},
    {Type::kHash, "hash", "(ss)"},
    {Type::kHashZipmap, "hash", "s"},
    {Type::kHashZiplist, "hash", "s"},
    {Type::kHashListpack, "hash", "s"},
    {Type::kHashWithDeadlines, "hash", "(lss)"},
    {Type::kHashListpackWithDeadlines, "hash", "s"},
    {Type::kHashWithFirstDeadline, "hash", "8(lss)"},
    {Type::kHashListpackWithFirstDeadline, "hash", "8s"},
    {Type::kStream, "stream", "(ss)lll(sll(i8l)(s8(i)))"},
    {Type::kStreamWithOffsets, "stream", "(ss)llllllll(slll(i8l)(s8(i)))"},
    {Type::kStreamWithActivity, "stream", "(ss)llllllll(slll(i8l)(s88(i)))"},
    {Type::kStreamWithProducers, "stream", "(ss)llllllll(slll(i8l)(s88(i)))ll(s(sll))ll"},
    {Type::kStreamWithRejections, "stream", "(ss)llllllll(slll(i8l)(s88(i))(i))ll(s(sll))ll"},
};
constexpr std::string_view kValkeyHashWithDeadlines = "(ss8)";

/// The position of the bracket that closes the one at `open`.
std::size_t closing_bracket(std::string_view pattern, std::size_t open) {
  std::size_t at = open + 1;
  while (pattern[at] != ')') at = (pattern[at] == '(' ? closing_bracket(pattern, at) : at) + 1;
  return at;
}

void skip_text_score(Decoder& in) {
  constexpr std::uint8_t kFirstNonFinite = 253;
  if (const std::uint8_t size = in.byte(); size < kFirstNonFinite) in.take(size);
}

void skip_pattern(Decoder& in, std::string_view pattern) {
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const char step = pattern[at];
    if (step == 's') in.skip_string();
    if (step == 'l') in.length();
    if (step == '8') in.take(8);
    if (step == 'i') in.take(16);
    if (step == 't') skip_text_score(in);
    if (step == '(') {
      const std::size_t close = closing_bracket(pattern, at);
      const std::string_view item = pattern.substr(at + 1, close - at - 1);
      for (std::size_t left = in.count(); left > 0; --left) skip_pattern(in, item);
      at = close;
    }
  }
}

/// An array is a count, an optional insert position, then each element's index, kind and content.
void skip_array(Decoder& in) {
  constexpr std::string_view kElementPatterns[] = {"s", "8", "8", "s"};
  const std::size_t count = in.count();
  if (in.length() != 0) in.length();
  for (std::size_t i = 0; i < count; ++i) {
    in.length();
    const std::uint64_t kind = in.length();
    if (kind >= std::size(kElementPatterns)) throw InvalidInput("an array element is damaged");
    skip_pattern(in, kElementPatterns[kind]);
  }
}

}  // namespace

std::string_view skip_foreign_value(Decoder& in, Type type, unsigned version) {
  if (type == Type::kArray) {
    skip_array(in);
    return "array";
  }
  for (const ForeignLayout& layout : kForeignLayouts) {
    if (layout.type != type) continue;
    const bool valkey_hash = version == kValkeyVersion && type == Type::kHashWithDeadlines;
    skip_pattern(in, valkey_hash ? kValkeyHashWithDeadlines : layout.pattern);
    return layout.name;
  }
  throw InvalidInput(std::format("{} is not a known type or opcode", static_cast<int>(type)));
}

}  // namespace cardis::rdb
