#include "server/cores.h"

#include <gtest/gtest.h>

#include <fstream>

#include "support/temp_directory.h"

namespace cardis::server {
namespace {

class CpuQuotaTest : public ::testing::Test {
 protected:
  void write(const std::string& name, std::string_view text) const {
    const std::filesystem::path file = root.path() + name;
    create_directories(file.parent_path());
    std::ofstream(file) << text << '\n';
  }
  std::optional<double> quota() const { return cpu_quota(root.path()); }

  testing::TempDirectory root;
};

TEST_F(CpuQuotaTest, TakesTheLowestOfAGroupAndItsParents) {
  EXPECT_EQ(quota(), std::nullopt);
  write("/proc/self/mountinfo", "30 23 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw");
  write("/proc/self/cgroup", "0::/pod/app");
  write("/sys/fs/cgroup/pod/app/cpu.max", "max 100000");
  write("/sys/fs/cgroup/neighbour/cpu.max", "10000 100000");
  EXPECT_EQ(quota(), std::nullopt);
  write("/sys/fs/cgroup/pod/app/cpu.max", "400000 100000");
  EXPECT_EQ(quota(), 4);
  write("/sys/fs/cgroup/pod/cpu.max", "125000 50000");
  EXPECT_EQ(quota(), 2.5);
}

TEST_F(CpuQuotaTest, ReadsVersionOneInAContainerThatSeesOnlyItsOwnGroup) {
  write("/proc/self/mountinfo",
        "38 36 0:35 /docker/1 /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
        "37 36 0:33 /docker/1 /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct");
  write("/proc/self/cgroup", "3:cpuset:/elsewhere\n2:cpu,cpuacct:/docker/1\n0::/");
  write("/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000");
  write("/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1");
  EXPECT_EQ(quota(), std::nullopt);
  write("/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000");
  EXPECT_EQ(quota(), 0.5);
  write("/proc/self/cgroup", "2:cpu,cpuacct:/docker/2");
  EXPECT_EQ(quota(), std::nullopt);
}

}  // namespace
}  // namespace cardis::server
