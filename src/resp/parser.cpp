#include "cardis/resp/parser.h"

#include <algorithm>
#include <optional>
#include <string>

#include "cardis/base/text.h"
#include "cardis/resp/encoding.h"

namespace cardis::resp {
namespace {

constexpr std::size_t kLongestLine = 64 * 1024;
constexpr std::int64_t kMostArguments = std::numeric_limits<std::int32_t>::max();
constexpr std::size_t kArgumentsKept = 64 * 1024;

struct LengthLine {
  const char* too_long;
  const char* invalid;
};
constexpr LengthLine kArrayLine{"too big mbulk count string", "invalid multibulk length"};
constexpr LengthLine kBulkLine{"too big bulk count string", "invalid bulk length"};

bool is_crlf(const char* bytes) { return std::memcmp(bytes, "\r\n", 2) == 0; }

/// A position in the input. The take_ methods return false when they need more of it.
class Cursor {
 public:
  explicit Cursor(std::string_view input) : at_(input.data()), end_(at_ + input.size()) {}

  const char* position() const { return at_; }

  /// Reads a line such as "*3" or "$12", whose marker has been checked.
  bool take_length(const LengthLine& line, std::int64_t& length) {
    if (left() >= 5) [[likely]] {
      const auto first = static_cast<unsigned>(at_[1] - '0');
      const auto second = static_cast<unsigned>(at_[2] - '0');
      if (first <= 9 && is_crlf(at_ + 2)) {
        length = first;
        at_ += 4;
        return true;
      }
      if (first - 1 <= 8 && second <= 9 && is_crlf(at_ + 3)) {
        length = first * 10 + second;
        at_ += 5;
        return true;
      }
    }
    const auto [size, value] = read_long_length({at_, left()}, line);
    at_ += size;
    length = value;
    return size != 0;
  }

  /// Stays where it was if the string is not all there.
  bool take_bulk(const Limits& limits, std::string_view& bulk) {
    if (left() == 0) return false;
    if (*at_ != '$') [[unlikely]] {
      throw ProtocolError(std::string("expected '$', got '") + *at_ + "'");
    }
    Cursor body = *this;
    std::int64_t declared = 0;
    if (!body.take_length(kBulkLine, declared)) return false;
    const auto length = static_cast<std::size_t>(declared);
    if (declared < 0 || length > limits.bulk_length) throw ProtocolError(kBulkLine.invalid);
    if (length > limits.unauthenticated_bulk_length) {
      throw ProtocolError("unauthenticated bulk length");
    }
    if (body.left() < length + 2) return false;
    if (!is_crlf(body.at_ + length)) throw ProtocolError("invalid CRLF in request");
    bulk = {body.at_, length};
    at_ = body.at_ + length + 2;
    return true;
  }

 private:
  std::size_t left() const { return static_cast<std::size_t>(end_ - at_); }

  /// Returns the line's size, 0 if it is unfinished, and its number.
  [[gnu::noinline]] static std::pair<std::size_t, std::int64_t> read_long_length(
      std::string_view rest, const LengthLine& line) {
    const std::size_t end = rest.substr(0, kLongestLine + 1).find('\r');
    if (end == std::string_view::npos && rest.size() > kLongestLine) {
      throw ProtocolError(line.too_long);
    }
    if (end == std::string_view::npos || end + 1 == rest.size()) return {0, 0};
    const auto length = parse_integer(rest.substr(1, end - 1));
    if (!length || rest[end + 1] != '\n') throw ProtocolError(line.invalid);
    return {end + 2, *length};
  }

  const char* at_;
  const char* end_;
};

/// Checks the part of an unfinished request that is new. Returns whether it is now whole.
bool catch_up(std::string_view input, Progress& progress, const Limits& limits) {
  Cursor cursor(input.substr(progress.checked_bytes));
  std::string_view bulk;
  while (progress.missing_arguments > 0 && cursor.take_bulk(limits, bulk)) {
    --progress.missing_arguments;
  }
  progress.checked_bytes = static_cast<std::size_t>(cursor.position() - input.data());
  return progress.missing_arguments == 0;
}

}  // namespace

std::span<const Request> Parser::parse(std::string_view input, Progress& progress,
                                       const Limits& limits, std::size_t most) {
  if (progress.missing_arguments > 0 && !catch_up(input, progress, limits)) return {};

  if (arguments_.capacity() > kArgumentsKept) arguments_ = std::vector<std::string_view>();
  requests_.clear();
  argument_ends_.clear();
  arguments_.clear();
  inline_requests_.clear();
  try {
    while (!input.empty() && requests_.size() < most) {
      const std::size_t taken =
          input.front() == '*' ? parse_array(input, progress, limits) : parse_inline(input, limits);
      if (taken == 0) break;
      input.remove_prefix(taken);
    }
  } catch (const ProtocolError&) {
    if (requests_.empty()) throw;
  }

  // Only now has arguments_ stopped moving.
  std::size_t begin = 0;
  for (std::size_t i = 0; i < requests_.size(); ++i) {
    requests_[i].args = Args(arguments_).subspan(begin, argument_ends_[i] - begin);
    begin = argument_ends_[i];
  }
  return requests_;
}

std::size_t Parser::parse_array(std::string_view input, Progress& progress, const Limits& limits) {
  Cursor cursor(input);
  const auto offset = [&] { return static_cast<std::size_t>(cursor.position() - input.data()); };

  std::int64_t declared = 0;
  if (!cursor.take_length(kArrayLine, declared)) return 0;
  if (declared > kMostArguments) throw ProtocolError(kArrayLine.invalid);
  auto missing = static_cast<std::size_t>(std::max<std::int64_t>(declared, 0));
  if (missing > limits.unauthenticated_arguments) {
    throw ProtocolError("unauthenticated multibulk length");
  }

  for (std::string_view bulk; missing > 0; --missing) {
    if (!cursor.take_bulk(limits, bulk)) {
      if (requests_.empty()) progress = {offset(), missing};
      return 0;
    }
    arguments_.emplace_back(bulk.data(), bulk.size());
  }
  Request& request = requests_.emplace_back();
  request.wire = {input.data(), offset()};
  request.input_size = offset();
  argument_ends_.push_back(arguments_.size());
  return offset();
}

std::size_t Parser::parse_inline(std::string_view input, const Limits& limits) {
  const std::size_t end = input.substr(0, kLongestLine + 1).find('\n');
  if (end == std::string_view::npos) {
    if (input.size() > kLongestLine) throw ProtocolError("too big inline request");
    return 0;
  }

  // Earlier requests of the batch point into the buffer, so it may move only while it is empty.
  // A word and its separator take two bytes at least, and append_command() reserves a header each.
  const std::size_t most_encoded = (end / 2 + 2) * (kLongestHeader + 2) + end;
  if (inline_requests_.empty()) inline_requests_.prepare(std::max(most_encoded, kLongestLine));
  if (inline_requests_.room() < most_encoded) return 0;

  const auto words = split_words(input.substr(0, end));
  if (!words) throw ProtocolError("unbalanced quotes in request");
  const std::size_t start = inline_requests_.size();
  append_command(inline_requests_, std::vector<std::string_view>(words->begin(), words->end()));

  Progress whole;
  parse_array(inline_requests_.view().substr(start), whole, {.bulk_length = limits.bulk_length});
  return requests_.back().input_size = end + 1;
}

}  // namespace cardis::resp
