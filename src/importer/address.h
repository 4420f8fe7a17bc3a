#pragma once

#include <optional>
#include <string_view>

namespace cardis::importer {

/// The IP address that `text` names, without port, brackets or quotes; of a chain such as
/// "client, proxy" the first. It is empty for a mark that stands for none, such as "-". Returns
/// nothing if `text` is something else.
std::optional<std::string_view> read_address(std::string_view text);

/// Whether `text` is an IP address and nothing more, so that read_address() gives it back whole.
bool is_bare_address(std::string_view text);

/// Whether an address from read_address() is a loopback or private one, as a nearby proxy has.
bool is_private_address(std::string_view address);

/// "example.com" for "example.com:443", and any other text as it is.
std::string_view without_port(std::string_view text);

}  // namespace cardis::importer
