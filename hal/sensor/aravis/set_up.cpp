#include "hal/sensor/aravis/set_up.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <thread>
#include <utility>

#include "hal/sensor/aravis/calls.hpp"
#include "hal/sensor/aravis/features.hpp"

namespace swathe::hal::aravis {
namespace {

/// A Specim camera's shutter may be closed at power-on. A pulse of so many milliseconds opens it.
constexpr const char* kOpenShutter = "MotorShutter_PulseRev";
constexpr int kShutterPulseMs = 200;
/// Without this, a Specim camera ignores its frame rate.
constexpr const char* kRateSwitch = "EnAcquisitionFrameRate";
constexpr std::array kResultingRates{"ResultingFrameRate", "ResultingFrameRateAbs",
                                     "AcquisitionResultingFrameRate"};
constexpr std::array kBigEndianSwitches{"pgrPixelBigEndian", "PixelBigEndian", "GevSCPSBigEndian"};

std::string pixel_format_of(const CameraOptions& options, SampleType type) {
  if (!options.pixel_format.empty()) return options.pixel_format;
  if (type == SampleType::uint8) return "Mono8";
  if (type == SampleType::uint16) return "Mono16";
  throw std::invalid_argument(
      "camera.pixel_format must be Mono8, Mono10, Mono12, Mono14, Mono16, Mono12p or Mono12Packed");
}

/// One axis of the region on the detector.
struct Axis {
  const char* offset_feature;
  const char* size_feature;
  const char* key;
  gint offset;  ///< Aravis leaves a negative one alone.
  gint size;
};

class Configurator {
 public:
  Configurator(ArvCamera* camera, const CameraOptions& options, const LineFormat& format)
      : camera_(camera), features_(camera), options_(options), format_(format) {}

  CameraSetup run() {
    // Before the features, which may set the gain, and after, since they may load a user set.
    stop_automatic_controls();
    for (const std::string& assignment : options_.features) apply(assignment);
    stop_automatic_controls();
    set_pixel_format();
    set_region();
    set_packet_size();
    set_timing();
    open_shutter();
    check_automatic_controls();
    return setup_;
  }

 private:
  template <class Function, class... Arguments>
  void set(const std::string& what, Function function, Arguments... arguments) {
    call<std::invalid_argument>("the camera refuses " + what, function, camera_, arguments...);
  }

  template <class... Parts>
  void report(PartState state, const Parts&... text) {
    const Condition finding{"camera", state, "settings", join(text...)};
    if (std::ranges::count(setup_.findings, finding) == 0) setup_.findings.push_back(finding);
  }

  bool is_in_mission(std::string_view name) const {
    return std::ranges::any_of(options_.features, [&](const std::string& assignment) {
      return name_in(assignment).find(name) != std::string::npos;
    });
  }

  void apply(const std::string& assignment) {
    const std::optional<std::string> kept = features_.apply(assignment);
    if (!kept) return;
    report(PartState::degraded, "camera.features has ", assignment, ", but the camera holds ",
           *kept);
  }

  bool is_automatic(const char* feature) const {
    return features_.text(feature).value_or("Off") != "Off";
  }

  /// A model is only good for the values that it was trained on.
  void stop_automatic_controls() {
    if (is_automatic("GainAuto") && !is_in_mission("GainAuto") &&
        features_.try_set("GainAuto", "Off")) {
      report(PartState::good,
             "the camera's automatic gain was turned off; camera.features can "
             "give it the gain of the training data");
    }
    if (options_.exposure_ms > 0 && is_automatic("ExposureAuto") &&
        !is_in_mission("ExposureAuto")) {
      features_.try_set("ExposureAuto", "Off");
    }
  }

  void check_automatic_controls() {
    for (const auto& [feature, remedy] :
         {std::pair("GainAuto", "put GainAuto=Off in camera.features"),
          std::pair("ExposureAuto", "set camera.exposure_ms, with ExposureAuto off")}) {
      if (features_.text(feature) != "Continuous") continue;
      report(PartState::degraded, "the camera's ", feature,
             " is on, so its values will not stay as the model knows them; ", remedy);
    }
  }

  void set_pixel_format() {
    const std::string wanted = pixel_format_of(options_, format_.type);
    set("camera.pixel_format " + wanted, arv_camera_set_pixel_format_from_string, wanted.c_str());
    if (const std::string got = features_.text("PixelFormat").value_or(wanted); got != wanted) {
      report(PartState::failed, "camera.pixel_format is ", wanted, ", but the camera holds ", got);
    }
    if (format_.type != SampleType::uint16) return;
    setup_.is_big_endian = options_.big_endian ? *options_.big_endian : stays_big_endian();
  }

  bool stays_big_endian() {
    return std::ranges::any_of(kBigEndianSwitches, [&](const char* feature) {
      if (features_.text(feature) == "true" && !is_in_mission(feature)) {
        features_.try_set(feature, "false");
      }
      return features_.text(feature) == "true";
    });
  }

  void set_region() {
    const auto offset = [](std::size_t value, bool given) {
      return given || value > 0 ? gint(value) : -1;
    };
    Axis x{"OffsetX", "Width", "camera.first_sample",
           offset(options_.first_sample, options_.first_sample_given), gint(format_.samples)};
    Axis y{"OffsetY", "Height", "camera.first_band",
           offset(options_.first_band, options_.first_band_given), gint(format_.bands)};
    if (format_.orientation == Orientation::pixel_rows) {
      std::swap(x.key, y.key);
      std::swap(x.offset, y.offset);
      std::swap(x.size, y.size);
    }
    arv_camera_set_range_check_policy(camera_, ARV_RANGE_CHECK_POLICY_ENABLE);
    const gint left = settle_offset(x);
    const gint top = settle_offset(y);
    const std::array wanted{left, top, x.size, y.size};
    const auto text = [](const std::array<gint, 4>& region) {
      return join(region[2], " x ", region[3], " at ", region[0], ", ", region[1]);
    };
    const std::string what = "the region " + text(wanted);
    set(what, arv_camera_set_region, x.offset, y.offset, x.size, y.size);
    std::array<gint, 4> got{};
    set(what, arv_camera_get_region, got.data(), &got[1], &got[2], &got[3]);
    if (got == wanted) return;
    throw std::invalid_argument("the camera refuses " + what + ", and offers " + text(got));
  }

