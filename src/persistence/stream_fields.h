#pragma once

// The fields of a snapshot's header with which Redis, too, records its place in replication.

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cardis/journal/stream_position.h"

namespace cardis::persistence {

/// Names and values.
std::vector<std::pair<std::string_view, std::string>> stream_fields(
    const journal::StreamPosition& position);

/// Looks only at the start of the snapshot, and so does not vouch for the rest.
std::optional<journal::StreamPosition> read_stream_position(std::string_view snapshot);

}  // namespace cardis::persistence
