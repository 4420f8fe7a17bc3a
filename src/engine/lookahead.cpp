#include "cardis/engine/lookahead.h"

#include "cardis/base/bytes.h"
#include "cardis/base/prefetch.h"

namespace cardis::engine {
namespace {

/// Less data than this stays in the CPU's cache by itself.
constexpr std::size_t kWorthPrefetching = 512 * 1024;

void prefetch_string_start(const types::Value& value, Args /*args*/) {
  if (const auto* string = value.as<types::String>()) {
    prefetch_line(string->data());
    prefetch_line(string->data() + std::min<std::size_t>(string->size(), 64));
  }
}

}  // namespace

std::span<const Plan> Lookahead::survey(int db, std::span<const resp::Request> requests) {
  resolve(requests);
  if (keyspace_.memory_usage() < kWorthPrefetching) return plans_;
  // For a lone key there is no other miss to overlap with.
  if (requests.size() == 1 && (!plans_[0].command || plans_[0].command->keys.last == 1))
    return plans_;

  const std::span keys(keys_.data(), collect_keys(requests));
  prefetcher_.fetch(db, keys, [&](std::size_t key, const types::Value& value) {
    const std::size_t owner = owners_[key];
    const auto hook = plans_[owner].command->prefetch;
    (hook != nullptr ? hook : prefetch_string_start)(value, requests[owner].args);
  });
  return plans_;
}

void Lookahead::resolve(std::span<const resp::Request> requests) {
  plans_.resize(requests.size());
  const Command* previous = nullptr;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    const Args args = requests[i].args;
    const bool repeats = previous != nullptr && !previous->is_subcommand &&
                         args.size() == requests[i - 1].args.size() &&
                         equal_bytes(args[0], requests[i - 1].args[0]);
    if (!repeats) previous = args.empty() ? nullptr : table_.resolve(args);
    plans_[i] = {previous};
  }
}

std::size_t Lookahead::collect_keys(std::span<const resp::Request> requests) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < requests.size() && count < keys_.size(); ++i) {
    Plan& plan = plans_[i];
    if (plan.command == nullptr) continue;
    if (plan.command->keys.last == 1) plan.key = &keys_[count];
    plan.command->for_each_key(requests[i].args, [&](std::string_view name) {
      if (count == keys_.size()) return;
      const bool repeats = count > 0 && equal_bytes(keys_[count - 1].name, name);
      keys_[count] = repeats ? keys_[count - 1] : store::Key(name);
      owners_[count++] = i;
    });
  }
  return count;
}

}  // namespace cardis::engine
