#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstring>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include <arpa/inet.h>
#include <arv.h>
#include <ifaddrs.h>

#include "hal/sensor/frame_camera.hpp"

namespace swathe::hal {
namespace {

constexpr std::string_view kUsb = "usb:";
constexpr std::chrono::nanoseconds kMostAge = std::chrono::seconds(5);
constexpr std::size_t kLeastBuffers = 4;
constexpr std::size_t kMostBuffers = 1024;
/// Cameras round exposures and rates to their clocks.
constexpr double kRoundingShare = 0.02;

struct Unref {
  void operator()(gpointer object) const { g_object_unref(object); }
};
template <class Object>
using Owned = std::unique_ptr<Object, Unref>;

/// Calls Aravis with a GError after the arguments, and throws that as Failure.
template <class Failure, class Function, class... Arguments>
auto call(const std::string& context, Function function, Arguments... arguments) {
  GError* error = nullptr;
  const auto throw_any = [&] {
    const std::unique_ptr<GError, decltype(&g_error_free)> owned(error, g_error_free);
    if (owned) throw Failure(context + ": " + owned->message);
  };
  if constexpr (std::is_void_v<decltype(function(arguments..., &error))>) {
    function(arguments..., &error);
    throw_any();
  } else {
    const auto result = function(arguments..., &error);
    throw_any();
    return result;
  }
}

template <class... Parts>
std::string join(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

Owned<GInetAddress> address_of(const in_addr& address) {
  return Owned<GInetAddress>(g_inet_address_new_from_bytes(
      reinterpret_cast<const guint8*>(&address), G_SOCKET_FAMILY_IPV4));
}

/// Our own address on the camera's subnet. Left to find it, Aravis would probe every interface.
Owned<GInetAddress> interface_for(const in_addr& camera) {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return {};
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> list(first, freeifaddrs);
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr == nullptr || entry->ifa_addr->sa_family != AF_INET) continue;
    const in_addr own = reinterpret_cast<const sockaddr_in*>(entry->ifa_addr)->sin_addr;
    const in_addr mask = reinterpret_cast<const sockaddr_in*>(entry->ifa_netmask)->sin_addr;
    if (((own.s_addr ^ camera.s_addr) & mask.s_addr) == 0) return address_of(own);
  }
  return {};
}

ArvDevice* open_device(const std::string& address) {
  const std::string context = "the camera at " + address + " cannot be opened";
  if (address == "fake") return call<std::runtime_error>(context, arv_fake_device_new, "1");
#if ARAVIS_HAS_USB
  if (address.starts_with(kUsb)) {
    return call<std::runtime_error>(context, arv_uv_device_new_from_guid, &address[kUsb.size()]);
  }
#endif
  in_addr camera{};
  if (inet_pton(AF_INET, address.c_str(), &camera) != 1) {
    throw std::invalid_argument(context + ": it must be an IPv4 address, " +
                                (ARAVIS_HAS_USB ? "usb:GUID, " : "") + "or fake");
  }
  const Owned<GInetAddress> own = interface_for(camera);
  if (!own) throw std::runtime_error(context + ": no network interface is on its subnet");
  return call<std::runtime_error>(context, arv_gv_device_new, own.get(), address_of(camera).get());
}

std::string pixel_format_of(const CameraOptions& options, SampleType type) {
  if (!options.pixel_format.empty()) return options.pixel_format;
  if (type == SampleType::uint8) return "Mono8";
  if (type == SampleType::uint16) return "Mono16";
  throw std::invalid_argument(
      "camera.pixel_format must be Mono8, Mono10, Mono12, Mono14, Mono16, Mono12p or Mono12Packed");
}

class AravisCamera final : public FrameCamera {
 public:
  AravisCamera(const std::string& address, const CameraOptions& options, const LineFormat& format)
      : device_(open_device(address)),
        camera_(call<std::runtime_error>(address, arv_camera_new_with_device, device_.get())) {
    // A camera whose last user died is still running, and refuses most settings.
    arv_camera_stop_acquisition(camera_.get(), nullptr);
    for (const std::string& assignment : options.features) set_feature(assignment);
    const std::string pixel_format = pixel_format_of(options, format.type);
    set("camera.pixel_format " + pixel_format, arv_camera_set_pixel_format_from_string,
        pixel_format.c_str());
    set_region(options, format);
    set_timing(options);
    prepare_stream(options, format.line_bytes());
    g_signal_connect_swapped(device_.get(), "control-lost", G_CALLBACK(on_lost), this);
  }

