#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "cardis/importer/options.h"
#include "importer/format.h"

namespace cardis::importer {

/// The format of nginx and Apache access logs, if `line` is from one. Throws InvalidInput if it is,
/// and such logs lack one of the columns.
std::unique_ptr<Format> match_access_log(std::string_view line, std::span<const Column> columns,
                                         ClientChoice client);

}  // namespace cardis::importer
