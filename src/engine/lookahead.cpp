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
  const std::span plans(plans_.data(), requests.size());
  if (keyspace_.memory_usage() < kWorthPrefetching) return plans;
  // For a lone key there is no other miss to overlap with.
  if (plans.size() == 1 && (!plans[0].command || plans[0].command->keys.is_lone())) return plans;

  const std::span keys(keys_.data(), collect_keys(requests));
  prefetcher_.fetch(db, keys, [&](std::size_t key, const types::Value& value) {
    const std::size_t owner = owners_[key];
    const auto hook = plans_[owner].command->prefetch;
    (hook != nullptr ? hook : prefetch_string_start)(value, requests[owner].args);
  });
  return plans;
}

void Lookahead::resolve(std::span<const resp::Request> requests) {
  if (plans_.size() < requests.size()) plans_.resize(requests.size());
  const Command* command = nullptr;
  const store::Key* key = nullptr;
  Args previous;
  Plan* plan = plans_.data();
  for (const resp::Request& request : requests) {
    const Args args = request.args;
    const bool same_command = command != nullptr && !command->is_subcommand &&
                              args.size() == previous.size() && equal_bytes(args[0], previous[0]);
    if (!same_command) command = args.empty() ? nullptr : table_.resolve(args);
    plan->command = command;
    if (command != nullptr && command->keys.is_lone()) {
      const bool same_key = key != nullptr && equal_bytes(key->name, args[1]);
      plan->key = same_key ? store::Key(args[1], key->stripe, key->position) : store::Key(args[1]);
      key = &plan->key;
    }
    previous = args;
    ++plan;
  }
}

std::size_t Lookahead::collect_keys(std::span<const resp::Request> requests) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < requests.size() && count < keys_.size(); ++i) {
    const Plan& plan = plans_[i];
    if (plan.command == nullptr) continue;
    if (plan.command->keys.is_lone()) {
      keys_[count] = plan.key;
      owners_[count++] = i;
      continue;
    }
    plan.command->keys.for_each(requests[i].args, [&](std::string_view name, KeyRole) {
      if (count == keys_.size()) return;
      keys_[count] = store::Key(name);
      owners_[count++] = i;
    });
  }
  return count;
}

}  // namespace cardis::engine