  ~AravisCamera() override {
    g_signal_handlers_disconnect_by_data(device_.get(), this);
    if (connected_) arv_camera_stop_acquisition(camera_.get(), nullptr);
  }
  AravisCamera(const AravisCamera&) = delete;
  AravisCamera& operator=(const AravisCamera&) = delete;

  std::optional<Frame> next(std::span<std::byte> bytes, std::chrono::nanoseconds timeout) override {
    // Not sooner, or frames would pile up while the flight is still getting ready.
    if (!std::exchange(started_, true)) start();
    ArvBuffer* buffer = arv_stream_timeout_pop_buffer(stream_.get(), timeout.count() / 1000);
    if (buffer == nullptr) return std::nullopt;
    std::size_t size = 0;
    const void* data = arv_buffer_get_data(buffer, &size);
    const bool whole =
        arv_buffer_get_status(buffer) == ARV_BUFFER_STATUS_SUCCESS && size >= bytes.size();
    // Aravis stamps by the wall clock, which may have been set since.
    const auto age = std::chrono::system_clock::now().time_since_epoch() -
                     std::chrono::nanoseconds(arv_buffer_get_system_timestamp(buffer));
    const Frame frame{arv_buffer_get_frame_id(buffer),
                      age.count() > 0 && age < kMostAge ? age : decltype(age){}};
    if (whole) std::memcpy(bytes.data(), data, bytes.size());
    arv_stream_push_buffer(stream_.get(), buffer);
    // A frame that lost its first packet still has its buffer's last id. The gap will count it.
    return whole ? std::optional(frame) : std::nullopt;
  }

  bool connected() const override { return connected_; }

 private:
  static void on_lost(AravisCamera* self) { self->connected_ = false; }

  void start() {
    GError* error = nullptr;
    arv_camera_start_acquisition(camera_.get(), &error);
    if (error != nullptr) connected_ = false;
    g_clear_error(&error);
  }

  template <class Function, class... Arguments>
  void set(const std::string& what, Function function, Arguments... arguments) {
    call<std::invalid_argument>("the camera refuses " + what, function, camera_.get(),
                                arguments...);
  }

  void set_feature(const std::string& assignment) {
    const std::size_t equals = assignment.find('=');
    const std::string context = "the camera refuses camera.features " + assignment;
    ArvGcNode* node = arv_device_get_feature(device_.get(), assignment.substr(0, equals).c_str());
    if (!ARV_IS_GC_FEATURE_NODE(node)) throw std::invalid_argument(context + ": it has none such");
    call<std::invalid_argument>(context, arv_gc_feature_node_set_value_from_string,
                                ARV_GC_FEATURE_NODE(node), &assignment[equals + 1]);
  }

  void set_region(const CameraOptions& options, const LineFormat& format) {
    std::array<gint, 4> wanted{gint(options.first_sample), gint(options.first_band),
                               gint(format.samples), gint(format.bands)};
    if (format.orientation == Orientation::pixel_rows) {
      wanted = {wanted[1], wanted[0], wanted[3], wanted[2]};
    }
    const auto text = [](const std::array<gint, 4>& region) {
      return join(region[2], " x ", region[3], " at ", region[0], ", ", region[1]);
    };
    const std::string what = "the region " + text(wanted);
    arv_camera_set_range_check_policy(camera_.get(), ARV_RANGE_CHECK_POLICY_ENABLE);
    set(what, arv_camera_set_region, wanted[0], wanted[1], wanted[2], wanted[3]);
    std::array<gint, 4> got{};
    set(what, arv_camera_get_region, got.data(), &got[1], &got[2], &got[3]);
    if (got == wanted) return;
    throw std::invalid_argument("the camera refuses " + what + ", and offers " + text(got));
  }

