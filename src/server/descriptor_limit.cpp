#include "server/descriptor_limit.h"

#include <sys/resource.h>

#include <algorithm>
#include <cstdint>
#include <format>

#include "cardis/base/error.h"
#include "cardis/base/log.h"

namespace cardis::server {
namespace {

std::int64_t raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  if (setrlimit(RLIMIT_NOFILE, &raised) == 0) limit = raised;
  return static_cast<std::int64_t>(std::min<rlim_t>(limit.rlim_cur, INT64_MAX));
}

/// The most that the server needs beyond one for each client.
std::int64_t own_descriptors(const config::Settings& settings, std::size_t loops) {
  constexpr std::int64_t kForFilesAndListeners = 32;
  constexpr std::int64_t kForEachLoop = 4;
  // A replica counts as one client but takes two descriptors, and there may be 64.
  constexpr std::int64_t kForReplicas = 64;
  // Its 64 connections, its loop and its listeners.
  constexpr std::int64_t kForDashboard = 72;
  return kForFilesAndListeners + kForEachLoop * static_cast<std::int64_t>(loops) + kForReplicas +
         (settings.http_port != 0 ? kForDashboard : 0);
}

std::int64_t most_clients(std::int64_t limit, std::int64_t own) {
  // A server under a tiny limit has few replicas, and is better off with some clients than none.
  return std::max(limit - own, limit / 2);
}

}  // namespace

config::Config::Subscription fit_clients_to_descriptors(config::Config& config, std::size_t loops) {
  const auto settings = config.current();
  const std::int64_t own = own_descriptors(*settings, loops);
  const std::int64_t limit = raise_descriptor_limit();
  if (const std::int64_t most = most_clients(limit, own); settings->maxclients > most) {
    log::warning(
        "maxclients has been reduced from {} to {}, because this process may open only {} files. "
        "Raise that limit to {} with 'ulimit -n', or with LimitNOFILE under systemd",
        settings->maxclients, most, limit, settings->maxclients + own);
    config.update([&](config::Settings& fitted) { fitted.maxclients = most; });
  }
  return config.add_validator([own](const config::Settings& before, const config::Settings& after) {
    if (after.maxclients <= before.maxclients) return;
    // An operator may have raised the limit since, with prlimit.
    const std::int64_t most = most_clients(raise_descriptor_limit(), own);
    if (after.maxclients <= most) return;
    throw InvalidInput(std::format(
        "The operating system is not able to handle the specified number of clients, try with {}",
        most));
  });
}

}  // namespace cardis::server
