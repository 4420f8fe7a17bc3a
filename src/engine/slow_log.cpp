#include "cardis/engine/slow_log.h"

#include <algorithm>
#include <format>

#include "cardis/engine/session.h"

namespace cardis::engine {
namespace {

constexpr std::size_t kMostLoggedArguments = 32;
constexpr std::size_t kLongestLoggedArgument = 128;

std::vector<std::string> abridge(const Command& command, Args args) {
  const std::size_t name_words = command.is_subcommand ? 2 : 1;
  const bool too_many = args.size() > kMostLoggedArguments;
  std::vector<std::string> shown;
  for (const std::string_view arg : too_many ? args.first(kMostLoggedArguments - 1) : args) {
    if (command.has(kSecret) && shown.size() >= name_words) {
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

}  // namespace

void SlowLog::add(const Command& command, Args args, const Session& session, Millis time,
                  std::int64_t microseconds, std::size_t capacity) {
  Record record{.time = time,
                .microseconds = microseconds,
                .args = abridge(command, args),
                .client_address = session.address};
  {
    const std::lock_guard lock(session.labels_mutex);
    record.client_name = session.labels.name;
  }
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

}  // namespace cardis::engine
