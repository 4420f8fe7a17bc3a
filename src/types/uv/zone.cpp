#include "cardis/types/uv/zone.h"

#include <cctz/time_zone.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <mutex>

#include "cardis/base/error.h"
#include "cardis/base/text.h"
#include "types/uv/civil.h"
#include "types/uv/scanner.h"

namespace cardis::types::uv {

struct Zone::Rules {
  std::string name;
  cctz::time_zone zone;
};

namespace {

constexpr Millis kMaxUtcOffset = 18 * kHour;

/// The names in the time-zone database, keyed by their lower-case form. A zone's name starts with
/// a capital, which sets it apart from "localtime", "right/" and the tables kept beside it.
std::map<std::string, std::string> list_zone_names() {
  const char* configured = std::getenv("TZDIR");  // where cctz looks
  const std::filesystem::path root = configured && *configured ? configured : "/usr/share/zoneinfo";
  std::map<std::string, std::string> names;
  std::error_code missing;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root, missing)) {
    const std::string name = entry.path().lexically_relative(root).string();
    if (name[0] >= 'A' && name[0] <= 'Z' && entry.is_regular_file(missing)) {
      names.emplace(to_lower(name), name);
    }
  }
  return names;
}

std::string utc_offset_name(Millis offset) {
  if (offset == 0) return "UTC";
  const auto two_digits = [](Millis number) { return std::to_string(100 + number).substr(1); };
  const Millis size = std::abs(offset);
  return (offset < 0 ? "-" : "+") + two_digits(size / kHour) + ":" +
         two_digits(size % kHour / kMinute);
}

/// Returns null for an unknown name. cctz opens any path it is given and remembers every name,
/// failures included, so it is only asked for listed ones.
const Zone::Rules* find_zone_rules(std::string_view text) {
  static std::mutex mutex;
  static auto& loaded = *new std::map<std::string, Zone::Rules>;  // outlives every Zone

  const std::optional<Millis> offset = parse_utc_offset(text);
  std::string name;
  if (offset) {
    name = utc_offset_name(*offset);
  } else {
    static const auto names = list_zone_names();
    const auto listed = names.find(to_lower(text));
    if (listed == names.end()) return nullptr;
    name = listed->second;
  }

  const std::lock_guard lock(mutex);
  if (const auto found = loaded.find(name); found != loaded.end()) return &found->second;
  cctz::time_zone zone;
  if (offset) {
    zone = cctz::fixed_time_zone(cctz::seconds(*offset / kSecond));
  } else if (!cctz::load_time_zone(name, &zone)) {
    return nullptr;
  }
  return &loaded.emplace(name, Zone::Rules{name, zone}).first->second;
}

Millis instant_of(const cctz::time_zone& zone, Millis local, bool last) {
  const auto found = zone.lookup(to_civil(local));
  if (found.kind == cctz::time_zone::civil_lookup::SKIPPED) {
    return found.trans.time_since_epoch().count() * kSecond;
  }
  const Millis fraction = local - round_down(local, kSecond);
  return (last ? found.post : found.pre).time_since_epoch().count() * kSecond + fraction;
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
  return {rules->name, rules};
}

Zone Zone::stored(std::string_view name) { return {name, find_zone_rules(name)}; }

const Zone::Rules& Zone::rules() const {
  if (!rules_) {
    throw InvalidInput("time zone " + excerpt(name_) +
                       " is not in this server's time-zone database: update tzdata and restart");
  }
  return *rules_;
}

Millis Zone::offset_at(Millis instant) const {
  const cctz::seconds seconds(round_down(instant, kSecond) / kSecond);
  return rules().zone.lookup(cctz::time_point<cctz::seconds>(seconds)).offset * kSecond;
}

Millis Zone::first_instant(Millis local) const { return instant_of(rules().zone, local, false); }

Millis Zone::last_instant(Millis local) const { return instant_of(rules().zone, local, true); }

Millis Zone::add_days(Millis instant, Millis days) const {
  if (days == 0) return instant;
  const Millis local = local_time(instant) + days * kDay;
  // Where the clock skips a day's last hour, stay on that date.
  return std::min(first_instant(local), first_instant(round_down(local, kDay) + kDay) - 1);
}

}  // namespace cardis::types::uv
