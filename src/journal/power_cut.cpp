#include "cardis/journal/power_cut.h"

#include <algorithm>

#include "journal/mark.h"

namespace cardis::journal {
namespace {

constexpr std::size_t kSectorSize = 512;

/// Whether zeros run from somewhere in the range to the end of a sector. They need not fill it,
/// since the disk may hold that sector as it was before the range was written.
bool lacks_a_sector(std::string_view file, std::size_t from, std::size_t to) {
  for (std::size_t start = from / kSectorSize * kSectorSize; start < to; start += kSectorSize) {
    const std::size_t end = start + kSectorSize;
    if (end > file.size()) return false;
    if (file.find_first_not_of('\0', std::min(to, end) - 1) >= end) return true;
  }
  return false;
}

/// Whether a frame from `at` on was written after the byte there had been synced, or has been
/// moved.
bool later_frame_vouches_for(std::string_view file, std::size_t at) {
  for (std::size_t next = at; (next = Mark::find_frame(file, next)) < file.size(); ++next) {
    const auto mark = Mark::decode(file.substr(next));
    if (mark && (mark->is_version_1 || mark->synced > at || mark->offset != next)) return true;
  }
  return false;
}

}  // namespace

bool is_unsynced_hole(std::string_view file, std::size_t at, bool tracks_syncs) {
  const auto mark = Mark::decode(file.substr(at));
  const std::size_t size = mark ? mark->size() + mark->length : Mark::kSize;
  // Without any mark to go by, as in a log from Redis, the zeros may be of any age.
  const bool has_witness = tracks_syncs || Mark::find_frame(file, at) < file.size();
  return has_witness && lacks_a_sector(file, at, at + size) && !later_frame_vouches_for(file, at);
}

bool was_never_synced(std::string_view file) { return !later_frame_vouches_for(file, 0); }

bool may_have_outrun(std::string_view file, std::uint64_t previous_end, bool previous_is_torn) {
  const auto opening = Mark::decode(file);
  if (!opening) return previous_is_torn && file.starts_with('\0');
  return opening->synced <= previous_end && previous_end < opening->offset;
}

}  // namespace cardis::journal
