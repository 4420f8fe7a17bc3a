#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>

#include "commands/family.h"

// What the commands that set deadlines share.
namespace cardis::commands {

/// An integer as text, without an allocation.
class Decimal {
 public:
  explicit Decimal(std::int64_t number)
      : size_(std::to_chars(digits_.begin(), digits_.end(), number).ptr - digits_.begin()) {}
  std::string_view view() const { return {digits_.data(), size_}; }

 private:
  std::array<char, 20> digits_;
  std::size_t size_;
};

/// A way to state a time.
struct TimeUnit {
  Millis millis;
  bool from_now;

  bool operator==(const TimeUnit&) const = default;
};
constexpr TimeUnit kSecondsFromNow{1000, true};
constexpr TimeUnit kMillisFromNow{1, true};
constexpr TimeUnit kUnixSeconds{1000, false};
constexpr TimeUnit kUnixMillis{1, false};

inline CommandError invalid_expire_time(const Call& call) {
  return CommandError("ERR invalid expire time in '" + std::string(call.command.name) +
                      "' command");
}

inline Millis to_deadline(const Call& call, std::int64_t amount, TimeUnit unit) {
  Millis deadline = 0;
  if (__builtin_mul_overflow(amount, unit.millis, &deadline) ||
      __builtin_add_overflow(deadline, unit.from_now ? call.txn.now() : 0, &deadline)) {
    throw invalid_expire_time(call);
  }
  return deadline;
}

inline void erase_and_log(Call& call, const store::Entry& entry) {
  call.log_as({"DEL", entry.key()});
  call.txn.erase(entry);
}

/// Sets a deadline, or removes the key if it has passed, and logs which of the two it did.
inline void expire_at(Call& call, const store::Entry& entry, Millis deadline) {
  if (call.txn.is_due(deadline)) return erase_and_log(call, entry);
  call.txn.set_deadline(entry, std::max<Millis>(deadline, 0));
  if (call.logging()) call.log_as({"PEXPIREAT", entry.key(), Decimal(deadline).view()});
}

}  // namespace cardis::commands
