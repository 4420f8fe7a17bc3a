// The common and combined log formats, with the usual additions at either end:
//
//   [host:port] ip ident user [time] "request" status bytes ["referer" "agent" ["forwarded_for"]]
//
// Values are kept as the web server escaped them.

#include "importer/access_log.h"

#include <algorithm>
#include <array>

#include "cardis/base/error.h"
#include "importer/text.h"

namespace cardis::importer {
namespace {

enum LogField {
  kHost,
  kIp,
  kUser,
  kTime,
  kMethod,
  kPath,
  kQuery,
  kStatus,
  kBytes,
  kReferer,
  kAgent,
  kForwardedFor,
  kLogFieldCount
};
using LogFields = std::array<std::string_view, kLogFieldCount>;

constexpr LogFields kLogFieldNames = {"host",   "ip",      "user",  "time",
                                      "method", "path",    "query", "status",
                                      "bytes",  "referer", "agent", "forwarded_for"};

/// Removes and returns the text before the first `stop`, or all of it. The stop is dropped.
std::string_view take_until(std::string_view& text, char stop) {
  const std::string_view taken = text.substr(0, text.find(stop));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

/// Removes a leading "quoted value", in which a backslash escapes the next character.
std::optional<std::string_view> take_quoted(std::string_view& text) {
  text = trim(text);
  if (!text.starts_with('"')) return std::nullopt;
  for (auto end = text.find('"', 1); end != std::string_view::npos; end = text.find('"', end + 1)) {
    const std::size_t backslashes = end - 1 - text.find_last_not_of('\\', end - 1);
    if (backslashes % 2 == 1) continue;
    const std::string_view value = text.substr(1, end - 1);
    text = trim(text.substr(end + 1));
    return value;
  }
  return std::nullopt;
}

bool parse_log_client(std::string_view text, LogFields& fields) {
  fields[kIp] = take_until(text, ' ');
  const std::string_view second = take_until(text, ' ');
  if (second != "-" && text.starts_with("- ")) {
    fields[kHost] = fields[kIp].substr(0, fields[kIp].rfind(':'));
    fields[kIp] = second;
    text.remove_prefix(2);
  }
  if (text != "-") fields[kUser] = text;
  // A comma or quote here belongs to a table that holds log lines in one of its columns.
  return !text.empty() && fields[kIp].find_first_of(",;\t\"") == std::string_view::npos;
}

void parse_log_request(std::string_view request, LogFields& fields) {
  fields[kMethod] = take_until(request, ' ');
  std::string_view target = request.substr(0, request.rfind(" HTTP/"));
  if (target.empty()) {
    fields[kMethod] = fields[kPath] = "-";  // not HTTP, or the client sent nothing
    return;
  }
  fields[kPath] = take_until(target, '?');
  fields[kQuery] = target;
}

bool parse_log_line(std::string_view line, LogFields& fields) {
  fields = {};
  if (!parse_log_client(trim(take_until(line, '[')), fields)) return false;
  fields[kTime] = take_until(line, ']');
  const std::optional<std::string_view> request = take_quoted(line);
  if (!request) return false;
  parse_log_request(*request, fields);
  fields[kStatus] = take_until(line, ' ');
  fields[kBytes] = take_until(line, ' ');
  for (const LogField field : {kReferer, kAgent, kForwardedFor}) {
    if (!line.starts_with('"')) break;
    const std::optional<std::string_view> value = take_quoted(line);
    if (!value) return false;
    fields[field] = *value;
  }
  // As an id, the mark for "none" would make one visitor of all who came without a proxy.
  if (fields[kForwardedFor] == "-") fields[kForwardedFor] = {};
  return fields[kStatus].size() == 3 && !fields[kBytes].empty();
}

class AccessLog final : public Format {
 public:
  explicit AccessLog(std::span<const Column> columns)
      : positions_(locate_columns(columns, kLogFieldNames)) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (positions_[i] == kLogFieldCount) {
        throw InvalidInput(describe_missing(columns[i], "an access log", kLogFieldNames));
      }
    }
  }

  Reading read(std::string_view line, Row& row) override {
    LogFields fields;
    if (!parse_log_line(line, fields)) {
      row.fault = "not a line of an access log: " + excerpt(line);
      return Reading::kBadRow;
    }
    for (std::size_t i = 0; i < positions_.size(); ++i) row.values[i] = fields[positions_[i]];
    return Reading::kRow;
  }

 private:
  std::vector<std::size_t> positions_;
};

}  // namespace

std::unique_ptr<Format> match_access_log(std::string_view line, std::span<const Column> columns) {
  LogFields fields;
  return parse_log_line(line, fields) ? std::make_unique<AccessLog>(columns) : nullptr;
}

}  // namespace cardis::importer
