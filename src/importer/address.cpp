#include "importer/address.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "importer/text.h"

namespace cardis::importer {
namespace {

/// An IPv6 address, or an IPv4 one mapped into that space.
using AddressBytes = std::array<std::uint8_t, 16>;
constexpr AddressBytes kMappedIpv4 = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
constexpr AddressBytes kIpv6Loopback = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1};
constexpr std::size_t kIpv4Start = 12;

std::optional<AddressBytes> parse_address(std::string_view text) {
  const bool version_6 = text.contains(':');
  if (version_6) text = text.substr(0, text.find('%'));  // the interface, as in fe80::1%eth0
  std::array<char, INET6_ADDRSTRLEN> terminated{};
  if (text.size() >= terminated.size() || text.contains('\0')) return std::nullopt;
  text.copy(terminated.data(), text.size());
  AddressBytes bytes = kMappedIpv4;
  const int parsed = version_6 ? ::inet_pton(AF_INET6, terminated.data(), bytes.data())
                               : ::inet_pton(AF_INET, terminated.data(), &bytes[kIpv4Start]);
  return parsed == 1 ? std::optional(bytes) : std::nullopt;
}

}  // namespace

std::optional<std::string_view> read_address(std::string_view text) {
  if (text.empty()) return "";
  text = text.substr(0, text.find(','));
  text.remove_prefix(std::min(text.find_first_not_of("[(\" "), text.size()));
  text = trim(text.substr(0, std::ranges::find_first_of(text, "])\"") - text.begin()));
  // nginx writes "unix:" for a local socket, and proxies "unknown" for a client that they hide.
  if (text.empty() || text == "-" || text == "unix:" || text == "unknown") return "";
  if (parse_address(text)) return text;
  const std::string_view bare = without_port(text);
  if (bare.size() < text.size() && parse_address(bare)) return bare;
  return std::nullopt;
}

bool is_bare_address(std::string_view text) {
  return !text.contains('%') && parse_address(text);  // An interface's name could be any text.
}

bool is_private_address(std::string_view address) {
  const std::optional<AddressBytes> bytes = parse_address(address);
  if (!bytes) return false;
  if (!std::equal(bytes->begin(), bytes->begin() + kIpv4Start, kMappedIpv4.begin())) {
    return *bytes == kIpv6Loopback || ((*bytes)[0] & 0xfe) == 0xfc;
  }
  const int first = (*bytes)[kIpv4Start];
  const int second = (*bytes)[kIpv4Start + 1];
  return first == 10 || first == 127 || (first == 172 && (second & 0xf0) == 16) ||
         (first == 192 && second == 168) || (first == 100 && (second & 0xc0) == 64);
}

std::string_view without_port(std::string_view text) {
  const std::size_t colon = text.find_last_not_of("0123456789");
  const bool has_port = colon < text.size() && colon + 1 < text.size() && text[colon] == ':';
  return has_port ? text.substr(0, colon) : text;
}

}  // namespace cardis::importer
