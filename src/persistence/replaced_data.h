#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "persistence/data_directory.h"

namespace cardis::persistence {

/// Keeps the directory's files, which a full sync is about to replace, in `replaced-1` or
/// `replaced-2`, and returns which. `memory` is what their data took when it was loaded.
///
/// The copy before is removed, unless it is more than twice as large. So there are at most two, and
/// no number of syncs from a primary that has lost its data pushes out the one that matters.
std::optional<std::string> keep_replaced_data(DataDirectory& directory, std::uint64_t memory);

}  // namespace cardis::persistence
