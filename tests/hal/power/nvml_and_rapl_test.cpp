#include <gtest/gtest.h>

#include "hal/power/nvml.hpp"
#include "hal/power/rapl.hpp"
#include "tests/support/data.hpp"

namespace {

/// What the NVML functions below answer. Nothing is NVML_ERROR_NOT_SUPPORTED.
struct FakeGpu {
  std::optional<unsigned> instant_mw;
  std::optional<unsigned> power_mw;
  std::optional<unsigned> temperature_c;
} gpu;

template <class Value>
int answer(const std::optional<Value>& value, Value* out) {
  if (value) *out = *value;
  return value ? 0 : 3;
}

}  // namespace

extern "C" {
int nvmlInit_v2() {
  return 0;
}
int nvmlDeviceGetCount_v2(unsigned* count) {
  return answer<unsigned>(1, count);
}
int nvmlDeviceGetHandleByIndex_v2(unsigned /*index*/, void** device) {
  return answer<void*>(&gpu, device);
}
int nvmlDeviceGetFieldValues(void* /*device*/, int /*count*/, unsigned* words) {
  words[6] = 1;
  words[7] = words[0] == 186 ? answer(gpu.instant_mw, &words[8]) : 3;
  return 0;
}
int nvmlDeviceGetPowerUsage(void* /*device*/, unsigned* out) {
  return answer(gpu.power_mw, out);
}
int nvmlDeviceGetTemperature(void* /*device*/, int /*sensor*/, unsigned* out) {
  return answer(gpu.temperature_c, out);
}
}

namespace swathe::hal {
namespace {

using namespace std::chrono_literals;

struct SteppingClock final : Clock {
  std::chrono::nanoseconds now() const override { return time; }
  void sleep_until(std::chrono::nanoseconds /*time*/) override {}
  std::optional<double> read_later(const Gauge& gauge) {
    time += 500ms;
    return gauge.read();
  }
  std::chrono::nanoseconds time{};
};

std::shared_ptr<const Nvml> fake_nvml(const FakeGpu& answers) {
  gpu = answers;
  return std::make_shared<const Nvml>("");
}

TEST(Nvml, the_instant_power_is_preferred) {
  const auto nvml = fake_nvml({120'500, 999'000, 61});
  EXPECT_EQ(open_nvml_power(nvml).value().read(), 120.5);
  EXPECT_EQ(open_nvml_temperature(nvml).value().read(), 61);
}

TEST(Nvml, the_average_serves_where_there_is_no_instant_power) {
  EXPECT_EQ(open_nvml_power(fake_nvml({{}, 75'000, {}})).value().read(), 75);
}

TEST(Nvml, a_library_that_is_missing_or_supports_nothing_gives_no_gauge) {
  for (const auto& nvml : {fake_nvml({}), std::make_shared<const Nvml>("libabsent.so")}) {
    EXPECT_FALSE(open_nvml_power(nvml));
    EXPECT_FALSE(open_nvml_temperature(nvml));
  }
}

TEST(Rapl, packages_alone_are_added_and_a_counter_may_wrap_but_not_stand_still) {
  const test::TemporaryFolder root;
  const auto set = [&root](const std::string& zone, const char* name, const char* microjoules) {
    const std::filesystem::path folder = "sys/class/powercap/" + zone;
    create_directories(root / folder);
    root.write(folder / "name", name);
    root.write(folder / "energy_uj", microjoules);
    root.write(folder / "max_energy_range_uj", "262143000000\n");
  };
  const auto set_all = [&set](const char* first, const char* others) {
    set("intel-rapl:0", "package-0\n", first);
    set("intel-rapl:1", "package-1\n", others);
    set("intel-rapl:0:0", "core\n", others);
    set("intel-rapl:2", "psys\n", others);
    set("intel-rapl-mmio:0", "package-0\n", others);
  };
  SteppingClock clock;
  EXPECT_FALSE(open_rapl(root.path(), clock));
  set_all("262140000000\n", "1000000\n");
  const Gauge gauge = open_rapl(root.path(), clock).value();
  set_all("2000000\n", "11000000\n");
  EXPECT_NEAR(clock.read_later(gauge).value(), (5 + 10) / 0.5, 1e-6);
  EXPECT_EQ(clock.read_later(gauge), 0);
  for (int i = 0; i < 5; ++i) clock.read_later(gauge);
  EXPECT_FALSE(clock.read_later(gauge));

  remove(root / "sys/class/powercap/intel-rapl:1/energy_uj");
  EXPECT_FALSE(open_rapl(root.path(), clock));
}

}  // namespace
}  // namespace swathe::hal
