#include "cardis/rdb/kinds.h"

#include <algorithm>
#include <utility>

#include "cardis/types/uv/counter.h"
#include "rdb/codecs.h"

namespace cardis::rdb {
namespace {

using types::Kind;

constexpr Upkeep kStringUpkeep{
    .compact = [](types::Value& value) { return value.as<types::String>()->compact(); }};

std::optional<Millis> counter_trim_point(const types::Value& value, const Clock& clock,
                                         Millis now) {
  return value.as<types::uv::Counter>()->droppable_until(clock, now);
}

Trimmed trim_counter(types::Value& value, std::string_view key, Millis until) {
  return {value.as<types::uv::Counter>()->drop_until(until),
          {"UV.APPLY", std::string(key), "TRIM", std::to_string(until)}};
}

constexpr KindRow kKindRows[] = {
    {.kind = Kind::kString, .native = &kStringCodec, .upkeep = kStringUpkeep},
    {.kind = Kind::kSet, .native = &kSetCodec},
    {.kind = Kind::kCounter,
     .module = &kCounterCodec,
     .upkeep = {.trim_point = counter_trim_point, .trim = trim_counter}},
    {.kind = Kind::kRoaring32, .module = &kRoaring32Codec},
    {.kind = Kind::kRoaring64, .module = &kRoaring64Codec},
    // Its numbers would start again, and new members would be taken for old ones wherever the
    // numbers are stored.
    {.kind = Kind::kDictionary, .module = &kDictionaryCodec, .upkeep = {.may_evict = false}},
    {.kind = Kind::kBloom, .module = &kBloomCodec},
};

constexpr bool is_in_place(const KindRow& row) {
  return &row - kKindRows == std::to_underlying(row.kind);
}
static_assert(std::size(kKindRows) == types::kKindCount &&
              std::ranges::all_of(kKindRows, is_in_place));

}  // namespace

std::span<const KindRow> kind_rows() { return kKindRows; }

const KindRow& row_of(Kind kind) { return kKindRows[std::to_underlying(kind)]; }

const NativeCodec* native_codec_for(Type layout) {
  for (const KindRow& row : kKindRows) {
    if (row.native && std::ranges::contains(row.native->layouts, layout)) return row.native;
  }
  return nullptr;
}

const Upkeep& upkeep_of(Kind kind) { return row_of(kind).upkeep; }

bool redis_reads(Kind kind) { return row_of(kind).native != nullptr; }

bool redis_reads_payload(std::string_view payload) {
  return !payload.empty() && native_codec_for(Type{static_cast<std::uint8_t>(payload.front())});
}

}  // namespace cardis::rdb
