#include "cardis/statistics/slow_log.h"

#include <algorithm>
#include <format>

namespace cardis::statistics {
namespace {

constexpr std::size_t kMostLoggedArguments = 32;
constexpr std::size_t kLongestLoggedArgument = 128;

}  // namespace

std::vector<std::string> SlowLog::abridge(std::span<const std::string_view> args,
                                          std::size_t first_secret) {
  const bool too_many = args.size() > kMostLoggedArguments;
  std::vector<std::string> shown;
  for (const std::string_view arg : too_many ? args.first(kMostLoggedArguments - 1) : args) {
    if (shown.size() >= first_secret) {
      shown.emplace_back("(redacted)");
    } else if (arg.size() > kLongestLoggedArgument) {
      shown.push_back(std::format("{}... ({} more bytes)", arg.substr(0, kLongestLoggedArgument),
                                  arg.size() - kLongestLoggedArgument));
    } else {
      shown.emplace_back(arg);
    }
  }
  if (too_many) shown.push_back(std::format("... ({} more arguments)", args.size() - shown.size()));
  return shown;
}

void SlowLog::add(Record record, std::size_t capacity) {
  const std::lock_guard lock(mutex_);
  record.id = next_id_++;
  records_.push_front(std::move(record));
  if (records_.size() > capacity) records_.resize(capacity);
}

std::vector<SlowLog::Record> SlowLog::latest(std::size_t count) const {
  const std::lock_guard lock(mutex_);
  const auto taken = static_cast<std::ptrdiff_t>(std::min(count, records_.size()));
  return {records_.begin(), records_.begin() + taken};
}

std::size_t SlowLog::size() const {
  const std::lock_guard lock(mutex_);
  return records_.size();
}

void SlowLog::clear() {
  const std::lock_guard lock(mutex_);
  records_.clear();
}

}  // namespace cardis::statistics
