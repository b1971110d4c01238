#include "ground/system/memory_limit.hpp"

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>

#include <sys/resource.h>

#include "hal/text/text.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kUnlimited = SIZE_MAX;

std::size_t available_bytes(const fs::path& root) {
  std::ifstream meminfo(root / "proc/meminfo");
  for (std::string word; meminfo >> word;) {
    std::size_t kib = 0;
    if (word == "MemAvailable:" && meminfo >> kib) return kib << 10U;
  }
  return kUnlimited;
}

/// A group is bound by the limits of all the groups above it too.
std::size_t group_limit_bytes(const fs::path& mount, fs::path group, const char* file) {
  std::size_t limit = kUnlimited;
  for (;; group = group.parent_path()) {
    std::string text;
    std::ifstream(mount / group / file) >> text;
    limit = std::min(limit, hal::parse_count(text).value_or(kUnlimited));
    if (group.empty()) return limit;
  }
}

std::size_t control_group_bytes(const fs::path& root) {
  const fs::path mount = root / "sys/fs/cgroup";
  std::size_t limit = kUnlimited;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    // "ID:CONTROLLERS:PATH", where version 2 names no controllers.
    const std::size_t slash = line.find(":/");
    if (slash == std::string::npos) continue;
    const std::string_view controllers = std::string_view(line).substr(0, slash);
    const fs::path group = fs::path(line.substr(slash + 1)).relative_path();
    if (controllers.ends_with(':')) {
      limit = std::min(limit, group_limit_bytes(mount, group, "memory.max"));
    } else if (controllers.find("memory") != std::string_view::npos) {
      limit = std::min(limit, group_limit_bytes(mount / "memory", group, "memory.limit_in_bytes"));
    }
  }
  return limit;
}

std::size_t resource_bytes(int resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : kUnlimited;
}

}  // namespace

std::size_t memory_limit_bytes(const fs::path& root) {
  return std::min({available_bytes(root), control_group_bytes(root), resource_bytes(RLIMIT_AS),
                   resource_bytes(RLIMIT_DATA)});
}

}  // namespace swathe::ground
