#include "hal/power/rapl.hpp"

#include <vector>

#include "hal/power/energy_counter.hpp"
#include "hal/power/sysfs.hpp"

namespace swathe::hal {

std::optional<Gauge> open_rapl(const std::filesystem::path& root, const Clock& clock) {
  const auto read_joules = [](const std::filesystem::path& file) {
    const std::optional<double> microjoules = read_number(file);
    return microjoules ? std::optional(*microjoules / 1e6) : std::nullopt;
  };
  std::vector<Reading> packages;
  for (const std::filesystem::path& zone : entries_of(root / "sys/class/powercap")) {
    // Cores lie inside a package, psys around it, and intel-rapl-mmio repeats it.
    if (!zone.filename().string().starts_with("intel-rapl:") ||
        !read_attribute(zone / "name").value_or("").starts_with("package")) {
      continue;
    }
    const std::optional<Reading> package =
        watts_from_counter([=] { return read_joules(zone / "energy_uj"); },
                           read_joules(zone / "max_energy_range_uj").value_or(0), clock);
    if (!package) return {};
    packages.push_back(*package);
  }
  if (packages.empty()) return {};
  return Gauge{"RAPL", [packages] {
                 std::optional<double> total_w = 0;
                 for (const Reading& package : packages) {
                   const std::optional<double> watts = package();
                   total_w = total_w && watts ? std::optional(*total_w + *watts) : std::nullopt;
                 }
                 return total_w;
               }};
}

}  // namespace swathe::hal
