#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "cardis/base/buffer.h"
#include "cardis/engine/plan.h"

namespace cardis::engine {

/// The commands between MULTI and EXEC, copied out of the input.
class CommandQueue {
 public:
  bool is_open() const { return open_; }
  void open() { open_ = true; }
  /// Drops the commands and leaves MULTI.
  void close();

  /// A command was refused, so EXEC will be. The queue keeps nothing from here on.
  void spoil();
  bool spoiled() const { return spoiled_; }

  void push(const Plan& plan, const resp::Request& request);
  std::size_t size() const { return items_.size(); }
  std::size_t bytes() const { return wire_.size(); }
  /// The union of the commands' flags.
  Flags flags() const { return flags_; }

  /// Whether the commands do nothing but read and write the keys that they name.
  bool touches_only_keys() const { return touches_only_keys_; }

  /// Calls `visit` with each command's plan and request.
  template <class Visitor>
  void for_each(Visitor visit) const {
    const std::string_view* args = args_.data();
    const char* wire = wire_.view().data();
    for (const Item& item : items_) {
      const std::string_view key = item.command->keys.is_lone() ? args[1] : std::string_view();
      visit(Plan{item.command, {key, item.stripe, item.position}},
            resp::Request{{args, item.argument_count}, {wire, item.wire_size}});
      args += item.argument_count;
      wire += item.wire_size;
    }
  }

 private:
  struct Item {
    const Command* command;
    std::uint32_t stripe;
    std::uint32_t position;
    std::size_t argument_count;
    std::size_t wire_size;
  };

  void drop_commands();
  void grow(std::size_t count);

  Buffer wire_;
  /// Views into wire_.
  std::vector<std::string_view> args_;
  std::vector<Item> items_;
  Flags flags_ = 0;
  bool touches_only_keys_ = true;
  bool open_ = false;
  bool spoiled_ = false;
};

}  // namespace cardis::engine
