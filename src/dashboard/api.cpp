#include "dashboard/api.h"

#include <boost/json/src.hpp>

#include <format>

#include "dashboard/keys.h"
#include "dashboard/message.h"
#include "dashboard/metrics.h"
#include "dashboard/timeline.h"

namespace cardis::dashboard {
namespace {

namespace json = boost::json;

std::string_view kind_name(KeyKind kind) {
  return kind == KeyKind::kCounter ? "counter" : "sketch";
}

KeyKind require_countable(Observer& observer, std::string_view key) {
  const KeyKind kind = kind_of(observer, key);
  if (kind != KeyKind::kOther) return kind;
  throw Refusal(Status::kNotFound, "There is no UV counter or sketch of that name.");
}

json::value to_json(const std::optional<Estimate>& estimate) {
  if (!estimate) return nullptr;
  return json::object{{"count", estimate->count}, {"low", estimate->low}, {"high", estimate->high}};
}

json::object counter_json(const Timeline& timeline, DateRange range) {
  json::object counter{{"total", to_json(timeline.count(range))}};
  json::object& settings = counter["settings"].emplace_object();
  for (const auto& [name, value] : timeline.settings()) settings[name] = value;
  json::array& days = counter["days"].emplace_array();
  Date date = range.first;
  for (const DayFigures& figures : timeline.days(range)) {
    json::object day{{"date", spell_date(date++)}};
    for (std::size_t i = 0; i < kWindows.size(); ++i) day[kWindows[i].name] = to_json(figures[i]);
    days.push_back(std::move(day));
  }
  return counter;
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
std::string text_cell(std::string_view text) {
  const std::size_t start = text.find_first_not_of(" \t\r\n");
  const bool like_formula = start != 0 || std::string_view("=+-@").contains(text[0]);
  std::string cell = like_formula ? "\"'" : "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

}  // namespace

std::string keys_json(Observer& observer, const Query& query) {
  const KeySlice slice =
      search_keys(observer, query.find("q").value_or(""), query.find("cursor").value_or("0"));
  json::array keys;
  for (const auto& [name, kind, count] : slice.largest) {
    keys.push_back(
        json::object{{"key", percent_encode(name)}, {"kind", kind_name(kind)}, {"count", count}});
  }
  return json::serialize(json::object{{"cursor", slice.cursor},
                                      {"examined", slice.examined},
                                      {"matched", slice.matched},
                                      {"keys", std::move(keys)}});
}

std::string server_json(Observer& observer, const Query& /*query*/) {
  json::object fields;
  for (const auto& [name, value] : read_info(observer, "default")) fields[name] = value;
  return json::serialize(fields);
}

std::string key_json(Observer& observer, const Query& query) {
  const std::string_view key = query.require("key");
  const KeyKind kind = require_countable(observer, key);
  json::object answer;
  if (kind == KeyKind::kCounter) {
    const Timeline timeline(observer, key);
    answer = counter_json(timeline, timeline.choose_range(query));
  } else {
    answer["total"] = to_json(read_estimate(observer.call({"PFBOUNDS", key})));
  }
  answer["kind"] = kind_name(kind);
  return json::serialize(answer);
}

std::string cohorts_json(Observer& observer, const Query& query) {
  const Timeline timeline(observer, query.require("key"));
  const CohortGrid grid = timeline.cohorts(timeline.choose_range(query));
  json::array cohorts;
  for (const Cohort& cohort : grid.cohorts) {
    json::array returned;
    for (const Estimate& estimate : cohort.returned) returned.push_back(to_json(estimate));
    cohorts.push_back(json::object{{"date", spell_date(cohort.first_day)},
                                   {"size", cohort.size},
                                   {"returned", std::move(returned)}});
  }
  return json::serialize(json::object{{"days", grid.period_days}, {"cohorts", std::move(cohorts)}});
}

std::string overlap_json(Observer& observer, const Query& query) {
  const std::string_view key = query.require("key");
  const std::string_view other = query.require("other");
  const KeyKind kind = require_countable(observer, key);
  if (require_countable(observer, other) != kind) {
    throw Refusal(Status::kBadRequest, "A UV counter cannot be compared with a plain sketch.");
  }
  Overlap overlap{};
  if (kind == KeyKind::kCounter) {
    const Timeline timeline(observer, key);
    const DateRange range = timeline.choose_range(query);
    overlap = timeline.overlap(range, other, range);
  } else {
    overlap = read_overlap(observer.call({"PFOVERLAP", key, other}));
  }
  return json::serialize(json::object{
      {"both", to_json(overlap.both)}, {"only_a", overlap.only_a}, {"only_b", overlap.only_b}});
}

std::string visitors_csv(Observer& observer, const Query& query) {
  const std::string_view key = query.require("key");
  const Timeline timeline(observer, key);
  const DateRange range = timeline.choose_range(query);
  std::string csv = "\xEF\xBB\xBFkey,date";  // without the mark, Excel does not assume UTF-8
  for (const Window& window : kWindows) {
    csv += std::format(",visitors_{0}d,low_{0}d,high_{0}d", window.days);
  }
  csv += "\r\n";
  const std::string key_cell = text_cell(key);
  Date date = range.first;
  for (const DayFigures& figures : timeline.days(range)) {
    csv += std::format("{},{}", key_cell, spell_date(date++));
    for (const std::optional<Estimate>& figure : figures) {
      csv += figure ? std::format(",{},{},{}", figure->count, figure->low, figure->high) : ",,,";
    }
    csv += "\r\n";
  }
  return csv;
}

}  // namespace cardis::dashboard
