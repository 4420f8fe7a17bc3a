#pragma once

#include "cardis/base/function_ref.h"
#include "cardis/importer/options.h"
#include "importer/batch.h"
#include "importer/report.h"
#include "importer/row_mapper.h"
#include "importer/source.h"

namespace cardis::importer {

/// Adds the visits of `source` to `batch`, and tells `report` about its bad rows. `send` must empty
/// the batch when it is full, and the source's heartbeat may empty it at any time. Throws if the
/// rest of the source cannot be read, or can be read in two ways.
void read_visits(Source& source, const Options& options, RowMapper& mapper, Report& report,
                 Batch& batch, FunctionRef<void()> send);

}  // namespace cardis::importer
