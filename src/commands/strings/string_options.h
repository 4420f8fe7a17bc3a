#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "commands/arguments/deadlines.h"

// The options of SET and its relatives.
namespace cardis::commands::strings {

/// The reply to DIGEST: XXH3 in 16 hexadecimal digits.
std::string digest_of(std::string_view bytes);

/// IFEQ, IFNE, IFDEQ or IFDNE, with its operand.
struct Comparison {
  /// Takes one if it is next.
  static std::optional<Comparison> eat(Arguments& args);

  /// `value` is null for a missing key, which equals nothing.
  bool holds(const types::String* value) const;

  bool by_digest;
  bool wants_equal;
  std::string_view operand;
};

/// EX, PX, EXAT or PXAT, with its operand. That is read late, as Redis reports other faults first.
struct Lifetime {
  Millis deadline(const Call& call) const;

  TimeUnit unit;
  std::string_view amount;
};

struct Options {
  using Flags = unsigned;
  static constexpr Flags kIfMissing = 1U << 0;
  static constexpr Flags kIfPresent = 1U << 1;
  static constexpr Flags kCompare = 1U << 2;
  static constexpr Flags kGet = 1U << 3;
  static constexpr Flags kLifetime = 1U << 4;
  static constexpr Flags kKeepTtl = 1U << 5;
  static constexpr Flags kPersist = 1U << 6;

  /// Takes the remaining arguments. An option may be repeated; one that is not `allowed`, or that
  /// contradicts another, is a syntax error.
  static Options take(Arguments& args, Flags allowed);

  bool has(Flags any) const { return (given & any) != 0; }
  /// kNoDeadline if there is no lifetime.
  Millis deadline(const Call& call) const {
    return lifetime ? lifetime->deadline(call) : store::kNoDeadline;
  }

  Flags given = 0;
  std::optional<Comparison> comparison;
  std::optional<Lifetime> lifetime;
};

}  // namespace cardis::commands::strings
