#include "importer/uploader.h"

#include <algorithm>
#include <format>

#include "cardis/base/text.h"
#include "cardis/resp/request.h"
#include "importer/text.h"

namespace cardis::importer {
namespace {

/// Enough to make a command's overhead vanish, and few enough that other clients do not wait.
constexpr std::size_t kIdsPerCommand = 512;

/// Whether an error is about one key or time. Others, such as OOM and READONLY, would meet every
/// row that follows.
bool concerns_only_its_rows(std::string_view error) {
  return error.starts_with("ERR ") || error.starts_with("WRONGTYPE ") ||
         error.starts_with("INVALIDOBJ ");
}

}  // namespace

Uploader::Uploader(const Options& options, Report& report)
    : report_(report), connection_(options.server) {
  if (!options.plain_sketches) counters_.emplace(connection_, options.counter);
}

void Uploader::send(Batch& batch) {
  wait();
  if (batch.visits().empty()) return;
  std::swap(batch, batch_);
  batch.clear();
  upload_ = std::async(std::launch::async, [this] { upload(); });
}

void Uploader::wait() {
  if (upload_.valid()) upload_.get();
}

void Uploader::upload() {
  const auto rules = counters_ ? counters_->prepare(batch_.keys())
                               : std::vector<const BucketRule*>(batch_.keys().size());
  grouping_.arrange(batch_, rules);
  commands_.clear();
  visits_of_command_.clear();
  for (const Grouping::Group& group : grouping_.groups()) {
    for (Visits rest = grouping_.members(group); !rest.empty();) {
      const std::size_t count = fit_in_command(rest, rules[group.key]);
      encode(group, rest.first(count));
      rest = rest.subspan(count);
    }
  }
  connection_.pipeline(commands_.view(), visits_of_command_.size(),
                       [this](std::size_t command, const resp::Reply& reply) {
                         account(visits_of_command_[command], reply);
                       });
}

std::size_t Uploader::fit_in_command(Visits visits, const BucketRule* rule) const {
  visits = visits.first(std::min(visits.size(), kIdsPerCommand));
  if (rule == nullptr || !rule->integers_only) return visits.size();
  // An id that the server will refuse goes alone, or it would take good ones with it.
  const auto misfit = std::ranges::find_if(visits, [this](std::uint32_t visit) {
    return !parse_integer<std::uint64_t>(batch_.id(batch_.visits()[visit]));
  });
  return std::max<std::size_t>(misfit - visits.begin(), 1);
}

void Uploader::encode(const Grouping::Group& group, Visits visits) {
  const std::string time = counters_ ? std::to_string(group.instant) : std::string();
  arguments_ = {counters_ ? "UV.ADD" : "PFADD", batch_.keys()[group.key]};
  if (counters_) arguments_.push_back(time);
  for (const std::uint32_t visit : visits) arguments_.push_back(batch_.id(batch_.visits()[visit]));
  resp::append_command(commands_, arguments_);
  visits_of_command_.push_back(visits);
}

void Uploader::account(Visits visits, const resp::Reply& reply) {
  if (!reply.is_error()) {
    report_.imported(visits.size());
    return;
  }
  const std::string cause = std::format(
      "the server refused {}: {}", excerpt(batch_.key(batch_.visits()[visits[0]])), reply.text);
  if (!concerns_only_its_rows(reply.text)) throw std::runtime_error(cause);
  for (const std::uint32_t visit : visits) report_.bad_row(batch_.visits()[visit].line, cause);
}

}  // namespace cardis::importer
