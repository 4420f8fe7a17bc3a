// The commands that change counters. What they do depends on the clock, the default settings and
// the time-zone database, so they log its outcome, as UV.APPLY records, which depend on nothing.

#include <algorithm>
#include <memory>
#include <vector>

#include "cardis/base/error.h"
#include "cardis/commands/counter_defaults.h"
#include "cardis/engine/instance.h"
#include "cardis/types/hll/hash.h"
#include "cardis/types/uv/query.h"
#include "cardis/types/uv/range.h"
#include "commands/arguments/deadlines.h"
#include "commands/arguments/sketch_arguments.h"

namespace cardis::commands::counter_updates {
namespace {

namespace hll = types::hll;
namespace uv = types::uv;
using uv::Bucket;
using uv::Counter;

constexpr std::string_view kApply = "UV.APPLY";

/// An array that is on the stack unless it is long.
template <class Element>
class Scratch {
 public:
  explicit Scratch(std::size_t size)
      : long_(size > kShort ? size : 0), elements_(size > kShort ? long_.data() : short_, size) {}
  Scratch(const Scratch&) = delete;

  std::span<Element> operator*() const { return elements_; }

 private:
  static constexpr std::size_t kShort = 16;

  Element short_[kShort];
  std::vector<Element> long_;
  std::span<Element> elements_;
};

Found<Counter> find_existing(Call& call, std::string_view key) {
  const Found<Counter> counter = call.find<Counter>(key);
  if (!counter) throw CommandError("ERR no such key");
  return counter;
}

Found<Counter> create_counter(Call& call, std::string_view key, const uv::Options& options) {
  const Found<Counter> counter = call.create<Counter>(key, options);
  if (call.logging()) {
    call.log_as({kApply, key, "CREATE", Decimal(options.bucket).view(), options.zone.name(),
                 Decimal(options.retention).view(), Decimal(options.precision).view()});
  }
  return counter;
}

/// Like Call::edit(), and points `counter` at the result: a counter that is being read elsewhere is
/// replaced by its clone.
Counter& edit_counter(Call& call, Found<Counter>& counter) {
  Counter& edited = call.edit(counter);
  counter.value = &edited;
  return edited;
}

/// Frees the buckets that are known to have expired by `now`.
void trim(Call& call, Found<Counter>& counter, Millis now) {
  const std::optional<Millis> until = counter->droppable_until(call.instance.clock, now);
  if (!until) return;
  call.txn.dispose(edit_counter(call, counter).drop_until(*until));
  call.log_as({kApply, counter.entry->key(), "TRIM", Decimal(*until).view()});
}

/// Logs "UV.APPLY key operation start end operands...".
void log_span(Call& call, std::string_view key, std::string_view operation, uv::Interval span,
              Args operands) {
  if (!call.logging()) return;
  const Decimal start(span.start);
  const Decimal end(span.end);
  const auto head = {kApply, key, operation, start.view(), end.view()};
  const Scratch<std::string_view> record(head.size() + operands.size());
  std::ranges::copy(operands, std::ranges::copy(head, (*record).begin()).out);
  call.log_as(*record);
}

/// The bucket that an event belongs in, which like its counter may not exist yet. Takes the key and
/// the time from the arguments, and changes nothing on construction.
class Destination {
 public:
  explicit Destination(Call& call)
      : call_(call),
        key_(call.args.take()),
        found_(call.find<Counter>(key_)),
        now_(call.txn.now()) {
    if (!found_) planned_ = std::make_unique<Counter>(default_counter_options(call.settings));
    const Millis time = uv::event_instant(counter(), call.args.take(), now_);
    if (!counter().keeps(time, now_)) {
      // A clock that has just jumped ahead must not turn the events of the present away.
      const Millis earliest = call.instance.clock.earliest(counter().patience());
      if (time < counter().dropped_until() || !counter().keeps(time, earliest)) {
        uv::require_kept(counter(), time, now_, "the event is older than");
      }
      now_ = earliest;
    }
    bucket_ = counter().find(time);
    span_ = bucket_ ? bucket_->span() : counter().span_at(time);
  }

  const Counter& counter() const { return found_ ? *found_ : *planned_; }
  /// Null if it has no data yet. Not valid after update().
  const Bucket* bucket() const { return bucket_; }

  void create_if_missing() {
    if (!found_) found_ = create_counter(call_, key_, planned_->options());
  }

  /// Makes the change and logs it as `operation`.
  void update(FunctionRef<void(Bucket&)> change, std::string_view operation, Args operands) {
    if (!bucket_) make_room();
    edit_counter(call_, found_).update(span_, change);
    log_span(call_, key_, operation, span_, operands);
  }

 private:
  void make_room() {
    create_if_missing();
    trim(call_, found_, now_);
    found_->check_room();  // which cannot fail if there was anything to trim
    if (span_.start >= found_->dropped_until()) return;
    const Millis intact_from = std::min(found_->intact_from(now_), span_.start);
    edit_counter(call_, found_).reopen_from(intact_from);
    call_.log_as({kApply, key_, "REOPEN", Decimal(intact_from).view()});
  }

