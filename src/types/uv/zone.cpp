#include "cardis/types/uv/zone.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <format>
#include <map>
#include <mutex>
#include <vector>

#include "cardis/base/error.h"
#include "cardis/base/text.h"
#include "types/uv/scanner.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier): libstdc++ looks for this name
namespace __gnu_cxx {

/// Where std::chrono finds tzdata.zi. Without this it may use the copy that was built into it,
/// which the system's updates never reach. It still does if the file is missing.
[[gnu::used, gnu::visibility("default")]] const char* zoneinfo_dir_override() {
  const char* configured = std::getenv("TZDIR");
  return configured && *configured ? configured : "/usr/share/zoneinfo";
}

}  // namespace __gnu_cxx

namespace cardis::types::uv {

/// A time during which a zone's offset does not change.
struct Stretch {
  Interval span;
  Millis offset;
};

namespace {

constexpr Millis kMaxUtcOffset = 18 * kHour;
/// Well beyond any instant that is asked about, and safe to add offsets to.
constexpr Interval kEternity{INT64_MIN / 2, INT64_MAX / 2};

Stretch look_up_stretch(const std::chrono::time_zone& zone, Millis instant) {
  const std::chrono::sys_info info = zone.get_info(
      std::chrono::sys_seconds(std::chrono::seconds(round_down(instant, kSecond) / kSecond)));
  const auto to_millis = [](std::chrono::sys_seconds time) {
    const Millis seconds = time.time_since_epoch().count();
    return std::clamp(seconds, kEternity.start / kSecond, kEternity.end / kSecond) * kSecond;
  };
  return {{to_millis(info.begin), to_millis(info.end)}, info.offset.count() * kSecond};
}

}  // namespace

/// The library takes a lock for each lookup, so the years that matter are copied out of it once.
class Zone::Rules {
 public:
  Rules(std::string_view name, Millis offset) : name_(name), stretches_{{kEternity, offset}} {}

  Rules(std::string_view name, const std::chrono::time_zone& zone) : name_(name), zone_(&zone) {
    for (Millis time = kCopied.start; time < kCopied.end; time = stretches_.back().span.end) {
      stretches_.push_back(look_up_stretch(zone, time));
    }
  }

  const std::string& name() const { return name_; }

  Stretch stretch_at(Millis instant) const {
    if (zone_ && !kCopied.contains(instant)) return look_up_stretch(*zone_, instant);
    return *std::ranges::partition_point(
        stretches_, [&](const Stretch& stretch) { return stretch.span.end <= instant; });
  }

 private:
  static constexpr Interval kCopied{0, 4'102'444'800'000};  // from 1970 until 2100

  std::string name_;
  /// Null for a fixed offset.
  const std::chrono::time_zone* zone_ = nullptr;
  std::vector<Stretch> stretches_;
};

namespace {

std::string utc_offset_name(Millis offset) {
  if (offset == 0) return "UTC";
  const Millis minutes = std::abs(offset) / kMinute;
  return std::format("{}{:02}:{:02}", offset < 0 ? '-' : '+', minutes / 60, minutes % 60);
}

/// The database's spelling of a name that is given in any letter case. The first call reads it.
std::optional<std::string_view> listed_name(std::string_view text) {
  static const auto names = [] {
    std::map<std::string, std::string_view> by_lower_case;
    const std::chrono::tzdb& database = std::chrono::get_tzdb();
    for (const auto& zone : database.zones) by_lower_case[to_lower(zone.name())] = zone.name();
    for (const auto& link : database.links) by_lower_case[to_lower(link.name())] = link.name();
    return by_lower_case;
  }();
  const auto found = names.find(to_lower(text));
  return found == names.end() ? std::nullopt : std::optional(found->second);
}

/// Returns null for an unknown name.
const Zone::Rules* find_zone_rules(std::string_view text) {
  static std::mutex mutex;
  static auto& loaded = *new std::map<std::string, Zone::Rules>;  // outlives every Zone

  const std::optional<Millis> offset = parse_utc_offset(text);
  const std::string name(offset ? utc_offset_name(*offset) : listed_name(text).value_or(""));
  if (name.empty()) return nullptr;

  const std::scoped_lock lock(mutex);
  if (const auto found = loaded.find(name); found != loaded.end()) return &found->second;
  auto rules =
      offset ? Zone::Rules(name, *offset) : Zone::Rules(name, *std::chrono::locate_zone(name));
  return &loaded.emplace(name, std::move(rules)).first->second;
}

}  // namespace

std::optional<Millis> parse_utc_offset(std::string_view text) {
  if (equals_ignoring_case(text, "Z") || equals_ignoring_case(text, "UTC")) return 0;
  Scanner scanner(text);
  const bool west = scanner.eat("-");
  if (!west && !scanner.eat("+")) return std::nullopt;
  const Millis hours = scanner.number(2, 0, 23);
  const Millis minutes = scanner.eat(":") || !scanner.rest().empty() ? scanner.number(2, 0, 59) : 0;
  const Millis size = hours * kHour + minutes * kMinute;
  if (!scanner.ok() || !scanner.rest().empty() || size > kMaxUtcOffset) return std::nullopt;
  return west ? -size : size;
}

Zone::Zone() : name_("UTC") {
  static const Rules* const utc = find_zone_rules("UTC");
  rules_ = utc;
}

Zone Zone::named(std::string_view name) {
  const Rules* rules = find_zone_rules(name);
  if (!rules) {
    throw InvalidInput("unknown time zone " + excerpt(name) +
                       ": use an IANA name such as Europe/Berlin or an offset such as +08:00");
  }
  return {rules->name(), rules};
}

Zone Zone::stored(std::string_view name) { return {name, find_zone_rules(name)}; }

const Zone::Rules& Zone::rules() const {
  if (!rules_) {
    throw InvalidInput("time zone " + excerpt(name_) +
                       " is not in this server's time-zone database: update tzdata and restart");
  }
  return *rules_;
}

Millis Zone::offset_at(Millis instant) const { return rules().stretch_at(instant).offset; }

Millis Zone::next_change(Millis instant) const { return rules().stretch_at(instant).span.end; }

// No offset reaches a day, so each of these starts on the near side of its answer.

Millis Zone::first_instant(Millis local) const {
  Stretch stretch = rules().stretch_at(local - kDay);
  while (local - stretch.offset >= stretch.span.end) stretch = rules_->stretch_at(stretch.span.end);
  return std::max(local - stretch.offset, stretch.span.start);
}

Millis Zone::last_instant(Millis local) const {
  Stretch stretch = rules().stretch_at(local + kDay);
  while (local - stretch.offset < stretch.span.start) {
    stretch = rules_->stretch_at(stretch.span.start - 1);
  }
  return std::min(local - stretch.offset, stretch.span.end);
}

Millis Zone::add_days(Millis instant, Millis days) const {
  if (days == 0) return instant;
  const Millis local = local_time(instant) + days * kDay;
  // Where the clock skips a day's last hour, stay on that date.
  return std::min(first_instant(local), first_instant(round_down(local, kDay) + kDay) - 1);
}

}  // namespace cardis::types::uv
