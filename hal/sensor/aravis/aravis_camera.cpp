#include <algorithm>
#include <atomic>
#include <cstring>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <utility>

#include <arpa/inet.h>
#include <arv.h>
#include <ifaddrs.h>

#include "hal/sensor/aravis/calls.hpp"
#include "hal/sensor/aravis/features.hpp"
#include "hal/sensor/aravis/set_up.hpp"

namespace swathe::hal::aravis {
namespace {

constexpr std::string_view kUsb = "usb:";
constexpr std::chrono::nanoseconds kMostAge = std::chrono::seconds(5);
constexpr std::size_t kLeastBuffers = 4;
constexpr std::size_t kMostBuffers = 1024;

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

Frame frame_of(ArvBuffer* buffer) {
  // Aravis stamps by the wall clock, which may have been set since.
  const auto age = std::chrono::system_clock::now().time_since_epoch() -
                   std::chrono::nanoseconds(arv_buffer_get_system_timestamp(buffer));
  // Halved, so that no difference of two stamps can overflow.
  const guint64 stamp = arv_buffer_get_timestamp(buffer) % (G_MAXINT64 / 2);
  return {arv_buffer_get_frame_id(buffer),
          age.count() > 0 && age < kMostAge ? age : decltype(age){},
          stamp != 0 ? std::optional(std::chrono::nanoseconds(stamp)) : std::nullopt};
}

class AravisCamera final : public FrameCamera {
 public:
  AravisCamera(const std::string& address, const CameraOptions& options, const LineFormat& format)
      : device_(open_device(address)),
        camera_(call<std::runtime_error>(address, arv_camera_new_with_device, device_.get())),
        format_(format) {
    // A camera whose last user died is still running, and refuses most settings.
    arv_camera_stop_acquisition(camera_.get(), nullptr);
    setup_ = set_up(camera_.get(), options, format);
    prepare_stream();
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
    refused_.reset();
    ArvBuffer* buffer = arv_stream_timeout_pop_buffer(stream_.get(), timeout.count() / 1000);
    if (buffer == nullptr) return std::nullopt;
    const Frame frame = frame_of(buffer);
    if (std::string cause = fault_of(buffer); cause.empty()) {
      std::memcpy(bytes.data(), arv_buffer_get_data(buffer, nullptr), bytes.size());
    } else {
      // A frame that lost its first packet has no time, and still has its buffer's last id.
      const bool has_id = arv_buffer_get_system_timestamp(buffer) != 0;
      refused_ = {has_id ? std::optional(frame) : std::nullopt, std::move(cause)};
    }
    arv_buffer_set_system_timestamp(buffer, 0);
    arv_stream_push_buffer(stream_.get(), buffer);
    return refused_ ? std::nullopt : std::optional(frame);
  }

  bool connected() const override { return connected_; }
  std::optional<RefusedFrame> refused() const override { return refused_; }
  CameraSetup setup() const override { return setup_; }

  double set_exposure_us(double exposure_us) override {
    const std::scoped_lock lock(control_mutex_);
    const double before_us = held_exposure_us();
    try {
      return write_exposure(exposure_us);
    } catch (const std::exception&) {
      // A write whose answer was lost may have been carried out all the same.
      restore_exposure(before_us);
      throw;
    }
  }

 private:
  static void on_lost(AravisCamera* self) { self->connected_ = false; }

  double held_exposure_us() const {
    return call<std::runtime_error>("the camera does not tell its exposure",
                                    arv_camera_get_exposure_time, camera_.get());
  }

  double write_exposure(double exposure_us) {
    const std::string refusal = join("the camera refuses an exposure of ", exposure_us, " us");
    call<std::invalid_argument>(refusal, arv_camera_set_exposure_time, camera_.get(), exposure_us);
    const double held_us = held_exposure_us();
    if (is_near(held_us, exposure_us)) return held_us;
    throw std::invalid_argument(join(refusal, ", and offers ", held_us));
  }

  void restore_exposure(double exposure_us) {
    try {
      if (held_exposure_us() != exposure_us) write_exposure(exposure_us);
    } catch (const std::exception&) {
      connected_ = false;
    }
  }

  void start() {
    const std::scoped_lock lock(control_mutex_);
    GError* error = nullptr;
    arv_camera_start_acquisition(camera_.get(), &error);
    if (error != nullptr) connected_ = false;
    g_clear_error(&error);
  }

  /// Empty for a good frame.
  std::string fault_of(ArvBuffer* buffer) const {
    std::size_t size = 0;
    arv_buffer_get_data(buffer, &size);
    if (arv_buffer_get_status(buffer) != ARV_BUFFER_STATUS_SUCCESS || size < format_.line_bytes()) {
      return "part of it did not arrive; check the cable, and on GigE camera.packet_bytes and the "
             "MTU";
    }
    if (arv_buffer_get_payload_type(buffer) != ARV_BUFFER_PAYLOAD_TYPE_IMAGE) return {};
    const gint width = arv_buffer_get_image_width(buffer);
    const bool has_band_rows = format_.orientation == Orientation::band_rows;
    if (std::cmp_equal(width, has_band_rows ? format_.samples : format_.bands)) return {};
    return join("it is ", width, " wide, which is not what the camera was set to");
  }

  void prepare_stream() {
    if (arv_camera_is_gv_device(camera_.get()) != 0) {
      // With privileges, Aravis would otherwise listen to the whole interface.
      arv_camera_gv_set_stream_options(camera_.get(), ARV_GV_STREAM_OPTION_PACKET_SOCKET_DISABLED);
    }
#if ARAVIS_HAS_USB
    // With one transfer at a time, frames are lost whenever Aravis's thread is late.
    if (arv_camera_is_uv_device(camera_.get()) != 0) {
      arv_camera_uv_set_usb_mode(camera_.get(), ARV_UV_USB_MODE_ASYNC);
    }
#endif
    const std::size_t line_bytes = format_.line_bytes();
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
  std::mutex control_mutex_;  ///< Aravis's features are for one thread at a time.
  Owned<ArvDevice> device_;
  Owned<ArvCamera> camera_;
  Owned<ArvStream> stream_;
  LineFormat format_;
  CameraSetup setup_;
  std::optional<RefusedFrame> refused_;
};

}  // namespace
}  // namespace swathe::hal::aravis

extern "C" swathe::hal::OpenFrameCamera swathe_open_camera_3;

swathe::hal::FrameCamera* swathe_open_camera_3(const std::string& address,
                                               const swathe::hal::CameraOptions& options,
                                               const swathe::hal::LineFormat& format) {
  return new swathe::hal::aravis::AravisCamera(address, options, format);
}
