#pragma once

#include "cardis/importer/options.h"

namespace cardis::importer {

struct Outcome {
  bool had_bad_rows = false;
  int signal = 0;  ///< The signal that interrupted the import, if one did.
};

/// Sends the visits in the files to the server, describing bad rows on standard error and ending
/// with a summary on standard output. On SIGINT, SIGTERM or SIGHUP it sends the rows that it
/// has read, and returns.
///
/// Throws if the import cannot start or go on. The rows before that point stay imported, and since
/// adding a visitor twice changes nothing, the remedy is always to run it again.
Outcome run_import(const Options& options);

}  // namespace cardis::importer
