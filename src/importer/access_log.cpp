// The common and combined log formats, with the usual additions at either end:
//
//   head [time] "request" status bytes ["referer" "agent" ["forwarded_for"]]
//
// LogHeadReader reads the head. Values are kept as the web server escaped them.

#include "importer/access_log.h"

#include <algorithm>
#include <array>
#include <format>

#include "cardis/base/error.h"
#include "importer/address.h"
#include "importer/ambiguous_row.h"
#include "importer/log_head.h"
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

/// What stands between the time and the request. A prefix may hold brackets too.
constexpr std::string_view kTimeEnd = "] \"";

/// Files joined with cat run two lines together if the first lacks its line end.
bool holds_another_line(std::string_view rest) {
  const std::size_t time_end = rest.find(kTimeEnd);
  return time_end != std::string_view::npos && rest.substr(time_end).contains(" HTTP/");
}

bool parse_log_tail(std::string_view text, LogFields& fields) {
  const std::optional<std::string_view> request = take_quoted(text);
  if (!request) return false;
  parse_log_request(*request, fields);
  fields[kStatus] = take_until(text, ' ');
  fields[kBytes] = take_until(text, ' ');
  for (const LogField field : {kReferer, kAgent, kForwardedFor}) {
    if (!text.starts_with('"')) break;
    const std::optional<std::string_view> value = take_quoted(text);
    if (!value) return false;
    fields[field] = *value;
  }
  fields[kForwardedFor] = read_address(fields[kForwardedFor]).value_or(fields[kForwardedFor]);
  return fields[kStatus].size() == 3 && !fields[kBytes].empty() && !holds_another_line(text);
}

/// Fills all fields but the address, of which the head may offer two.
std::optional<LogHead> parse_log_line(std::string_view line, LogHeadReader& heads,
                                      LogFields& fields) {
  const std::size_t time_end = line.find(kTimeEnd);
  if (time_end == std::string_view::npos) return std::nullopt;
  const std::size_t time_start = line.rfind('[', time_end);
  if (time_start == std::string_view::npos) return std::nullopt;
  if (!parse_log_tail(line.substr(time_end + 1), fields)) return std::nullopt;
  fields[kTime] = line.substr(time_start + 1, time_end - time_start - 1);
  const std::optional<LogHead> head = heads.read(line.substr(0, time_start));
  if (head) {
    fields[kHost] = head->host;
    fields[kUser] = head->user;
  }
  return head;
}

class AccessLog final : public Format {
 public:
  AccessLog(std::span<const Column> columns, ClientChoice client)
      : positions_(locate_columns(columns, kLogFieldNames)),
        client_(client),
        heads_(client == ClientChoice::kFirst) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (positions_[i] == kLogFieldCount) {
        throw InvalidInput(describe_missing(columns[i], "an access log", kLogFieldNames));
      }
      if (columns[i].role == Role::kId &&
          (positions_[i] == kIp || positions_[i] == kForwardedFor)) {
        id_addresses_.push_back(positions_[i]);
      }
    }
  }

  Reading read(std::string_view line, Row& row) override {
    if (is_remark(line)) return Reading::kNoData;
    LogFields fields;
    const std::optional<LogHead> head = parse_log_line(line, heads_, fields);
    if (!head) {
      row.fault = "not a line of an access log: " + excerpt(line);
      return Reading::kBadRow;
    }
    if (needs(kIp)) fields[kIp] = choose_client(*head, fields[kForwardedFor]);
    // Otherwise all who lack an address and share an agent would be one visitor.
    if (!id_addresses_.empty() &&
        std::ranges::all_of(id_addresses_, [&](auto field) { return fields[field].empty(); })) {
      row.fault = excerpt(kLogFieldNames[id_addresses_[0]]) + " is empty, so the row has no id";
      return Reading::kBadRow;
    }
    for (std::size_t i = 0; i < positions_.size(); ++i) row.values[i] = fields[positions_[i]];
    return Reading::kRow;
  }

  bool was_meant_as_row(std::string_view line) override { return !is_remark(line); }

 private:
  bool needs(LogField field) const { return std::ranges::contains(positions_, field); }

  std::string_view choose_client(const LogHead& head, std::string_view forwarded_for) const {
    const std::string_view first = head.first_client;
    const bool behind_proxy = !forwarded_for.empty() && !needs(kForwardedFor) &&
                              is_private_address(head.last_client) && read_address(forwarded_for);
    const std::string_view last = behind_proxy ? forwarded_for : head.last_client;
    if (client_ == ClientChoice::kUnknown && first != last) {
      throw AmbiguousRow(std::format(
          "the visitor could be {} or {}, and the other a proxy; pass --client first or last",
          excerpt(first), excerpt(last)));
    }
    return client_ == ClientChoice::kLast ? last : first;
  }

  std::vector<std::size_t> positions_;
  std::vector<std::size_t> id_addresses_;  // the fields of the id that hold an address
  ClientChoice client_;
  LogHeadReader heads_;
};

}  // namespace

std::unique_ptr<Format> match_access_log(std::string_view line, std::span<const Column> columns,
                                         ClientChoice client) {
  LogHeadReader heads;
  LogFields fields;
  if (!parse_log_line(line, heads, fields)) return nullptr;
  return std::make_unique<AccessLog>(columns, client);
}

}  // namespace cardis::importer
