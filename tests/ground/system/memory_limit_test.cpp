#include "ground/system/memory_limit.hpp"

#include "tests/support/data.hpp"

namespace swathe::ground {
namespace {

TEST(MemoryLimit, it_is_the_least_of_the_machine_and_every_enclosing_control_group) {
  const test::TemporaryFolder root;
  root.write("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:   4000 kB\n");
  EXPECT_EQ(memory_limit_bytes(root.path()), 4'096'000U);

  root.write("proc/self/cgroup", "0::/a/b\n");
  root.write("sys/fs/cgroup/a/b/memory.max", "max\n");
  root.write("sys/fs/cgroup/a/memory.max", "3000\n");
  EXPECT_EQ(memory_limit_bytes(root.path()), 3000U);

  // Version 1, in a container that sees its own group as the top.
  root.write("proc/self/cgroup", "5:cpu:/a\n4:memory:/docker/x\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n");
  EXPECT_EQ(memory_limit_bytes(root.path()), 5000U);
}

}  // namespace
}  // namespace swathe::ground
