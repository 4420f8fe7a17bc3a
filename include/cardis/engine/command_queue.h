#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "cardis/base/buffer.h"
#include "cardis/engine/command.h"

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

  void push(const Command& command, const resp::Request& request);
  std::size_t size() const { return items_.size(); }
  std::size_t bytes() const { return wire_.size(); }
  /// The union of the commands' flags.
  Flags flags() const { return flags_; }

  template <class Visitor>
  void for_each(Visitor visit) const {
    Args args = args_;
    std::string_view wire = wire_.view();
    for (const Item& item : items_) {
      visit(*item.command,
            resp::Request{args.first(item.argument_count), wire.substr(0, item.wire_size)});
      args = args.subspan(item.argument_count);
      wire.remove_prefix(item.wire_size);
    }
  }

 private:
  struct Item {
    const Command* command;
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
  bool open_ = false;
  bool spoiled_ = false;
};

}  // namespace cardis::engine
