#include "cardis/resp/parser.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <string>

#include "cardis/base/bytes.h"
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

/// A piece of a request, and where the input goes on: null if the piece is not all there.
template <class Value>
struct Piece {
  Value value;
  const char* next = nullptr;
};

/// Nearly every length line has one or two digits, and can be checked a word at a time. For any
/// other input this finds nothing.
template <char kMarker>
Piece<std::size_t> read_short_length(const char* at, const char* end) {
  if (end - at < 5) return {};
  // With the expected bytes taken away, only a digit's value is left.
  const std::uint32_t word = load_le<std::uint32_t>(at) ^ (kMarker | '0' << 8);
  const std::uint32_t only = std::rotr(word ^ ('\r' << 16 | '\n' << 24), 8);
  if (only <= 9) return {only, at + 4};
  const std::uint32_t tens = std::rotr(word & 0xffff, 8);
  const std::uint32_t units =
      (load_le<std::uint32_t>(at + 1) >> 8) ^ ('0' | '\r' << 8 | '\n' << 16);
  if (tens - 1 <= 8 && units <= 9) return {tens * 10 + units, at + 5};
  return {};
}

/// Reads a line such as "*3" or "$120", whose marker has been checked.
Piece<std::int64_t> read_length(const char* at, const char* end, const LengthLine& line) {
  const std::string_view rest(at, end);
  const std::size_t stop = rest.substr(0, kLongestLine + 1).find('\r');
  if (stop == std::string_view::npos && rest.size() > kLongestLine) {
    throw ProtocolError(line.too_long);
  }
  if (stop == std::string_view::npos || stop + 1 == rest.size()) return {};
  const auto length = parse_integer(rest.substr(1, stop - 1));
  if (!length || rest[stop + 1] != '\n') throw ProtocolError(line.invalid);
  return {*length, at + stop + 2};
}

[[gnu::noinline]] Piece<std::size_t> read_any_count(const char* at, const char* end) {
  const auto [declared, next] = read_length(at, end, kArrayLine);
  if (declared > kMostArguments) throw ProtocolError(kArrayLine.invalid);
  return {static_cast<std::size_t>(std::max<std::int64_t>(declared, 0)), next};
}

/// Returns the length of a bulk string that is all there, and where its bytes begin.
[[gnu::noinline]] Piece<std::size_t> read_any_bulk(const char* at, const char* end,
                                                   const Limits& limits) {
  if (at == end) return {};
  if (*at != '$') throw ProtocolError(std::string("expected '$', got '") + *at + "'");
  const auto [declared, body] = read_length(at, end, kBulkLine);
  if (body == nullptr) return {};
  const auto length = static_cast<std::size_t>(declared);
  if (declared < 0 || length > limits.bulk_length) throw ProtocolError(kBulkLine.invalid);
  if (length > limits.unauthenticated_bulk_length) {
    throw ProtocolError("unauthenticated bulk length");
  }
  if (static_cast<std::size_t>(end - body) < length + 2) return {};
  if (!is_crlf(body + length)) throw ProtocolError("invalid CRLF in request");
  return {length, body};
}

/// A position in the input. The take_ methods return false, and stay, when they need more of it.
class Cursor {
 public:
  Cursor(std::string_view input, const Limits& limits)
      : at_(input.data()),
        end_(at_ + input.size()),
        limits_(limits),
        longest_(std::min(limits.bulk_length, limits.unauthenticated_bulk_length)) {}

  const char* position() const { return at_; }

  bool take_count(std::size_t& count) {
    Piece<std::size_t> line = read_short_length<'*'>(at_, end_);
    if (line.next == nullptr) [[unlikely]] {
      line = read_any_count(at_, end_);
      if (line.next == nullptr) return false;
    }
    if (line.value > limits_.unauthenticated_arguments) {
      throw ProtocolError("unauthenticated multibulk length");
    }
    count = line.value;
    at_ = line.next;
    return true;
  }

