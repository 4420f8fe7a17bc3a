#include "cardis/engine/command_queue.h"

#include <algorithm>

namespace cardis::engine {
namespace {

constexpr std::size_t kQueueBytesKept = 16 * 1024;

/// The view of the same bytes in a copy of what starts at `from`.
std::string_view relocate(std::string_view view, const char* from, const char* to) {
  return {to + (view.data() - from), view.size()};
}

}  // namespace

void CommandQueue::close() {
  drop_commands();
  open_ = false;
  spoiled_ = false;
}

void CommandQueue::spoil() {
  drop_commands();
  spoiled_ = true;
}

void CommandQueue::push(const Plan& plan, const resp::Request& request) {
  if (spoiled_) return;
  if (wire_.room() < request.wire.size()) grow(request.wire.size());
  const char* copy = wire_.data() + wire_.size();
  wire_.append(request.wire);
  for (const std::string_view arg : request.args) {
    args_.push_back(relocate(arg, request.wire.data(), copy));
  }
  items_.emplace_back() = {plan.command, plan.key.stripe, plan.key.position, request.args.size(),
                           request.wire.size()};
  flags_ |= plan.command->flags;
  if (plan.command->keys.empty()) touches_only_keys_ = false;
}

void CommandQueue::drop_commands() {
  if (wire_.capacity() > kQueueBytesKept) {
    wire_ = {};
    args_ = decltype(args_)();
    items_ = decltype(items_)();
  }
  wire_.clear();
  args_.clear();
  items_.clear();
  flags_ = 0;
  touches_only_keys_ = true;
}

void CommandQueue::grow(std::size_t count) {
  Buffer larger;
  larger.prepare(wire_.size() + std::max(wire_.size(), count));
  larger.append(wire_.view());
  for (std::string_view& arg : args_) arg = relocate(arg, wire_.data(), larger.data());
  wire_ = std::move(larger);
}

}  // namespace cardis::engine
