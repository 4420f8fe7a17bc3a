#include <charconv>
#include <optional>

#include "cardis/types/bloom/bloom.h"
#include "commands/family.h"

namespace cardis::commands::bloom {
namespace {

using types::Bloom;

double take_error_rate(Call& call) {
  const std::string_view text = call.args.take();
  const char* const end = text.data() + text.size();
  double rate = 0;
  const auto [stop, error] = std::from_chars(text.data(), end, rate);
  if (error != std::errc{} || stop != end) throw CommandError("ERR Bad error rate");
  return rate;
}

std::uint64_t take_bloom_capacity(Call& call) {
  const auto capacity = parse_integer<std::uint64_t>(call.args.take());
  if (!capacity) throw CommandError("ERR Bad capacity");
  return *capacity;
}

/// The EXPANSION and NONSCALING options, which exclude each other.
class BloomGrowth {
 public:
  /// Returns false if the next argument is neither.
  bool take_option(Call& call) {
    if (call.args.eat("nonscaling")) return fixed_ = true;
    if (!call.args.eat("expansion")) return false;
    given_ = parse_integer<std::uint64_t>(call.args.take());
    if (!given_) throw CommandError("ERR Bad expansion");
    if (given_ == 0U) throw CommandError("ERR expansion should be greater or equal to 1");
    return true;
  }

  std::uint64_t expansion() const {
    if (fixed_ && given_) throw CommandError("ERR nonscaling filters cannot expand");
    return fixed_ ? 0 : given_.value_or(Bloom::Options().expansion);
  }

 private:
  std::optional<std::uint64_t> given_;
  bool fixed_ = false;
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

/// Adds the remaining arguments, with one reply for each.
void add_to_filter(Call& call, const Found<Bloom>& filter) {
  Bloom* edited = nullptr;
  for (const std::string_view item : call.args.take_rest()) {
    const Bloom::Hash hash(item);
    if (filter->contains(hash)) {
      call.reply.boolean(false);
    } else if (filter->full()) {
      call.reply.error(filter->expansion() == 0 ? "ERR nonscaling filter is full"
                                                : "ERR filter is full: it has 1024 layers");
    } else {
      if (edited == nullptr) edited = &call.edit(filter);
      edited->add(hash);
      call.reply.boolean(true);
    }
  }
}

void look_up_in_filter(Call& call, const Found<Bloom>& filter) {
  for (const std::string_view item : call.args.take_rest()) {
    call.reply.boolean(filter && filter->contains(Bloom::Hash(item)));
  }
}

void bf_reserve(Call& call) {
  const std::string_view key = call.args.take();
  Bloom::Options options{.error_rate = take_error_rate(call),
                         .capacity = take_bloom_capacity(call)};
  BloomGrowth growth;
  while (!call.args.empty()) {
    if (!growth.take_option(call)) throw syntax_error();
  }
  options.expansion = growth.expansion();
  if (call.find<Bloom>(key)) throw CommandError("ERR item exists");
  call.create<Bloom>(key, options);
  call.reply.ok();
}

void bf_add(Call& call) { add_to_filter(call, filter_or_new(call, call.args.take())); }

void bf_madd(Call& call) {
  call.reply.array(call.args.remaining() - 1);
  bf_add(call);
}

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
  call.reply.array(call.args.remaining());
  add_to_filter(call, may_create ? filter_or_new(call, key, options) : existing_filter(call, key));
}

void bf_exists(Call& call) { look_up_in_filter(call, call.find<Bloom>(call.args.take())); }

void bf_mexists(Call& call) {
  call.reply.array(call.args.remaining() - 1);
  bf_exists(call);
}

void bf_card(Call& call) {
  const auto filter = call.find<Bloom>(call.args.take());
  call.reply.integer(filter ? filter->size() : 0);
}

void bf_info(Call& call) {
  const auto filter = existing_filter(call, call.args.take());
  const struct {
    std::string_view option;
    std::string_view label;
    std::optional<std::uint64_t> value;
  } figures[] = {
      {"capacity", "Capacity", filter->capacity()},
      {"size", "Size", filter->memory_usage()},
      {"filters", "Number of filters", filter->layer_count()},
      {"items", "Number of items inserted", filter->size()},
      {"expansion", "Expansion rate",
       filter->expansion() > 0 ? std::optional(filter->expansion()) : std::nullopt},
  };
  const auto reply_value = [&](std::optional<std::uint64_t> value) {
    value ? call.reply.integer(*value) : call.reply.null();
  };

  if (call.args.remaining() > 1) throw wrong_arity(call.command.name);
  if (!call.args.empty()) {
    for (const auto& figure : figures) {
      if (call.args.eat(figure.option)) return reply_value(figure.value);
    }
    throw CommandError("ERR Invalid info argument");
  }
  call.reply.map(std::size(figures));
  for (const auto& figure : figures) {
    call.reply.status(figure.label);
    reply_value(figure.value);
  }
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
};

}  // namespace

Family family() { return {"bf", kRows}; }

}  // namespace cardis::commands::bloom