  bool take_bulk(std::string_view& bulk) {
    auto [length, body] = read_short_length<'$'>(at_, end_);
    if (body == nullptr || length > longest_ ||
        static_cast<std::size_t>(end_ - body) < length + 2 || !is_crlf(body + length))
        [[unlikely]] {
      const Piece<std::size_t> any = read_any_bulk(at_, end_, limits_);
      if (any.next == nullptr) return false;
      length = any.value;
      body = any.next;
    }
    bulk = {body, length};
    at_ = body + length + 2;
    return true;
  }

 private:
  const char* at_;
  const char* const end_;
  const Limits& limits_;
  const std::size_t longest_;
};

/// Checks the part of an unfinished request that is new. Returns whether it is now whole.
bool catch_up(std::string_view input, Progress& progress, const Limits& limits) {
  Cursor cursor(input.substr(progress.checked_bytes), limits);
  std::string_view bulk;
  while (progress.missing_arguments > 0 && cursor.take_bulk(bulk)) {
    --progress.missing_arguments;
  }
  progress.checked_bytes = static_cast<std::size_t>(cursor.position() - input.data());
  return progress.missing_arguments == 0;
}

}  // namespace

std::span<const Request> Parser::parse(std::string_view input, Progress& progress,
                                       const Limits& limits, std::size_t most) {
  if (progress.missing_arguments > 0 && !catch_up(input, progress, limits)) return {};

  if (arguments_.size() > kArgumentsKept) arguments_ = std::vector<std::string_view>();
  request_count_ = argument_count_ = 0;
  inline_requests_.clear();
  try {
    while (!input.empty() && request_count_ < most) {
      const std::size_t taken = input.front() == '*' ? parse_arrays(input, progress, limits, most)
                                                     : parse_inline(input, limits);
      if (taken == 0) break;
      input.remove_prefix(taken);
    }
  } catch (const ProtocolError&) {
    if (request_count_ == 0) throw;
  }
  return std::span(requests_).first(request_count_);
}

std::size_t Parser::parse_arrays(std::string_view input, Progress& progress, const Limits& limits,
                                 std::size_t most) {
  Cursor cursor(input, limits);
  const char* start = input.data();
  const auto taken = [&] { return static_cast<std::size_t>(start - input.data()); };
  do {
    std::size_t count = 0;
    if (!cursor.take_count(count)) break;
    // Room is made for the arguments that have arrived, whatever the request declares.
    std::string_view* next = arguments_.data() + argument_count_;
    for (std::size_t missing = count; missing > 0; --missing, ++next) {
      if (next == arguments_.data() + arguments_.size()) [[unlikely]] {
        next = grow_arguments();
      }
      if (cursor.take_bulk(*next)) continue;
      if (request_count_ == 0)
        progress = {static_cast<std::size_t>(cursor.position() - start), missing};
      return taken();
    }
    const std::string_view wire(start, cursor.position());
    if (request_count_ == requests_.size()) requests_.emplace_back();
    requests_[request_count_++] = {{next - count, count}, wire, wire.size()};
    argument_count_ += count;
    start = cursor.position();
  } while (request_count_ < most && taken() < input.size() && *start == '*');
  return taken();
}

std::string_view* Parser::grow_arguments() {
  const std::size_t used = arguments_.size();
  arguments_.resize(std::max<std::size_t>(2 * used, 128));
  Args rest = arguments_;
  for (Request& request : std::span(requests_).first(request_count_)) {
    request.args = rest.first(request.args.size());
    rest = rest.subspan(request.args.size());
  }
  return arguments_.data() + used;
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
  parse_arrays(inline_requests_.view().substr(start), whole, {.bulk_length = limits.bulk_length},
               request_count_ + 1);
  return requests_[request_count_ - 1].input_size = end + 1;
}

}  // namespace cardis::resp
