#include "server/cores.h"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

namespace cardis::server {
namespace {

enum class CgroupVersion { kOne, kTwo };

/// Where the part of a hierarchy that starts at the group `top` can be read.
struct CgroupMount {
  CgroupVersion version;
  std::filesystem::path top;
  std::filesystem::path folder;
};

std::vector<std::string> split_at(char separator, std::string_view text) {
  return text | std::views::split(separator) | std::ranges::to<std::vector<std::string>>();
}

bool lists_cpu(std::string_view names) {
  return std::ranges::contains(split_at(',', names), "cpu");
}

/// A line is "id parent device top folder options [tags] - type source type-options".
std::vector<CgroupMount> cpu_mounts(const std::filesystem::path& root) {
  constexpr std::size_t kFewestFields = 10;
  std::vector<CgroupMount> mounts;
  std::ifstream table(root / "proc/self/mountinfo");
  for (std::string line; std::getline(table, line);) {
    const std::vector<std::string> fields = split_at(' ', line);
    if (fields.size() < kFewestFields) continue;
    const std::string& type = fields[fields.size() - 3];
    if (type != "cgroup2" && (type != "cgroup" || !lists_cpu(fields.back()))) continue;
    mounts.push_back({type == "cgroup" ? CgroupVersion::kOne : CgroupVersion::kTwo, fields[3],
                      root / std::filesystem::path(fields[4]).relative_path()});
  }
  return mounts;
}

/// A line is "id:controllers:group", with no controllers in version 2.
std::filesystem::path own_group(const std::filesystem::path& root, CgroupVersion version) {
  std::ifstream table(root / "proc/self/cgroup");
  for (std::string id, controllers, group; std::getline(table, id, ':') &&
                                           std::getline(table, controllers, ':') &&
                                           std::getline(table, group);) {
    if (version == CgroupVersion::kTwo ? controllers.empty() : lists_cpu(controllers)) return group;
  }
  return {};
}

/// A group without a quota has "max" or -1 for its allowance, or lacks the file.
std::optional<double> group_quota(const std::filesystem::path& folder, CgroupVersion version) {
  double allowance = 0;
  double period = 0;
  if (version == CgroupVersion::kTwo) {
    std::ifstream(folder / "cpu.max") >> allowance >> period;
  } else {
    std::ifstream(folder / "cpu.cfs_quota_us") >> allowance;
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
  }
  return allowance > 0 && period > 0 ? std::optional(allowance / period) : std::nullopt;
}

}  // namespace

std::optional<double> cpu_quota(const std::filesystem::path& root) {
  std::optional<double> lowest;
  for (const CgroupMount& mount : cpu_mounts(root)) {
    const auto consider = [&](const std::filesystem::path& folder) {
      const std::optional<double> quota = group_quota(folder, mount.version);
      if (quota && (!lowest || *quota < *lowest)) lowest = quota;
    };
    const std::filesystem::path descent =
        own_group(root, mount.version).lexically_relative(mount.top);
    if (descent.empty() || *descent.begin() == "..") continue;  // It shows only other groups.
    std::filesystem::path folder = mount.folder;
    consider(folder);
    for (const std::filesystem::path& step : descent) consider(folder /= step);
  }
  return lowest;
}

std::size_t available_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
  const double cores = CPU_COUNT(&allowed);
  return static_cast<std::size_t>(std::min(cores, std::ceil(cpu_quota().value_or(cores))));
}

}  // namespace cardis::server
