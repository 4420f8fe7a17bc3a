#pragma once

#include <string_view>

#include "cardis/config/settings.h"
#include "dashboard/message.h"
#include "dashboard/observer.h"

/// Who may see what. Each failed check throws a Refusal.
namespace cardis::dashboard {

/// Whether proxies add a header of this name. Behind one, a request that reaches the server from
/// its own machine may have started anywhere.
bool is_forwarding_header(std::string_view name);

/// Protected mode, as for other clients.
void check_peer(const Request& request, const config::Settings& settings);

/// A web page can point a name of its own at this server and then read the answers as its own (DNS
/// rebinding). So the Host must be an address, "localhost", or one of `http-allowed-hosts`.
void check_host(const Request& request, const config::Settings& settings);

/// Other sites may link to the page, but may not make a visitor's browser run queries.
void check_not_cross_site(const Request& request);

/// Passes the password of HTTP Basic authentication to AUTH, if the server has one.
void authenticate(const Request& request, const config::Settings& settings, Observer& observer);

}  // namespace cardis::dashboard
