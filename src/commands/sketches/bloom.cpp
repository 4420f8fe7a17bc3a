// Replies follow those of the RedisBloom module, whose clients parse them.

#include <charconv>
#include <optional>
#include <span>
#include <vector>

#include "cardis/base/function_ref.h"
#include "cardis/rdb/dump.h"
#include "cardis/types/bloom/bloom.h"
#include "commands/family.h"

namespace cardis::commands::bloom {
namespace {

using types::Bloom;

/// BF.SCANDUMP gives the whole filter as one chunk, so a dump is never torn by a write, and a load
/// never leaves half a filter that denies its items.
constexpr std::int64_t kOnlyChunk = 1;
/// With its framing, such a filter fits in the longest argument that a server takes by default.
constexpr std::size_t kMostChunkBytes = std::size_t{511} << 20;

double take_error_rate(Call& call) {
  const std::string_view text = call.args.take();
  const char* const end = text.data() + text.size();
  double rate = 0;
  const auto [stop, error] = std::from_chars(text.data(), end, rate);
  if (error != std::errc{} || stop != end) throw CommandError("ERR bad error rate");
  return rate;
}

std::uint64_t take_bloom_capacity(Call& call) {
  const auto capacity = parse_integer<std::uint64_t>(call.args.take());
  if (!capacity) throw CommandError("ERR bad capacity");
  return *capacity;
}

/// The EXPANSION and NONSCALING options.
struct BloomGrowth {
  std::optional<std::uint64_t> given;
  bool fixed = false;

  /// Returns false if the next argument is neither.
  bool take_option(Call& call) {
    if (call.args.eat("nonscaling")) return fixed = true;
    if (!call.args.eat("expansion")) return false;
    given = parse_integer<std::uint64_t>(call.args.take());
    if (!given) throw CommandError("ERR bad expansion");
    return true;
  }

