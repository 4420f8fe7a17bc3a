#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "importer/format.h"

namespace cardis::importer {

/// The JSON Lines format, if `line` starts an object, or holds one with every column after a prefix
/// such as syslog's. A column such as `user.id` names a field of
/// that name, or else a field of a nested object.
std::unique_ptr<Format> match_json_lines(std::string_view line, std::span<const Column> columns);

}  // namespace cardis::importer
