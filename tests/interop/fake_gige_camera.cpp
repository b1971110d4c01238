// Usage: fake_gige_camera FRAMES [DROPPED_LINE | ADDRESS=VALUE | loss=SHARE | lit=US]...
// Aravis's fake GigE camera on 127.0.0.1, playing a file of frames round and round. It has packed
// pixel formats too, and its frame ids wrap after 35 lines. The file features.xml, if there is one,
// adds to its description. It writes each frame's timestamp to the file "stamps", and its
// registers to the file "registers" at SIGUSR1. With lit, the frames have 16 bits and were taken
// with that exposure, and the camera scales them to its own.

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <fstream>
#include <iostream>
#include <iterator>
#include <set>
#include <span>
#include <string>

#include <arv.h>
#include <net/if.h>

namespace {

struct Reel {
  std::string frames;
  std::set<std::size_t> dropped;
  double lit_us = 0;
  std::size_t line = 0;
  std::ofstream stamps{"stamps"};
};

std::string contents_of(const char* path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator(file), {}};
}

void fill(ArvBuffer* buffer, void* data, guint32 exposure_us, guint32 /*gain*/,
          ArvPixelFormat format) {
  Reel& reel = *static_cast<Reel*>(data);
  while (reel.dropped.contains(reel.line)) ++reel.line;
  const std::size_t size = std::size_t(arv_buffer_get_image_width(buffer)) *
                           arv_buffer_get_image_height(buffer) *
                           ARV_PIXEL_FORMAT_BIT_PER_PIXEL(format) / 8;
  void* const bytes = const_cast<void*>(arv_buffer_get_data(buffer, nullptr));
  std::memcpy(bytes, &reel.frames[reel.line % (reel.frames.size() / size) * size], size);
  for (guint16& value : std::span(static_cast<guint16*>(bytes), reel.lit_us > 0 ? size / 2 : 0))
    value = static_cast<guint16>(value * exposure_us / reel.lit_us);
  arv_buffer_set_frame_id(buffer, (65500 + reel.line++) % 65535 + 1);
  reel.stamps << arv_buffer_get_timestamp(buffer) << std::endl;
}

/// The fake also listens for broadcasts, on every interface that there is.
bool has_only_loopback() {
  struct if_nameindex* all = if_nameindex();
  const bool alone = all != nullptr && all[0].if_name != nullptr &&
                     std::strcmp(all[0].if_name, "lo") == 0 && all[1].if_name == nullptr;
  if_freenameindex(all);
  return alone;
}

std::string extended_description() {
  ArvFakeCamera* plain = arv_fake_camera_new("1");
  std::size_t size = 0;
  const char* text = arv_fake_camera_get_genicam_xml(plain, &size);
  std::string xml(text, size);
  g_object_unref(plain);
  xml.insert(xml.find("<Port "), contents_of("features.xml"));
  return xml.insert(xml.find("<EnumEntry Name=\"Mono8\""), R"(
      <EnumEntry Name="Mono12"><Value>0x01100005</Value></EnumEntry>
      <EnumEntry Name="Mono12p"><Value>0x010C0047</Value></EnumEntry>
      <EnumEntry Name="Mono12Packed"><Value>0x010C0006</Value></EnumEntry>)");
}

void write_registers(ArvFakeCamera* camera) {
  std::array<char, 4096> memory{};
  arv_fake_camera_read_memory(camera, 0, memory.size(), memory.data());
  std::ofstream("registers", std::ios::binary).write(memory.data(), memory.size());
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2 || !has_only_loopback()) {
    std::cerr << "give a file of frames, in a network namespace that has only loopback\n";
    return 2;
  }
  sigset_t request{};
  sigaddset(&request, SIGUSR1);
  pthread_sigmask(SIG_BLOCK, &request, nullptr);

  std::ofstream("camera.xml") << extended_description();
  ArvGvFakeCamera* camera = arv_gv_fake_camera_new_full("127.0.0.1", "1", "camera.xml");
  if (arv_gv_fake_camera_is_running(camera) == 0) return 1;
  ArvFakeCamera* device = arv_gv_fake_camera_get_fake_camera(camera);
  Reel reel{contents_of(argv[1]), {}};
  for (int i = 2; i < argc; ++i) {
    const std::string word = argv[i];
    const std::string value = word.substr(word.find('=') + 1);
    if (word.starts_with("loss=")) {
      g_object_set(camera, "gvsp-lost-ratio", std::stod(value), nullptr);
    } else if (word.starts_with("lit=")) {
      reel.lit_us = std::stod(value);
    } else if (value != word) {
      arv_fake_camera_write_register(device, std::stoul(word), std::stoul(value));
    } else {
      reel.dropped.insert(std::stoul(word));
    }
  }
  arv_fake_camera_set_fill_pattern(device, fill, &reel);
  std::cout << "ready" << std::endl;
  for (int signal = 0; sigwait(&request, &signal) == 0;) {
    write_registers(device);
    std::cout << "written" << std::endl;
  }
}
