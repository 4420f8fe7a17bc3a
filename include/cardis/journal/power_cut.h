#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

/// Tells what a power cut can do to a log from other damage.
///
/// Until a file is synced, its sectors reach the disk in any order, and those that never did read
/// as zeros. Whatever was promised to be on the disk lies before the first of them.
namespace cardis::journal {

/// Whether the frame at `at`, which cannot be read, lacks a sector and had not been synced.
/// `tracks_syncs` says whether the frame before it recorded what had been.
bool is_unsynced_hole(std::string_view file, std::size_t at, bool tracks_syncs);

/// Whether nothing shows that any of this increment was synced.
bool was_never_synced(std::string_view file);

/// Whether this increment may have begun to reach the disk ahead of the end of the one before it,
/// which is intact up to `previous_end` and, if `previous_is_torn`, has more bytes after that.
bool may_have_outrun(std::string_view file, std::uint64_t previous_end, bool previous_is_torn);

}  // namespace cardis::journal
