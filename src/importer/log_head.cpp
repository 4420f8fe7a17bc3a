#include "importer/log_head.h"

#include <algorithm>
#include <span>

#include "importer/address.h"
#include "importer/text.h"

namespace cardis::importer {
namespace {

using Words = std::span<const std::string_view>;

/// The client, ident and user.
constexpr std::size_t kFewestWords = 3;

/// Drops everything up to the last terminal colour code. Only prefixes have them, as in Compose.
std::string_view after_colours(std::string_view text) {
  const std::size_t end = text.find('m', text.rfind('\x1b'));
  return end == std::string_view::npos ? text : text.substr(end + 1);
}

/// Drops a prefix that could hold the address of the machine that wrote the line: up to a tag such
/// as "nginx[7]:" or "web-1 |", or else the "<190>1 time host" of syslog's newer form.
Words after_prefix(Words words) {
  for (std::size_t i = words.size() - kFewestWords; i-- > 0;) {
    const std::string_view word = words[i];
    if (word.ends_with('|') || (word.ends_with(':') && !read_address(word))) {
      return words.subspan(i + 1);
    }
  }
  const bool has_version = words[0].starts_with('<') && words[0].ends_with(">1");
  return has_version && words.size() >= 3 + kFewestWords ? words.subspan(3) : words;
}

/// The place before the ident, which is nearly always "-". A user's name may take several words.
std::size_t find_client_place(Words words) {
  const std::size_t usual = words.size() - kFewestWords;
  for (std::size_t i = usual + 1; i-- > 0;) {
    if (words[i + 1] == "-") return i;
    if (const auto address = read_address(words[i]); address && !address->empty()) return i;
  }
  return usual;
}

/// Also reads the "access.log:192.0.2.1" and "access.log:12:192.0.2.1" that grep writes.
std::optional<std::string_view> find_address(std::string_view word) {
  for (int labels = 0;; ++labels) {
    if (const auto address = read_address(word)) return address;
    const std::size_t colon = word.find(':');
    if (labels == 2 || colon == std::string_view::npos || colon + 1 == word.size()) return {};
    word.remove_prefix(colon + 1);
  }
}

/// Whether `word` could be a host's name, or a hash that stands for an address. Separators and
/// quotes belong to a table that holds log lines in one of its columns.
bool is_name(std::string_view word) {
  return !word.empty() && std::ranges::none_of(word, [](char c) {
    return static_cast<unsigned char>(c) < ' ' || std::string_view(",;:|\"[]").contains(c);
  });
}

/// Whether `word` is one address with a server's port. Those of clients have five digits.
bool is_server_address(std::string_view word) {
  const std::string_view bare = without_port(word);
  const std::size_t port_digits = word.size() - bare.size() - 1;
  return bare != word && port_digits < 5 && !word.contains(',') &&
         find_address(bare) == find_address(word);
}

/// The client of "192.0.2.1 - - ", as most lines start. Such a head leaves nothing to work out.
std::optional<std::string_view> lone_client(std::string_view text) {
  constexpr std::string_view kNoIdentOrUser = " - - ";
  if (!text.ends_with(kNoIdentOrUser)) return std::nullopt;
  text.remove_suffix(kNoIdentOrUser.size());
  return is_bare_address(text) ? std::optional(text) : std::nullopt;
}

}  // namespace

std::optional<LogHead> LogHeadReader::read(std::string_view text) {
  if (const auto client = lone_client(text)) {
    return LogHead{.first_client = *client, .last_client = *client};
  }
  split(after_colours(text));
  if (words_.size() < kFewestWords) return std::nullopt;
  const Words words = after_prefix(words_);
  const std::size_t place = find_client_place(words);

  LogHead head;
  head.user = {words[place + 2].data(), words.back().data() + words.back().size()};
  if (head.user == "-" || head.user == "\"\"") head.user = {};

  if (place > 0 && is_host(words[place - 1], place - 1)) head.host = without_port(words[place - 1]);

  for (std::size_t i = 0; i < words.size(); ++i) {
    if (i + 1 == place && !head.host.empty()) continue;
    const std::string_view address = find_address(words[i]).value_or("");
    if (address.empty()) continue;
    if (head.first_client.empty()) head.first_client = address;
    head.last_client = address;
  }
  if (head.first_client.empty() && !find_address(words[place])) {
    head.first_client = head.last_client = without_port(words[place]);
    if (!is_name(head.first_client)) return std::nullopt;
  }
  return head;
}

/// A host is logged as an address if the request named none. Its port tells it from a client, or
/// else the names that earlier lines had in its place.
bool LogHeadReader::is_host(std::string_view word, std::size_t place) {
  if (const std::optional<std::string_view> address = find_address(word)) {
    return !address->empty() &&
           (is_server_address(word) || (host_place_ == place && !first_is_client_));
  }
  // Container runtimes end their prefix with "stdout F".
  if (word == "F" || !is_name(without_port(word))) return false;
  host_place_ = place;
  return true;
}

/// A chain such as "client, proxy" is one word.
void LogHeadReader::split(std::string_view text) {
  words_.clear();
  for (text = trim(text); !text.empty();) {
    std::size_t end = 1;
    while (end < text.size() && (!is_blank(text[end]) || text[end - 1] == ',')) ++end;
    words_.push_back(text.substr(0, end));
    text = trim(text.substr(end));
  }
}

}  // namespace cardis::importer
