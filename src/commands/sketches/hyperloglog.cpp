#include <optional>
#include <utility>

#include "cardis/engine/session.h"
#include "cardis/types/hll/registers.h"
#include "cardis/types/hll/self_test.h"
#include "commands/arguments/sketch_arguments.h"

namespace cardis::commands::hyperloglog {
namespace {

namespace hll = types::hll;
using types::String;

/// A log must replay to the same bytes whatever `hll-sparse-max-bytes` is by then. So replay always
/// uses the default, and a write that the default would have decided otherwise logs its outcome.
hll::SparseLimit sparse_limit(const Call& call) {
  if (call.session.origin == Origin::kReplay) return hll::SparseLimit();
  return hll::SparseLimit(call.settings.hll_sparse_max_bytes);
}

void log_if_limit_mattered(Call& call, const hll::SparseLimit& limit, std::string_view key,
                           const String& sketch) {
  if (limit.mattered()) call.log_as({"SET", key, sketch.view(), "KEEPTTL"});
}

Found<String> create_sketch(Call& call, std::string_view key) {
  return call.create<String>(key, hll::empty_sketch());
}

void pfadd(Call& call) {
  const std::string_view key = call.args.take();
  Found<String> sketch = find_sketch(call, key);
  const bool created = !sketch;
  if (created) sketch = create_sketch(call, key);

  hll::SparseLimit limit = sparse_limit(call);
  const auto edit = [&]() -> String& { return call.edit(sketch); };
  const hll::AddResult result = hll::add(*sketch, edit, call.args.take_rest(), limit);
  log_if_limit_mattered(call, limit, key, *sketch);
  if (result == hll::AddResult::kCorrupt) throw corrupt_sketch();
  call.reply.integer(created || result == hll::AddResult::kChanged ? 1 : 0);
}

void prefetch_for_add(const types::Value& value, Args args) {
  const auto* string = value.as<String>();
  if (string != nullptr && args.size() > 2) hll::prefetch(*string, args[2]);
}

std::uint64_t count_one(Call& call, std::string_view key) {
  const Found<String> sketch = find_sketch(call, key);
  if (!sketch) return 0;
  if (const auto cached = hll::cached_count(sketch->view())) return *cached;
  const auto edit = [&]() -> String& { return call.edit(sketch); };
  const std::optional<std::uint64_t> count =
      call.txn.writable() ? hll::count_and_cache(*sketch, edit) : hll::count(*sketch);
  if (!count) throw corrupt_sketch();
  return *count;
}

std::uint64_t count_union(Call& call, Args keys) {
  hll::Union merged;
  add_to_union(call, keys, merged);
  return merged.count();
}

void pfcount(Call& call) {
  const Args keys = call.args.take_rest();
  call.reply.integer(keys.size() == 1 ? count_one(call, keys[0]) : count_union(call, keys));
}

void pfmerge(Call& call) {
  const Args keys = call.args.take_rest();
  hll::Union merged;
  add_to_union(call, keys, merged);

  Found<String> destination = find_sketch(call, keys[0]);
  if (!destination) destination = create_sketch(call, keys[0]);
  hll::SparseLimit limit = sparse_limit(call);
  merged.store(call.edit(destination), limit);
  log_if_limit_mattered(call, limit, keys[0], *destination);
  call.reply.ok();
}

void switch_simd(Call& call) {
  const bool on = call.args.eat("on");
  if (!on && !call.args.eat("off")) throw CommandError("ERR Argument must be ON or OFF");
  hll::use_simd_target(on ? hll::simd_targets().front() : hll::simd_targets().back());
  call.reply.status(on ? "enabled" : "disabled");
}

hll::Registers registers_of(const String& sketch) {
  hll::Registers registers{};
  if (!hll::merge_into(registers, sketch.view())) throw corrupt_sketch();
  return registers;
}

/// Returns whether the sketch was sparse.
bool make_dense(Call& call, const Found<String>& sketch) {
  if (hll::is_dense(sketch->view())) return false;
  String dense(sketch->view());
  if (!hll::make_dense(dense)) throw corrupt_sketch();
  call.edit(sketch) = std::move(dense);
  return true;
}

void pfdebug(Call& call) {
  if (call.args.eat("simd")) return switch_simd(call);
  const Found<String> sketch = find_sketch(call, call.args.all()[2]);
  if (!sketch) throw CommandError("ERR The specified key does not exist");

  if (call.args.eat("encoding")) {
    call.reply.status(hll::is_dense(sketch->view()) ? "dense" : "sparse");
  } else if (call.args.eat("todense")) {
    call.reply.integer(make_dense(call, sketch) ? 1 : 0);
  } else if (call.args.eat("getreg")) {
    make_dense(call, sketch);
    call.reply.array(hll::kRegisters);
    for (const std::uint8_t value : registers_of(*sketch)) call.reply.integer(value);
  } else if (call.args.eat("decode")) {
    if (hll::is_dense(sketch->view())) throw CommandError("ERR HLL encoding is not sparse");
    call.reply.bulk(hll::describe_runs(sketch->view()));
  } else {
    throw CommandError("ERR Unknown PFDEBUG subcommand '" + std::string(call.args.take()) + "'");
  }
}

void pfselftest(Call& call) {
  if (const auto fault = hll::self_test()) throw CommandError("TESTFAILED " + *fault);
  call.reply.ok();
}

constexpr Command kRows[] = {
    {"pfadd", -2, kWrite | kDenyOom | kFast, updates(1), pfadd, "key [element [element ...]]",
     "Adds ids to a sketch, and replies 1 if that created or changed it.", prefetch_for_add},
    {"pfcount", -2, kReadOnly | kMayWrite | kFast, reads(1, kLast), pfcount, "key [key ...]",
     "Estimates how many distinct ids the sketches have seen between them."},
    {"pfmerge", -2, kWrite | kDenyOom, updates(1) + reads(2, kLast), pfmerge,
     "destkey [sourcekey [sourcekey ...]]", "Adds all that other sketches have seen to a sketch."},
    {"pfdebug", 3, kWrite | kDenyOom | kAdmin, updates(2), pfdebug, "subcommand key",
     "Inspects a sketch (ENCODING, DECODE), makes it dense (TODENSE, GETREG), or switches vector "
     "code (SIMD ON, SIMD OFF)."},
    {"pfselftest", 1, kAdmin, kNoKeys, pfselftest, "", "Checks the sketch code on this CPU."},
};

}  // namespace

Family family() { return {"hyperloglog", kRows}; }

}  // namespace cardis::commands::hyperloglog
