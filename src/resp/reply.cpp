#include "cardis/resp/reply.h"

#include <string>

#include "cardis/base/text.h"
#include "cardis/resp/parser.h"

namespace cardis::resp {
namespace {

constexpr int kDeepestReply = 32;

std::int64_t reply_number(std::string_view line) {
  const std::optional<std::int64_t> number = parse_integer(line);
  if (!number) throw ProtocolError("invalid number in a reply");
  return *number;
}

std::optional<Reply> take_nested_reply(std::string_view& input, int depth);

std::optional<Reply> take_bulk_reply(std::string_view& input, std::int64_t length) {
  if (length < 0) return Reply{};
  const auto size = static_cast<std::size_t>(length);
  if (input.size() < size + 2) return std::nullopt;
  Reply reply{Reply::Type::kBulk, input.substr(0, size)};
  input.remove_prefix(size + 2);
  return reply;
}

std::optional<Reply> take_array_reply(std::string_view& input, std::int64_t length, int depth) {
  if (length < 0) return Reply{};
  if (depth == kDeepestReply) throw ProtocolError("a reply is nested too deeply");
  Reply reply{Reply::Type::kArray};
  for (std::int64_t i = 0; i < length; ++i) {
    std::optional<Reply> element = take_nested_reply(input, depth + 1);
    if (!element) return std::nullopt;
    reply.elements.push_back(std::move(*element));
  }
  return reply;
}

std::optional<Reply> take_nested_reply(std::string_view& input, int depth) {
  const std::size_t end = input.find("\r\n");
  if (end == std::string_view::npos) return std::nullopt;
  const char marker = input.front();
  const std::string_view line = input.substr(1, end - 1);
  input.remove_prefix(end + 2);
  switch (marker) {
    case '+':
      return Reply{Reply::Type::kStatus, line};
    case '-':
      return Reply{Reply::Type::kError, line};
    case ':':
      return Reply{Reply::Type::kInteger, line, reply_number(line)};
    case '$':
      return take_bulk_reply(input, reply_number(line));
    case '*':
      return take_array_reply(input, reply_number(line), depth);
    default:
      throw ProtocolError("a reply starts with " + quote({&marker, 1}));
  }
}

}  // namespace

const Reply& Reply::field(std::string_view name) const {
  for (std::size_t i = 0; i + 1 < elements.size(); i += 2) {
    if (elements[i].text == name) return elements[i + 1];
  }
  throw ProtocolError("a reply lacks the field " + quote(name));
}

std::optional<Reply> take_reply(std::string_view& input) {
  std::string_view rest = input;
  std::optional<Reply> reply = take_nested_reply(rest, 0);
  if (reply) input = rest;
  return reply;
}

}  // namespace cardis::resp
