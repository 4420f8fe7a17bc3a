#include "cardis/engine/command.h"

#include <bit>
#include <format>
#include <stdexcept>
#include <utility>

#include "cardis/engine/error.h"

namespace cardis::engine {
namespace {

constexpr std::size_t kLongestEcho = 128;

constexpr std::uint64_t kCaseBits = 0x2020'2020'2020'2020;

std::size_t name_hash(Ends ends) {
  return (((ends.head | kCaseBits) + 3 * (ends.tail | kCaseBits)) * 0x9e3779b97f4a7c15) >> 40;
}

[[gnu::noinline]] bool is_named(std::string_view lower_case, std::string_view name) {
  return std::ranges::equal(lower_case, name,
                            [](char known, char given) { return known == to_lower(given); });
}

/// Splits "config|get", so that subcommands sort directly after their command.
std::pair<std::string_view, std::string_view> name_parts(const Command& command) {
  const std::size_t bar = std::min(command.name.find('|'), command.name.size());
  return {command.name.substr(0, bar), command.name.substr(bar)};
}

/// Redis echoes C strings.
std::string_view echo(std::string_view text, std::size_t most = kLongestEcho) {
  return text.substr(0, std::min(most, text.find('\0')));
}

std::string unknown_command(Args args) {
  std::string message = std::format("ERR unknown command '{}'", echo(args[0]));
  if (args.size() == 1) return message;
  std::string shown;
  for (const std::string_view arg : args.subspan(1)) {
    if (shown.size() >= kLongestEcho) break;
    shown += std::format("'{}' ", echo(arg, kLongestEcho - shown.size()));
  }
  return message + ", with args beginning with: " + shown;
}

}  // namespace

CommandTable::CommandTable(std::span<const Family> families) {
  for (const Family& family : families) {
    for (const Command& command : family.commands) rows_.emplace_back(command).group = family.group;
  }
  std::ranges::sort(rows_, {}, name_parts);

  index_.resize(std::bit_ceil(8 * rows_.size()));
  index_mask_ = index_.size() - 1;
  Command* parent = nullptr;
  for (Command& row : rows_) {
    row.id = static_cast<std::size_t>(&row - rows_.data());
    if (name_parts(row).second.empty()) {
      parent = &row;
    } else if (parent != nullptr && parent->name == name_parts(row).first) {
      parent->subcommands = {parent + 1, &row + 1};
      row.is_subcommand = true;
    } else {
      throw std::logic_error(std::format("{} has no parent row", row.name));
    }

    if (find(row.name) != nullptr) throw std::logic_error(std::format("{} has two rows", row.name));
    const Ends lower(row.name);
    const Ends upper(to_upper(row.name));
    std::size_t slot = name_hash(lower);
    while (index_[slot & index_mask_].row != nullptr) ++slot;
    index_[slot & index_mask_] = {&row, lower, lower.head ^ upper.head, lower.tail ^ upper.tail};
  }
}

const Command* CommandTable::find(std::string_view name) const {
  if (name.empty()) return nullptr;
  const Ends ends(name);
  for (std::size_t at = name_hash(ends);; ++at) {
    const Slot& slot = index_[at & index_mask_];
    if (slot.row == nullptr) return nullptr;
    if ((ends.head | slot.head_letters) == slot.ends.head &&
        (ends.tail | slot.tail_letters) == slot.ends.tail && name.size() == slot.row->name.size() &&
        (name.size() <= sizeof ends || is_named(slot.row->name, name))) {
      return slot.row;
    }
  }
}

[[gnu::noinline]] const Command* CommandTable::identify(Args args) const {
  const Command* command = find(args[0]);
  // The spelling "config|get" names a row, but is no way to call it.
  if (command == nullptr || command->is_subcommand) return nullptr;
  if (command->subcommands.empty() || args.size() == 1) return command;
  for (const Command& subcommand : command->subcommands) {
    if (is_named(subcommand.name.substr(command->name.size() + 1), args[1])) return &subcommand;
  }
  return nullptr;
}

[[gnu::flatten]] const Command* CommandTable::resolve(Args args) const {
  const Command* command = find(args[0]);
  if (command != nullptr && (command->is_subcommand || !command->subcommands.empty()))
      [[unlikely]] {
    command = identify(args);
  }
  const bool runs = command != nullptr && command->handler && command->accepts(args.size());
  return runs ? command : nullptr;
}

std::string CommandTable::explain_refusal(Args args) const {
  if (const Command* command = identify(args)) return wrong_arity(command->name).what();
  const Command* parent = find(args[0]);
  if (parent == nullptr || parent->is_subcommand) return unknown_command(args);
  return std::format("ERR unknown subcommand '{}'. Try {} HELP.", echo(args[1]),
                     to_upper(parent->name));
}

}  // namespace cardis::engine
