// Usage: fake_gige_camera FRAMES [DROPPED_LINE...]
// Aravis's fake GigE camera on 127.0.0.1, playing a file of frames round and round. It has packed
// pixel formats too, and its frame ids wrap after 35 lines.

#include <algorithm>
#include <cstring>
#include <fstream>
#include <iostream>
#include <iterator>
#include <set>
#include <string>

#include <arv.h>
#include <net/if.h>
#include <unistd.h>

namespace {

struct Reel {
  std::string frames;
  std::set<std::size_t> dropped;
  std::size_t line = 0;
};

void fill(ArvBuffer* buffer, void* data, guint32 /*exposure*/, guint32 /*gain*/,
          ArvPixelFormat format) {
  Reel& reel = *static_cast<Reel*>(data);
  while (reel.dropped.contains(reel.line)) ++reel.line;
  const std::size_t size = std::size_t(arv_buffer_get_image_width(buffer)) *
                           arv_buffer_get_image_height(buffer) *
                           ARV_PIXEL_FORMAT_BIT_PER_PIXEL(format) / 8;
  std::memcpy(const_cast<void*>(arv_buffer_get_data(buffer, nullptr)),
              &reel.frames[reel.line % (reel.frames.size() / size) * size], size);
  arv_buffer_set_frame_id(buffer, (65500 + reel.line++) % 65535 + 1);
}

/// The fake also listens for broadcasts, on every interface that there is.
bool has_only_loopback() {
  struct if_nameindex* all = if_nameindex();
  const bool alone = all != nullptr && all[0].if_name != nullptr &&
                     std::strcmp(all[0].if_name, "lo") == 0 && all[1].if_name == nullptr;
  if_freenameindex(all);
  return alone;
}

std::string description_with_more_formats() {
  ArvFakeCamera* plain = arv_fake_camera_new("1");
  std::size_t size = 0;
  const char* text = arv_fake_camera_get_genicam_xml(plain, &size);
  std::string xml(text, size);
  g_object_unref(plain);
  return xml.insert(xml.find("<EnumEntry Name=\"Mono8\""), R"(
      <EnumEntry Name="Mono12"><Value>0x01100005</Value></EnumEntry>
      <EnumEntry Name="Mono12p"><Value>0x010C0047</Value></EnumEntry>
      <EnumEntry Name="Mono12Packed"><Value>0x010C0006</Value></EnumEntry>)");
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2 || !has_only_loopback()) {
    std::cerr << "give a file of frames, in a network namespace that has only loopback\n";
    return 2;
  }
  std::ifstream file(argv[1], std::ios::binary);
  Reel reel{{std::istreambuf_iterator(file), {}}, {}};
  for (int i = 2; i < argc; ++i) reel.dropped.insert(std::stoul(argv[i]));

  std::ofstream("camera.xml") << description_with_more_formats();
  ArvGvFakeCamera* camera = arv_gv_fake_camera_new_full("127.0.0.1", "1", "camera.xml");
  if (arv_gv_fake_camera_is_running(camera) == 0) return 1;
  arv_fake_camera_set_fill_pattern(arv_gv_fake_camera_get_fake_camera(camera), fill, &reel);
  std::cout << "ready" << std::endl;
  for (;;) pause();
}
