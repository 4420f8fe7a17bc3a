#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cardis/base/clock.h"
#include "cardis/importer/options.h"
#include "cardis/types/uv/zone.h"
#include "importer/time_cursor.h"

namespace cardis::importer {

/// A time as a file gave it.
struct Moment {
  Millis millis = 0;
  /// It named no zone, so `millis` is a wall-clock reading in the zone of whatever it goes into.
  bool local = false;

  Millis instant_in(const types::uv::Zone& zone) const {
    return local ? zone.first_instant(millis) : millis;
  }
  Millis local_time_in(const types::uv::Zone& zone) const {
    return local ? millis : zone.local_time(millis);
  }
  bool operator==(const Moment&) const = default;
};

/// Reads Unix times and the spellings of dates that logs, databases and spreadsheets write. Use one
/// for each file: the first date that can be read only one way settles the order of day and month.
class TimeReader {
 public:
  explicit TimeReader(DateOrder order)
      : order_(order), order_given_(order != DateOrder::kUnknown) {}

  /// Returns nothing if `text` is not a time. Throws AmbiguousRow if it could be two dates.
  std::optional<Moment> read(std::string_view text);
  /// Why read() returned nothing for `text`.
  std::string describe_failure(std::string_view text) const;

 private:
  std::optional<Millis> take_date(TimeCursor& cursor);
  std::optional<Millis> resolve_order(std::int64_t first, std::int64_t second,
                                      TimeCursor::Number year, char separator,
                                      std::string_view text);

  DateOrder order_;
  bool order_given_;
};

}  // namespace cardis::importer
