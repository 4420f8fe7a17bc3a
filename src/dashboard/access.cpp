#include "dashboard/access.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <optional>

#include "cardis/base/text.h"

namespace cardis::dashboard {
namespace {

std::string_view without_port(std::string_view host) {
  if (host.starts_with('[')) return host.substr(1, host.find(']') - 1);
  return host.substr(0, host.find(':'));
}

bool is_ip_address(const std::string& name) {
  in6_addr ignored{};
  return ::inet_pton(AF_INET, name.c_str(), &ignored) == 1 ||
         ::inet_pton(AF_INET6, name.c_str(), &ignored) == 1;
}

/// Stops at the first character that is not a digit, as the padding is not.
std::string decode_base64(std::string_view text) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  std::size_t bits = 0;
  int bit_count = 0;
  for (const char digit : text.substr(0, text.find_first_not_of(kDigits))) {
    bits = bits << 6 | kDigits.find(digit);
    bit_count += 6;
    if (bit_count < 8) continue;
    bit_count -= 8;
    bytes += static_cast<char>(bits >> bit_count);
  }
  return bytes;
}

std::optional<std::string> basic_password(std::string_view authorization) {
  constexpr std::string_view kScheme = "Basic ";
  if (!equals_ignoring_case(authorization.substr(0, kScheme.size()), kScheme)) return std::nullopt;
  const std::string credentials = decode_base64(authorization.substr(kScheme.size()));
  const std::size_t colon = credentials.find(':');
  if (colon == std::string::npos) return std::nullopt;
  return credentials.substr(colon + 1);
}

}  // namespace

bool is_forwarding_header(std::string_view name) {
  // The endings cover vendors' own names, such as True-Client-IP and CF-Connecting-IP.
  constexpr auto kEndings =
      std::to_array<std::string_view>({"real-ip", "client-ip", "connecting-ip", "originating-ip",
                                       "remote-ip", "remote-addr", "external-address"});
  const std::string lower = to_lower(name);
  return lower == "via" || lower.contains("forwarded") ||
         std::ranges::any_of(kEndings, [&](std::string_view end) { return lower.ends_with(end); });
}

void check_peer(const Request& request, const config::Settings& settings) {
  if (request.from_this_machine || !settings.protected_mode || !settings.requirepass.empty())
    return;
  throw Refusal(Status::kForbidden,
                "This server has no password, so it answers only its own machine, and not through "
                "a proxy. Set one with "
                "'requirepass', or, if the network is trusted, set 'protected-mode no'.");
}

void check_host(const Request& request, const config::Settings& settings) {
  const std::string name(without_port(request.host));
  const auto is_name = [&](std::string_view allowed) {
    return equals_ignoring_case(allowed, name);
  };
  const auto& allowed = settings.http_allowed_hosts;
  if (is_ip_address(name) || is_name("localhost") || std::ranges::any_of(allowed, is_name)) {
    return;
  }
  throw Refusal(Status::kMisdirected, "The host name " + quote(name) +
                                          " is not this server's. Use its address, or add the name "
                                          "to 'http-allowed-hosts'.");
}

void check_not_cross_site(const Request& request) {
  if (request.fetch_site == "cross-site" || request.fetch_site == "same-site") {
    throw Refusal(Status::kForbidden, "Pages of other sites may not query this server.");
  }
}

void authenticate(const Request& request, const config::Settings& settings, Observer& observer) {
  if (settings.requirepass.empty()) return;
  const std::optional<std::string> password = basic_password(request.authorization);
  if (!password || observer.attempt({"AUTH", *password}).is_error()) {
    throw Refusal(Status::kUnauthorized, "Give the server's password, with any user name.");
  }
}

}  // namespace cardis::dashboard
