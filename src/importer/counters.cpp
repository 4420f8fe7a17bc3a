#include "importer/counters.h"

#include <format>

#include "cardis/base/error.h"
#include "cardis/base/text.h"
#include "cardis/resp/request.h"
#include "cardis/types/uv/time_text.h"
#include "importer/text.h"

namespace cardis::importer {
namespace {

/// Past this the known keys are forgotten, and asked about again as they come.
constexpr std::size_t kMostKnownBytes = 32 * 1024 * 1024;
constexpr std::size_t kBytesPerKnownKey = 64;

std::string respell_duration(std::string_view text) {
  if (equals_ignoring_case(text, "none")) return "none";
  return types::uv::format_duration(types::uv::parse_duration(text));
}

}  // namespace

Counters::Counters(Connection& connection, const CounterOptions& options)
    : connection_(connection), exact_(options.exact) {
  if (!options.bucket.empty()) {
    settings_.push_back({"--bucket", "bucket", respell_duration(options.bucket)});
  }
  if (!options.zone.empty()) {
    settings_.push_back({"--tz", "tz", types::uv::Zone::named(options.zone).name()});
  }
  if (!options.retention.empty()) {
    settings_.push_back({"--retention", "retention", respell_duration(options.retention)});
  }
  if (!options.precision.empty()) {
    settings_.push_back({"--precision", "precision", options.precision});
  }
}

std::vector<const BucketRule*> Counters::prepare(const std::deque<std::string>& keys) {
  if (known_bytes_ > kMostKnownBytes) {
    known_.clear();
    known_bytes_ = 0;
  }
  std::vector<std::string_view> unknown;
  for (const std::string& key : keys) {
    if (!known_.contains(key)) unknown.push_back(key);
  }
  create(unknown);
  std::vector<const BucketRule*> rules;
  rules.reserve(keys.size());
  for (const std::string& key : keys) rules.push_back(known_.at(key));
  return rules;
}

void Counters::create(const std::vector<std::string_view>& keys) {
  std::vector<std::string_view> command = {"UV.CREATE", {}};
  for (const Setting& setting : settings_) {
    command.insert(command.end(), {setting.keyword, setting.value});
  }
  if (exact_) command.emplace_back("exact");
  Buffer commands;
  for (const std::string_view key : keys) {
    command[1] = key;
    resp::append_command(commands, command);
    resp::append_command(commands, {"UV.INFO", key});
  }
  // UV.CREATE fails for a key that exists, so its error matters only if UV.INFO finds nothing.
  std::string refusal;
  const auto receive = [&](std::size_t index, const resp::Reply& reply) {
    const std::string_view key = keys[index / 2];
    if (index % 2 == 0) {
      refusal = reply.text;
    } else if (reply.type == resp::Reply::Type::kArray || reply.text.starts_with("WRONGTYPE")) {
      known_.emplace(key, reply.is_error() ? nullptr : adopt(key, reply));
      known_bytes_ += key.size() + kBytesPerKnownKey;
    } else if (refusal.starts_with("ERR unknown command")) {
      throw InvalidInput("this server has no UV counters; pass --pf to feed plain sketches");
    } else {
      throw InvalidInput(std::format("cannot create {}: {}", excerpt(key), refusal));
    }
  };
  connection_.pipeline(commands.view(), 2 * keys.size(), receive);
}

const BucketRule* Counters::adopt(std::string_view key, const resp::Reply& info) {
  for (const Setting& setting : settings_) {
    const std::string_view actual = info.field(setting.keyword).text;
    if (actual == setting.value) continue;
    throw InvalidInput(std::format("{} exists with {} {}, not {}; drop {} or use another key",
                                   excerpt(key), setting.keyword, actual, setting.value,
                                   setting.flag));
  }
  const bool exact = info.field("exact").integer == 1;
  if (exact_ && !exact) {
    throw InvalidInput(excerpt(key) + " exists and is not exact; drop --exact or use another key");
  }
  const std::string zone(info.field("tz").text);
  const Millis length = types::uv::parse_duration(info.field("bucket").text);
  const auto [rule, is_new] = rules_.try_emplace({zone, length, exact});
  if (is_new) rule->second = {types::uv::Zone::named(zone), length, exact};
  return &rule->second;
}

}  // namespace cardis::importer
