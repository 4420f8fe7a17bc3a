#pragma once

#include <span>
#include <string>
#include <string_view>

#include "config/field.h"

/// Options of Redis and Valkey that Cardis does not have. Each is listed by its full name, since
/// a rule such as "tls-*" would let a misspelt `tls-port` through.
namespace cardis::config {

/// `name` is in lower case.
bool is_foreign_option(std::string_view name);
std::span<const std::string> foreign_options();

/// Throws InvalidInput if running without this setting would expose data or mislead clients.
void check_safe_to_ignore(std::string_view name, const Words& values);

}  // namespace cardis::config