  void set_timing(const CameraOptions& options) {
    const auto set_near = [&](const char* key, double value, double scale, auto write, auto read) {
      if (value == 0) return;
      const std::string what = join(key, " ", value);
      set(what, write, value * scale);
      const double got = call<std::runtime_error>(what, read, camera_.get()) / scale;
      if (std::abs(got - value) <= kRoundingShare * value) return;
      throw std::invalid_argument(join("the camera refuses ", what, ", and offers ", got));
    };
    // Each limits the other, so a fast rate left from before must not bar the exposure.
    if (options.line_rate_hz > 0) {
      arv_camera_set_frame_rate(camera_.get(), options.line_rate_hz, nullptr);
    }
    set_near("camera.exposure_ms", options.exposure_ms, 1e3, arv_camera_set_exposure_time,
             arv_camera_get_exposure_time);
    set_near("camera.line_rate_hz", options.line_rate_hz, 1, arv_camera_set_frame_rate,
             arv_camera_get_frame_rate);
  }

  void prepare_stream(const CameraOptions& options, std::size_t line_bytes) {
    if (arv_camera_is_gv_device(camera_.get()) != 0) {
      // With privileges, Aravis would otherwise listen to the whole interface.
      arv_camera_gv_set_stream_options(camera_.get(), ARV_GV_STREAM_OPTION_PACKET_SOCKET_DISABLED);
      if (options.packet_bytes > 0) {
        set(join("camera.packet_bytes ", options.packet_bytes), arv_camera_gv_set_packet_size,
            gint(options.packet_bytes));
      }
    }
    const std::string context = "the camera cannot be started";
    const guint payload = call<std::runtime_error>(context, arv_camera_get_payload, camera_.get());
    if (payload < line_bytes) {
      throw std::invalid_argument(
          join("the camera's frames have ", payload, " bytes, but a line needs ", line_bytes));
    }
    stream_.reset(call<std::runtime_error>(context, arv_camera_create_stream, camera_.get(),
                                           nullptr, nullptr));
    if (!stream_) throw std::runtime_error(context);
    if (ARV_IS_GV_STREAM(stream_.get())) {
      g_object_set(stream_.get(), "socket-buffer", ARV_GV_STREAM_SOCKET_BUFFER_FIXED,
                   "socket-buffer-size", gint(kBufferBytes), nullptr);
    }
    const std::size_t buffers = std::clamp(kBufferBytes / payload, kLeastBuffers, kMostBuffers);
    for (std::size_t i = 0; i < buffers; ++i) {
      arv_stream_push_buffer(stream_.get(), arv_buffer_new_allocate(payload));
    }
    arv_camera_set_acquisition_mode(camera_.get(), ARV_ACQUISITION_MODE_CONTINUOUS, nullptr);
  }

  std::atomic<bool> connected_ = true;
  bool started_ = false;
  Owned<ArvDevice> device_;
  Owned<ArvCamera> camera_;
  Owned<ArvStream> stream_;
};

}  // namespace
}  // namespace swathe::hal

extern "C" swathe::hal::OpenFrameCamera swathe_open_camera_1;

swathe::hal::FrameCamera* swathe_open_camera_1(const std::string& address,
                                               const swathe::hal::CameraOptions& options,
                                               const swathe::hal::LineFormat& format) {
  return new swathe::hal::AravisCamera(address, options, format);
}
