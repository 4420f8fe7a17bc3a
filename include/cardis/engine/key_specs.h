#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "cardis/base/text.h"
#include "cardis/resp/request.h"

namespace cardis::engine {

/// The most that a command may do to a key.
enum class KeyRole : std::uint8_t {
  kRead,
  /// Reads it, and may change, create or remove it.
  kUpdate,
  /// Gives it a new value without using the old one.
  kReplace,
  /// Removes it without using its value.
  kRemove,
};

/// As a KeySpec's `last`: the last argument.
constexpr int kLast = -1;
/// As a KeySpec's `last`: the argument before `first` says how many keys there are.
constexpr int kCounted = -2;

/// A run of keys with one role. Positions count the command's name as 0.
struct KeySpec {
  KeyRole role = KeyRole::kRead;
  int first = 0;
  int last = 0;
  int step = 1;

  constexpr bool is_counted() const { return last == kCounted; }

  /// Calls `visit` with each of these keys in `args`, whose number the command accepts.
  template <class Visitor>
  void for_each(resp::Args args, Visitor visit) const {
    const std::int64_t size = std::ssize(args);
    std::int64_t end = last == kLast ? size : last + 1;
    if (is_counted()) {
      const auto count = parse_integer(args[static_cast<std::size_t>(first - 1)]);
      end = first + step * std::clamp<std::int64_t>(count.value_or(0), 0, size);
    }
    for (std::int64_t i = first; i < std::min(end, size); i += step) {
      visit(args[static_cast<std::size_t>(i)]);
    }
  }
};

/// All of a command's keys, written as in `replaces(1) + reads(2, kLast)`. Only the keys that a row
/// lists are locked.
class KeySpecs {
 public:
  constexpr KeySpecs() = default;
  constexpr explicit KeySpecs(KeySpec spec) : specs_{spec}, size_(1), is_lone_(spec.last == 1) {}

  /// `more` must name later arguments.
  consteval KeySpecs operator+(const KeySpecs& more) const {
    KeySpecs all = *this;
    for (const KeySpec& spec : more.specs()) all.specs_.at(all.size_++) = spec;
    all.is_lone_ = false;
    return all;
  }

  constexpr std::span<const KeySpec> specs() const { return {specs_.data(), size_}; }
  constexpr bool empty() const { return size_ == 0; }
  /// Whether the first argument is the only key.
  constexpr bool is_lone() const { return is_lone_; }

  /// Calls `visit` with each key in `args`, and its role.
  template <class Visitor>
  void for_each(resp::Args args, Visitor visit) const {
    for (const KeySpec& spec : specs()) {
      spec.for_each(args, [&](std::string_view key) { visit(key, spec.role); });
    }
  }

 private:
  std::array<KeySpec, 2> specs_{};
  std::uint8_t size_ = 0;
  bool is_lone_ = false;
};

/// Makes KeySpecs from one position, or from a first and a last.
struct KeysWithRole {
  KeyRole role;

  constexpr KeySpecs operator()(int position) const { return (*this)(position, position); }
  constexpr KeySpecs operator()(int first, int last, int step = 1) const {
    return KeySpecs({role, first, last, step});
  }
};

constexpr KeySpecs kNoKeys;
constexpr KeysWithRole reads{KeyRole::kRead};
constexpr KeysWithRole updates{KeyRole::kUpdate};
constexpr KeysWithRole replaces{KeyRole::kReplace};
constexpr KeysWithRole removes{KeyRole::kRemove};

}  // namespace cardis::engine
