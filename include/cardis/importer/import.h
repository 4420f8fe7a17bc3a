#pragma once

#include "cardis/importer/options.h"

namespace cardis::importer {

/// Sends the visits in the files to the server, describing bad rows on standard error and ending
/// with a summary on standard output. Returns whether every row was good.
///
/// Throws if the import cannot start or go on. The rows before that point stay imported, and since
/// adding a visitor twice changes nothing, the remedy is always to run it again.
bool run_import(const Options& options);

}  // namespace cardis::importer
