#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

namespace cardis::server {

/// How many cores this process can keep busy: those that it may run on, or its CPU quota rounded up
/// if that is less.
std::size_t available_cores();

/// The lowest CPU quota, in cores, of the process's control group and of the groups above it, under
/// cgroup v1 or v2. /proc and /sys are looked for in `root`.
std::optional<double> cpu_quota(const std::filesystem::path& root = "/");

}  // namespace cardis::server
