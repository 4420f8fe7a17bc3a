// Strings as sequences of bytes and as numbers.

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <string>

#include "cardis/engine/session.h"
#include "commands/arguments/deadlines.h"
#include "commands/strings/growth.h"

namespace cardis::commands::string_edits {
namespace {

using types::String;

/// Longer than any long double in fixed notation.
constexpr std::size_t kLongestFloat = 5 * 1024;

/// Checks the size of a string before it grows. What the log holds was accepted once, and stays so.
void check_size(const Call& call, std::size_t size) {
  const std::size_t most = call.session.origin == Origin::kReplay
                               ? String::kMaxSize
                               : std::min(call.settings.proto_max_bulk_len, String::kMaxSize);
  if (size > most) {
    throw CommandError("ERR string exceeds maximum allowed size (proto-max-bulk-len)");
  }
}

String& edit_or_create(Call& call, std::string_view key, const Found<String>& found) {
  return call.edit(found ? found : call.create<String>(key));
}

std::string_view content(const Found<String>& found) { return found ? found->view() : ""; }

void length(Call& call) { call.reply.integer(content(call.find<String>(call.args.take())).size()); }

void getrange(Call& call) {
  const std::string_view key = call.args.take();
  const std::int64_t start = call.args.take_integer();
  const std::int64_t end = call.args.take_integer();
  const std::string_view bytes = content(call.find<String>(key));

  const auto position = [&](std::int64_t index) -> std::size_t {
    return index >= 0 ? index : std::max<std::int64_t>(index + std::ssize(bytes), 0);
  };
  const std::size_t first = position(start);
  const std::size_t last = position(end);
  const bool is_empty = (start < 0 && end < start) || first > last || first >= bytes.size();
  const std::string_view part = is_empty ? "" : bytes.substr(first, last - first + 1);
  call.expect_work(copying(part.size()));
  call.reply.bulk(part);
}

void setrange(Call& call) {
  const std::string_view key = call.args.take();
  const std::int64_t offset = call.args.take_integer();
  const std::string_view bytes = call.args.take();
  if (offset < 0) throw CommandError("ERR offset is out of range");
  const auto found = call.find<String>(key);
  if (bytes.empty()) return call.reply.integer(content(found).size());

  const std::size_t end = static_cast<std::size_t>(offset) + bytes.size();
  check_size(call, end);
  expect_growth(call, found, end);
  String& string = edit_or_create(call, key, found);
  string.resize(std::max(string.size(), end));
  std::ranges::copy(bytes, string.mutable_data() + offset);
  call.reply.integer(string.size());
}

void append(Call& call) {
  const std::string_view key = call.args.take();
  const std::string_view bytes = call.args.take();
  const auto found = call.find<String>(key);
  const std::size_t size = content(found).size() + bytes.size();
  check_size(call, size);
  expect_growth(call, found, size);
  String& string = edit_or_create(call, key, found);
  string.append(bytes);
  call.reply.integer(string.size());
}

void add_integer(Call& call, std::int64_t amount) {
  const std::string_view key = call.args.all()[1];
  const auto found = call.find<String>(key);
  std::int64_t sum = found ? to_integer(found->view()) : 0;
  if (__builtin_add_overflow(sum, amount, &sum)) {
    throw CommandError("ERR increment or decrement would overflow");
  }
  edit_or_create(call, key, found).assign(Decimal(sum).view());
  call.reply.integer(sum);
}

void incr(Call& call) { add_integer(call, 1); }
void decr(Call& call) { add_integer(call, -1); }
void incrby(Call& call) { add_integer(call, to_integer(call.args.all()[2])); }

void decrby(Call& call) {
  const std::int64_t amount = to_integer(call.args.all()[2]);
  if (amount == std::numeric_limits<std::int64_t>::min()) {
    throw CommandError("ERR decrement would overflow");
  }
  add_integer(call, -amount);
}

/// Whatever strtold() takes, but for NaN, leading space, and numbers too large or small to hold.
long double to_float(std::string_view text) {
  const std::string terminated(text.substr(0, kLongestFloat - 1));
  char* end = nullptr;
  errno = 0;
  const long double number = std::strtold(terminated.c_str(), &end);
  const bool lost = errno == ERANGE && (number == 0 || std::isinf(number));
  if (text.empty() || std::isspace(static_cast<unsigned char>(text[0])) != 0 || lost ||
      std::isnan(number) || end - terminated.c_str() != std::ssize(text)) {
    throw CommandError("ERR value is not a valid float");
  }
  return number;
}

/// Up to 17 decimal places, and never an exponent.
std::string to_text(long double number) {
  char digits[kLongestFloat];
  std::string text(digits, std::snprintf(digits, sizeof digits, "%.17Lf", number));
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text == "-0" ? "0" : text;
}

void incrbyfloat(Call& call) {
  const std::string_view key = call.args.take();
  const auto found = call.find<String>(key);
  const long double sum = (found ? to_float(found->view()) : 0) + to_float(call.args.take());
  if (!std::isfinite(sum)) throw CommandError("ERR increment would produce NaN or Infinity");
  const std::string text = to_text(sum);
  edit_or_create(call, key, found).assign(text);
  call.log_as({"SET", key, text, "KEEPTTL"});  // long double differs between CPUs
  call.reply.bulk(text);
}

constexpr Flags kQuickEdit = kWrite | kDenyOom | kFast;

constexpr Command kRows[] = {
    {"strlen", 2, kReadOnly | kFast, reads(1), length, "key", "Gives a string's length in bytes."},
    {"getrange", 4, kReadOnly, reads(1), getrange, "key start end",
     "Gives the bytes from start to end inclusive; negative positions count from the back."},
    {"substr", 4, kReadOnly, reads(1), getrange, "key start end", "The old name of GETRANGE."},
    {"setrange", 4, kWrite | kDenyOom, updates(1), setrange, "key offset value",
     "Overwrites part of a string, first padding it with zero bytes if it is too short."},
    {"append", 3, kQuickEdit, updates(1), append, "key value",
     "Adds bytes to the end of a string."},
    {"incr", 2, kQuickEdit, updates(1), incr, "key", "Adds one to an integer; a missing key is 0."},
    {"decr", 2, kQuickEdit, updates(1), decr, "key", "Subtracts one from an integer."},
    {"incrby", 3, kQuickEdit, updates(1), incrby, "key increment", "Adds to an integer."},
    {"decrby", 3, kQuickEdit, updates(1), decrby, "key decrement", "Subtracts from an integer."},
    {"incrbyfloat", 3, kQuickEdit, updates(1), incrbyfloat, "key increment",
     "Adds to a floating-point number."},
};

}  // namespace

Family family() { return {"string", kRows}; }

}  // namespace cardis::commands::string_edits