  Call& call_;
  std::string_view key_;
  Found<Counter> found_;
  std::unique_ptr<Counter> planned_;
  /// The time at which the counter keeps the event.
  Millis now_;
  const Bucket* bucket_ = nullptr;
  uv::Interval span_;
};

void convert_ids(Args texts, const Counter& counter, std::span<uv::Id> ids) {
  const int precision = counter.options().precision;
  for (std::size_t i = 0; i < texts.size(); ++i) ids[i] = uv::to_id(texts[i], precision);
}

/// A Redis sketch's registers at the counter's precision. Empty if the sketch is.
std::vector<std::uint8_t> registers_for(const Counter& counter, std::string_view sketch) {
  const int precision = counter.options().precision;
  if (precision == uv::kExact) throw InvalidInput("an EXACT counter cannot take in a sketch");
  if (precision > hll::kRedisPrecision) {
    throw InvalidInput("a Redis sketch has precision 14, and this counter needs " +
                       std::to_string(precision));
  }
  hll::Registers source{};
  if (!hll::is_sketch(sketch) || !hll::merge_into(source, sketch)) throw corrupt_sketch();
  const std::uint8_t highest = std::ranges::max(source);
  if (highest > hll::max_rank(hll::kRedisPrecision)) throw corrupt_sketch();
  if (highest == 0) return {};
  std::vector<std::uint8_t> registers(std::size_t{1} << precision);
  uv::fold_registers(registers, source);
  return registers;
}

int take_precision(Call& call) {
  const std::int64_t precision = call.args.take_integer();
  if (precision < hll::kMinPrecision || precision > hll::kMaxPrecision) {
    throw CommandError("ERR PRECISION must be from 10 to 18");
  }
  return static_cast<int>(precision);
}

uv::Options take_options(Call& call) {
  uv::Options options = default_counter_options(call.settings);
  bool exact = false;
  bool has_precision = false;
  while (!call.args.empty()) {
    if (call.args.eat("bucket")) {
      options.bucket = uv::parse_duration(call.args.take());
    } else if (call.args.eat("tz")) {
      options.zone = uv::Zone::named(call.args.take());
    } else if (call.args.eat("retention")) {
      options.retention = uv::parse_retention(call.args.take());
    } else if (call.args.eat("precision")) {
      options.precision = take_precision(call);
      has_precision = true;
    } else if (call.args.eat("exact")) {
      exact = true;
    } else {
      throw syntax_error();
    }
  }
  if (exact && has_precision) throw CommandError("ERR an EXACT counter has no PRECISION");
  if (exact) options.precision = uv::kExact;
  options.validate_choice();
  return options;
}

void uv_create(Call& call) {
  const std::string_view key = call.args.take();
  const uv::Options options = take_options(call);
  if (call.find<Counter>(key)) throw CommandError("ERR key already exists");
  create_counter(call, key, options);
  call.reply.ok();
}

void uv_alter(Call& call) {
  const std::string_view key = call.args.take();
  if (!call.args.eat("retention")) throw CommandError("ERR only RETENTION can be altered");
  const Millis retention = uv::parse_retention(call.args.take());
  Found<Counter> counter = find_existing(call, key);
  uv::Options altered = counter->options();
  altered.retention = retention;
  altered.validate_choice();

  trim(call, counter, call.txn.now());
  if (retention != counter->options().retention) {
    edit_counter(call, counter).set_retention(retention);
    call.log_as({kApply, key, "RETAIN", Decimal(retention).view()});
    trim(call, counter, call.txn.now());
  }
  call.reply.ok();
}

void uv_add(Call& call) {
  Destination destination(call);
  const Args texts = call.args.take_rest();
  const Scratch<uv::Id> ids(texts.size());
  convert_ids(texts, destination.counter(), *ids);

  // Only the ids from the first new one on need to be added and logged.
  std::size_t known = 0;
  if (const Bucket* bucket = destination.bucket()) {
    while (known < texts.size() && bucket->covers((*ids)[known])) ++known;
  }
  if (known == texts.size()) return call.reply.integer(0);
  destination.update([&](Bucket& bucket) { bucket.add((*ids).subspan(known)); }, "ADD",
                     texts.subspan(known));
  call.reply.integer(1);
}

void prefetch_for_add(const types::Value& value, Args args) {
  const auto* counter = value.as<Counter>();
  const Bucket* bucket = counter ? counter->buckets().newest() : nullptr;
  if (bucket && args.size() > 3) bucket->prefetch(hll::hash(args[3]));
}

void uv_import(Call& call) {
  Destination destination(call);
  const Found<types::String> source = find_sketch(call, call.args.take());
  if (!source) throw CommandError("ERR no such key: the sketch to import does not exist");
  const std::string_view sketch = source->view();
  const std::vector<std::uint8_t> registers = registers_for(destination.counter(), sketch);
  destination.create_if_missing();
  if (!registers.empty() && !(destination.bucket() && destination.bucket()->covers(registers))) {
    destination.update([&](Bucket& bucket) { bucket.merge(registers); }, "MERGE", {&sketch, 1});
  }
  call.reply.ok();
}

void uv_del(Call& call) {
  const std::string_view key = call.args.take();
  const Args ends = call.args.take(2);
  const Millis now = call.txn.now();
  const Found<Counter> counter = call.find<Counter>(key);
  if (!counter) {
    uv::parse_range(ends[0], ends[1], default_counter_options(call.settings).zone, now);
    return call.reply.integer(0);
  }
  const uv::Interval range = uv::whole_buckets(*counter, ends[0], ends[1], now);
  // Expired buckets go too, since they would count again if the clock was put back.
  const uv::Interval kept{std::max(range.start, counter->kept_from(now)), range.end};
  const std::size_t cleared = counter->buckets().tally(kept).buckets;
  if (counter->buckets().tally(range).buckets > 0) {
    call.txn.dispose(call.edit(counter).erase(range));
    log_span(call, key, "DEL", range, {});
  }
  call.reply.integer(cleared);
}

uv::Interval take_span(Call& call) { return {call.args.take_integer(), call.args.take_integer()}; }

void apply_creation(Call& call, std::string_view key) {
  uv::Options options;
  options.bucket = call.args.take_integer();
  options.zone = uv::Zone::stored(call.args.take());
  options.retention = call.args.take_integer();
  options.precision = call.args.eat("0") ? uv::kExact : take_precision(call);
  call.args.expect_end();
  if (call.find<Counter>(key)) throw CommandError("ERR key already exists");
  call.create<Counter>(key, options);
}

void apply_addition(Call& call, const Found<Counter>& counter) {
  const uv::Interval span = take_span(call);
  if (call.args.empty()) throw syntax_error();
  const Scratch<uv::Id> ids(call.args.remaining());
  convert_ids(call.args.take_rest(), *counter, *ids);
  counter->check_span(span);
  call.edit(counter).update(span, [&](Bucket& bucket) { bucket.add(*ids); });
}

void apply_merge(Call& call, const Found<Counter>& counter) {
  const uv::Interval span = take_span(call);
  const std::vector<std::uint8_t> registers = registers_for(*counter, call.args.take());
  call.args.expect_end();
  counter->check_span(span);
  if (registers.empty()) return;
  call.edit(counter).update(span, [&](Bucket& bucket) { bucket.merge(registers); });
}

/// Takes the last argument, a number from `min` to `max`.
Millis take_last_millis(Call& call, Millis min, Millis max = uv::kAllTime.end) {
  const Millis value = call.args.take_integer();
  call.args.expect_end();
  if (value < min || value > max) throw not_an_integer();
  return value;
}

void uv_apply(Call& call) {
  const std::string_view key = call.args.take();
  if (call.args.eat("create")) {
    apply_creation(call, key);
    return call.reply.ok();
  }
  const Found<Counter> counter = find_existing(call, key);
  if (call.args.eat("add")) {
    apply_addition(call, counter);
  } else if (call.args.eat("merge")) {
    apply_merge(call, counter);
  } else if (call.args.eat("del")) {
    const uv::Interval range = take_span(call);
    call.args.expect_end();
    call.txn.dispose(call.edit(counter).erase(range));
  } else if (call.args.eat("trim")) {
    const Millis until = take_last_millis(call, counter->dropped_until());
    call.txn.dispose(call.edit(counter).drop_until(until));
  } else if (call.args.eat("reopen")) {
    const Millis from = take_last_millis(call, uv::kAllTime.start, counter->dropped_until());
    call.edit(counter).reopen_from(from);
  } else if (call.args.eat("retain")) {
    const Millis retention = take_last_millis(call, 0);
    call.edit(counter).set_retention(retention);
  } else {
    throw syntax_error();
  }
  call.reply.ok();
}

constexpr Command kRows[] = {
    {"uv.create", -2, kWrite | kDenyOom, updates(1), uv_create,
     "key [BUCKET duration] [TZ zone] [RETENTION duration] [PRECISION precision | EXACT]",
     "Creates a counter: a timeline of buckets that count distinct ids."},
    {"uv.alter", 4, kWrite, updates(1), uv_alter, "key RETENTION duration",
     "Changes how long a counter keeps its buckets; `none` keeps them all."},
    {"uv.add", -4, kWrite | kDenyOom | kFast, updates(1), uv_add, "key time id [id ...]",
     "Adds ids to the bucket for a time, and replies 1 if that changed it.", prefetch_for_add},
    {"uv.import", 4, kWrite | kDenyOom, updates(1) + reads(3), uv_import, "key time hllkey",
     "Merges an ordinary sketch into the bucket for a time."},
    {"uv.del", 4, kWrite, updates(1), uv_del, "key from to",
     "Clears the buckets in a time range, and replies how many had data."},
    {"uv.apply", -4, kWrite | kDenyOom | kAdmin | kFast, updates(1), uv_apply,
     "key operation operand [operand ...]",
     "Repeats a change to a counter. Logs and replicas are sent it in place of the other writes."},
};

}  // namespace

Family family() { return {"uv", kRows}; }

}  // namespace cardis::commands::counter_updates