  /// Gives the offset that the axis will have. The camera keeps its own unless the mission has
  /// one, because a spectral camera's is set at the factory to where the light falls.
  gint settle_offset(Axis& axis) {
    const auto own = gint(features_.number(axis.offset_feature).value_or(0));
    if (axis.offset >= 0) {
      if (features_.has(kOpenShutter) && (axis.offset != own || own == 0)) {
        report(PartState::degraded, axis.key, " is ", axis.offset,
               ", which overwrites a Specim "
               "camera's factory window; remove the key, and switch the camera off and on");
      }
      return axis.offset;
    }
    if (own == 0) return 0;
    if (axis.size <= features_.most(axis.size_feature)) {
      report(PartState::good, "the camera keeps its own ", axis.offset_feature, " of ", own,
             ", since ", axis.key, " is not set");
      return own;
    }
    report(PartState::degraded, "the line does not fit at the camera's own ", axis.offset_feature,
           " of ", own, ", so it was moved to 0; check the binning, or set ", axis.key);
    return axis.offset = 0;
  }

  void set_packet_size() {
    if (options_.packet_bytes == 0 || arv_camera_is_gv_device(camera_) == 0) return;
    set(join("camera.packet_bytes ", options_.packet_bytes), arv_camera_gv_set_packet_size,
        gint(options_.packet_bytes));
  }

  template <class Write, class Read>
  void set_near(const char* key, double value, double scale, Write write, Read read) {
    if (value == 0) return;
    const std::string what = join(key, " ", value);
    set(what, write, value * scale);
    const double got = call<std::runtime_error>(what, read, camera_) / scale;
    if (is_near(got, value)) return;
    throw std::invalid_argument(join("the camera refuses ", what, ", and offers ", got));
  }

  bool waits_for_trigger() {
    features_.try_set("TriggerSelector", "FrameStart");
    return features_.text("TriggerMode") == "On" ||
           features_.text("FrameStart_TriggerMode") == "On";
  }

  void set_timing() {
    const bool had_trigger = waits_for_trigger();
    setup_.is_triggered =
        had_trigger && (options_.line_rate_hz == 0 || is_in_mission("TriggerMode"));
    // Aravis turns every trigger off when it sets a rate.
    const double rate_hz = setup_.is_triggered ? 0 : options_.line_rate_hz;
    if (rate_hz > 0) {
      if (!is_in_mission(kRateSwitch)) features_.try_set(kRateSwitch, "true");
      // Each limits the other, so a fast rate left from before must not bar the exposure.
      arv_camera_set_frame_rate(camera_, rate_hz, nullptr);
    }
    set_near("camera.exposure_ms", options_.exposure_ms, 1e3, arv_camera_set_exposure_time,
             arv_camera_get_exposure_time);
    set_near("camera.line_rate_hz", rate_hz, 1, arv_camera_set_frame_rate,
             arv_camera_get_frame_rate);
    if (setup_.is_triggered) return;
    if (had_trigger) {
      report(PartState::good,
             "camera.line_rate_hz has turned the camera's trigger off; to keep "
             "it, put TriggerMode=On in camera.features");
    }
    if (rate_hz > 0) restore_other_triggers();
    check_resulting_rate();
  }

  /// Such as one that starts the acquisition.
  void restore_other_triggers() {
    if (!is_in_mission("TriggerMode")) return;
    for (const std::string& assignment : options_.features) {
      const std::string name = name_in(assignment);
      if (name == "TriggerSelector" || name == "TriggerMode") apply(assignment);
      if (name == "TriggerMode" && features_.text("TriggerMode") == "On")
        setup_.is_triggered = true;
    }
  }

  /// The rate that was set is only an upper limit.
  void check_resulting_rate() {
    for (const char* feature : kResultingRates) {
      setup_.line_rate_hz = std::max(features_.number(feature).value_or(0), 0.0);
      if (setup_.line_rate_hz > 0) break;
    }
    if (setup_.line_rate_hz == 0 || options_.line_rate_hz == 0) return;
    if (is_near(setup_.line_rate_hz, options_.line_rate_hz)) return;
    report(PartState::degraded, "the camera will make ", setup_.line_rate_hz,
           " lines a second, but camera.line_rate_hz is ", options_.line_rate_hz,
           "; shorten the exposure, or choose a smaller region or pixel format");
  }

  void open_shutter() {
    if (!features_.has(kOpenShutter) || is_in_mission("MotorShutter")) return;
    if (features_.try_set(kOpenShutter, std::to_string(kShutterPulseMs))) {
      std::this_thread::sleep_for(std::chrono::milliseconds(kShutterPulseMs));
    } else {
      report(PartState::degraded, "the camera refuses ", kOpenShutter,
             ", so its shutter may be closed");
    }
  }

  ArvCamera* camera_;
  Features features_;
  const CameraOptions& options_;
  const LineFormat& format_;
  CameraSetup setup_;
};

}  // namespace

CameraSetup set_up(ArvCamera* camera, const CameraOptions& options, const LineFormat& format) {
  return Configurator(camera, options, format).run();
}

}  // namespace swathe::hal::aravis
