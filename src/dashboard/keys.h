#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "dashboard/observer.h"

namespace cardis::dashboard {

enum class KeyKind { kCounter, kSketch, kOther };

/// kOther also stands for a missing key.
KeyKind kind_of(Observer& observer, std::string_view key);

struct ListedKey {
  std::string name;
  KeyKind kind;
  std::int64_t count;
};

/// What one short stretch of a walk through the keyspace found.
struct KeySlice {
  std::string cursor;  ///< Where to go on, as with SCAN: "0" at the end.
  std::size_t examined = 0;
  std::size_t matched = 0;
  std::vector<ListedKey> largest;  ///< Up to 100 of the matches, largest first.
};

/// Counts the counters and sketches whose names contain `text`, in any letter case, for some tens
/// of milliseconds. The page joins the slices, so a search costs the server no memory and ends as
/// soon as nobody is looking.
KeySlice search_keys(Observer& observer, std::string_view text, std::string_view cursor);

}  // namespace cardis::dashboard