  std::uint64_t expansion() const { return fixed ? 0 : given.value_or(Bloom::Options().expansion); }
};

Found<Bloom> existing_filter(Call& call, std::string_view key) {
  const auto filter = call.find<Bloom>(key);
  if (!filter) throw CommandError("ERR not found");
  return filter;
}

Found<Bloom> filter_or_new(Call& call, std::string_view key, const Bloom::Options& options = {}) {
  const auto filter = call.find<Bloom>(key);
  return filter ? filter : call.create<Bloom>(key, options);
}

std::string_view describe_full(const Bloom& filter) {
  return filter.expansion() == 0 ? "ERR non scaling filter is full"
                                 : "ERR filter is full: it has 1024 layers";
}

/// Adds the remaining arguments, and tells `added` whether each was new. Stops and returns false at
/// the first new one that the filter has no room for.
bool add_to_filter(Call& call, const Found<Bloom>& filter, FunctionRef<void(bool)> added) {
  call.require_room(filter->memory_usage() + filter->bytes_to_add(call.args.remaining()),
                    filter->memory_usage());
  Bloom* edited = nullptr;
  for (const std::string_view item : call.args.take_rest()) {
    const Bloom::Hash hash(item);
    const bool is_new = !filter->contains(hash);
    if (is_new) {
      if (filter->full()) return false;
      if (edited == nullptr) edited = &call.edit(filter);
      edited->add(hash);
    }
    added(is_new);
  }
  return true;
}

/// The array is cut short by an error if the filter fills, so its length is known only afterwards.
void add_and_reply_array(Call& call, const Found<Bloom>& filter) {
  std::vector<bool> were_new;
  were_new.reserve(call.args.remaining());
  const bool fitted = add_to_filter(call, filter, [&](bool is_new) { were_new.push_back(is_new); });
  call.reply.array(were_new.size() + (fitted ? 0 : 1));
  for (const bool is_new : were_new) call.reply.boolean(is_new);
  if (!fitted) call.reply.error(describe_full(*filter));
}

void bf_reserve(Call& call) {
  const std::string_view key = call.args.take();
  Bloom::Options options{.error_rate = take_error_rate(call),
                         .capacity = take_bloom_capacity(call)};
  BloomGrowth growth;
  while (!call.args.empty()) {
    if (!growth.take_option(call)) throw syntax_error();
  }
  if (growth.fixed && growth.given > 0U) throw CommandError("ERR nonscaling filters cannot expand");
  options.expansion = growth.expansion();
  if (call.find<Bloom>(key)) throw CommandError("ERR item exists");
  call.create<Bloom>(key, options);
  call.reply.ok();
}

void bf_add(Call& call) {
  const auto filter = filter_or_new(call, call.args.take());
  if (!add_to_filter(call, filter, [&](bool is_new) { call.reply.boolean(is_new); })) {
    call.reply.error(describe_full(*filter));
  }
}

void bf_madd(Call& call) { add_and_reply_array(call, filter_or_new(call, call.args.take())); }

void bf_insert(Call& call) {
  const std::string_view key = call.args.take();
  Bloom::Options options;
  BloomGrowth growth;
  bool may_create = true;
  while (!call.args.eat("items")) {
    if (call.args.eat("capacity")) {
      options.capacity = take_bloom_capacity(call);
    } else if (call.args.eat("error")) {
      options.error_rate = take_error_rate(call);
    } else if (call.args.eat("nocreate")) {
      may_create = false;
    } else if (!growth.take_option(call)) {
      throw syntax_error();
    }
  }
  if (call.args.empty()) throw wrong_arity(call.command.name);
  options.expansion = growth.expansion();
  add_and_reply_array(call,
                      may_create ? filter_or_new(call, key, options) : existing_filter(call, key));
}

/// A key of another type holds no items, rather than being an error.
void bf_exists(Call& call) {
  const store::Entry* entry = call.txn.find(call.args.take());
  const Bloom* filter = entry != nullptr ? entry->value().as<Bloom>() : nullptr;
  for (const std::string_view item : call.args.take_rest()) {
    call.reply.boolean(filter != nullptr && filter->contains(Bloom::Hash(item)));
  }
}

void bf_mexists(Call& call) {
  call.reply.array(call.args.remaining() - 1);
  bf_exists(call);
}

void bf_card(Call& call) {
  const auto filter = call.find<Bloom>(call.args.take());
  call.reply.integer(filter ? filter->size() : 0);
}

struct BloomFigure {
  std::string_view option;
  std::string_view label;
  std::optional<std::uint64_t> value;
};

void reply_figures(Call& call, std::span<const BloomFigure> figures, bool labelled) {
  labelled ? call.reply.map(figures.size()) : call.reply.array(figures.size());
  for (const BloomFigure& figure : figures) {
    if (labelled) call.reply.status(figure.label);
    figure.value ? call.reply.integer(*figure.value) : call.reply.null();
  }
}

void bf_info(Call& call) {
  if (call.args.remaining() > 2) throw wrong_arity(call.command.name);
  const auto filter = existing_filter(call, call.args.take());
  const BloomFigure figures[] = {
      {"capacity", "Capacity", filter->capacity()},
      {"size", "Size", filter->memory_usage()},
      {"filters", "Number of filters", filter->layer_count()},
      {"items", "Number of items inserted", filter->size()},
      {"expansion", "Expansion rate",
       filter->expansion() > 0 ? std::optional(filter->expansion()) : std::nullopt},
  };
  if (call.args.empty()) return reply_figures(call, figures, true);
  for (const BloomFigure& figure : figures) {
    if (call.args.eat(figure.option)) {
      return reply_figures(call, {&figure, 1}, call.reply.protocol() == 3);
    }
  }
  throw CommandError("ERR Invalid info argument");
}

void bf_scandump(Call& call) {
  const auto filter = existing_filter(call, call.args.take());
  const std::int64_t iterator = call.args.take_integer();
  if (iterator != 0 && iterator != kOnlyChunk) throw CommandError("ERR invalid iterator");
  if (filter->memory_usage() > kMostChunkBytes) {
    throw CommandError("ERR a filter over 511 MiB cannot be dumped; copy a snapshot instead");
  }
  if (iterator == 0) call.expect_work(copying(2 * filter->memory_usage()));
  Buffer chunk;
  if (iterator == 0) rdb::dump(chunk, filter.entry->value());
  call.reply.array(2);
  call.reply.integer(iterator == 0 ? kOnlyChunk : 0);
  call.reply.bulk(chunk.view());
}

types::Value read_bloom_chunk(std::int64_t iterator, std::string_view chunk) {
  try {
    types::Value value = rdb::restore(chunk);
    if (iterator != kOnlyChunk || value.as<Bloom>() == nullptr) throw InvalidInput("not a chunk");
    return value;
  } catch (const InvalidInput&) {
    throw CommandError("ERR received bad data: only a chunk from Cardis's BF.SCANDUMP loads");
  }
}

void bf_loadchunk(Call& call) {
  const std::string_view key = call.args.take();
  const std::int64_t iterator = call.args.take_integer();
  call.find<Bloom>(key);  // refuses to replace another type
  call.txn.put(key, read_bloom_chunk(iterator, call.args.take()));
  call.reply.ok();
}

constexpr Command kRows[] = {
    {"bf.reserve", -4, kWrite | kDenyOom, updates(1), bf_reserve,
     "key error_rate capacity [EXPANSION expansion] [NONSCALING]",
     "Makes an empty Bloom filter with the given false-positive rate and first capacity."},
    {"bf.add", 3, kWrite | kDenyOom | kFast, updates(1), bf_add, "key item",
     "Adds an item to a Bloom filter, and tells whether it was new."},
    {"bf.madd", -3, kWrite | kDenyOom | kFast, updates(1), bf_madd, "key item [item ...]",
     "Adds items to a Bloom filter, and tells for each whether it was new."},
    {"bf.insert", -4, kWrite | kDenyOom, updates(1), bf_insert,
     "key [CAPACITY capacity] [ERROR error_rate] [EXPANSION expansion] [NOCREATE] [NONSCALING] "
     "ITEMS item [item ...]",
     "Adds items as BF.MADD does, with the settings to use if the filter has to be made."},
    {"bf.exists", 3, kReadOnly | kFast, reads(1), bf_exists, "key item",
     "Tells whether an item may have been added; a no is certain."},
    {"bf.mexists", -3, kReadOnly | kFast, reads(1), bf_mexists, "key item [item ...]",
     "Tells for each item whether it may have been added."},
    {"bf.card", 2, kReadOnly | kFast, reads(1), bf_card, "key",
     "Counts the items that a Bloom filter took as new."},
    {"bf.info", -2, kReadOnly | kFast, reads(1), bf_info,
     "key [CAPACITY | SIZE | FILTERS | ITEMS | EXPANSION]",
     "Describes a Bloom filter's capacity, bytes, layers, items and growth."},
    {"bf.scandump", 3, kReadOnly, reads(1), bf_scandump, "key iterator",
     "Returns a Bloom filter as one chunk for iterator 0, and then iterator 0 to mark the end."},
    {"bf.loadchunk", 4, kWrite | kDenyOom, updates(1), bf_loadchunk, "key iterator data",
     "Makes or replaces a Bloom filter from what BF.SCANDUMP returned on Cardis."},
};

}  // namespace

Family family() { return {"bf", kRows}; }

}  // namespace cardis::commands::bloom
