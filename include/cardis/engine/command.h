#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cardis/base/bytes.h"
#include "cardis/engine/key_specs.h"
#include "cardis/resp/request.h"
#include "cardis/types/value.h"

namespace cardis::engine {

using resp::Args;

class Call;

using Flags = std::uint32_t;
/// Changes data, so it is refused where writes are.
constexpr Flags kWrite = 1U << 0;
/// Reads keys. Its lookups count as keyspace hits and misses. Outside EXEC, it shares its locks and
/// may be started over, if it is not kFast or is given a list of keys.
constexpr Flags kReadOnly = 1U << 1;
/// May take more memory, so it evicts, or is refused, above maxmemory.
constexpr Flags kDenyOom = 1U << 2;
/// A read that changes a key too if Transaction::writable() says it may, as PFCOUNT does.
constexpr Flags kMayWrite = 1U << 3;
/// Constant time for a short request, so it is timed only now and then.
constexpr Flags kFast = 1U << 4;
constexpr Flags kAdmin = 1U << 5;
/// Allowed before authentication.
constexpr Flags kNoAuth = 1U << 6;
/// Refused inside MULTI.
constexpr Flags kNoMulti = 1U << 7;
/// Runs at once inside MULTI instead of being queued.
constexpr Flags kUnqueued = 1U << 8;
/// Locks the whole keyspace.
constexpr Flags kAllKeys = 1U << 9;
/// Locks stripes one at a time by itself, as SCAN does. Inside EXEC it locks them all.
constexpr Flags kRoaming = 1U << 10;
/// Its arguments may hold a password, and are kept out of the slow log.
constexpr Flags kSecret = 1U << 11;
/// EXEC: it takes the keys and flags of the queued commands.
constexpr Flags kRunsQueue = 1U << 12;
/// Allowed on a RESP2 connection that is subscribed to a channel.
constexpr Flags kWhileListening = 1U << 13;
/// Allowed while the data loads. It must lock no stripe, since the loader holds them all.
constexpr Flags kWhileLoading = 1U << 20;

/// One row of the command table. It drives dispatch, locking, refusals, COMMAND and the manual.
struct Command {
  /// Lower case. A subcommand is "config|get", and needs a row "config" too. That row's handler, if
  /// it has one, runs when no subcommand is given.
  std::string_view name;
  /// The number of arguments with the name; negative means at least that many.
  int arity;
  Flags flags;
  KeySpecs keys;
  void (*handler)(Call&);
  /// What follows the name, as in "key seconds [NX | XX]" or "key [element [element ...]]".
  std::string_view syntax;
  /// One sentence.
  std::string_view summary;
  /// Optional: issues CPU prefetches for the parts of a key's value, of any type, that the handler
  /// will touch. Without it the start of a string or object is fetched.
  void (*prefetch)(const types::Value& value, Args args) = nullptr;

  // Filled in by CommandTable.
  std::string_view group;
  std::size_t id = 0;
  bool is_subcommand = false;
  std::span<const Command> subcommands;

  /// How many of a request's words name the command.
  std::size_t name_words() const { return is_subcommand ? 2 : 1; }
  bool has(Flags any) const { return (flags & any) != 0; }
  bool accepts(std::size_t count) const {
    const auto given = static_cast<std::int64_t>(count);
    return arity >= 0 ? given == arity : given >= -arity;
  }
};

/// The rows of one source file.
struct Family {
  /// Redis's name for the group where it has one: "string", "generic", "hyperloglog" and so on.
  std::string_view group;
  std::span<const Command> commands;
};

/// Immutable once built, so threads share it.
class CommandTable {
 public:
  explicit CommandTable(std::span<const Family> families);
  CommandTable(const CommandTable&) = delete;

  /// Every row, subcommands too, sorted by name. A row's id is its index here.
  std::span<const Command> rows() const { return rows_; }

  /// A command or "command|subcommand" by name in any case; null if there is none.
  const Command* find(std::string_view name) const;

  /// The row that would run `args`. Null if there is none or the arity is wrong.
  const Command* resolve(Args args) const;
  /// The row that `args` names, whatever their number. Null if there is none.
  const Command* identify(Args args) const;
  /// Redis's error for `args` that resolve() refused.
  std::string explain_refusal(Args args) const;

 private:
  struct Slot {
    const Command* row = nullptr;
    /// Of the name in lower case.
    Ends ends;
    /// The bits in which another case would differ.
    std::uint64_t head_letters = 0;
    std::uint64_t tail_letters = 0;
  };

  std::vector<Command> rows_;
  /// Open addressing over the rows.
  std::vector<Slot> index_;
  std::size_t index_mask_ = 0;
};

}  // namespace cardis::engine
