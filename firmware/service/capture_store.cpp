#include "firmware/service/capture_store.hpp"

#include <algorithm>
#include <array>
#include <sstream>

#include "firmware/outbox/outbox.hpp"
#include "firmware/supervision/log.hpp"
#include "firmware/wire/limits.hpp"
#include "firmware/wire/recording_request.hpp"
#include "hal/recording/recording_list.hpp"
#include "hal/storage/file.hpp"
#include "hal/storage/growing_file.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

namespace fs = std::filesystem;

constexpr auto kStateNames = std::to_array<std::string_view>(
    {"capturing", "recorded", "mapping", "ending", "mapped", "sent", "failed"});

}  // namespace

std::vector<Capture> Capture::load_all(const fs::path& dir) {
  std::vector<Capture> captures;
  std::error_code none_yet;
  for (const fs::path& recording : fs::directory_iterator(dir, none_yet)) {
    if (!fs::exists(recording / hal::kCaptureFolder / "state", none_yet)) continue;
    try {
      Capture capture;
      capture.dir_ = dir;
      capture.id_ = parse_flight(recording.filename().string());
      std::istringstream words(hal::InputFile(capture.file("state")).beginning(256));
      std::string state;
      std::int64_t start_us = 0;
      words >> state >> capture.number_ >> start_us;
      const auto* name = std::ranges::find(kStateNames, state);
      kernels::require(!words.fail() && name != kStateNames.end(), "its state is damaged");
      capture.state_ = static_cast<State>(name - kStateNames.begin());
      capture.start_ = UnixTime(UnixTime::duration(start_us));
      captures.push_back(capture);
    } catch (const std::invalid_argument& fault) {
      log_warning(kernels::join_text(recording.string(), " is passed over: ", fault.what()));
    }
  }
  std::ranges::stable_sort(captures, {}, &Capture::number);
  return captures;
}

Capture Capture::begin(const fs::path& dir, std::uint64_t number, UnixTime start) {
  Capture capture;
  capture.dir_ = dir;
  capture.id_ = draw_flight_id();
  capture.number_ = number;
  capture.start_ = start;
  capture.set_state(State::capturing);
  return capture;
}

std::string_view Capture::state_name() const {
  return kStateNames.at(static_cast<std::size_t>(state_));
}

fs::path Capture::folder() const {
  return dir_ / flight_name(id_);
}

fs::path Capture::file(std::string_view name) const {
  return folder() / hal::kCaptureFolder / name;
}

bool Capture::exists() const {
  std::error_code unreadable;
  return fs::exists(file("state"), unreadable);
}

void Capture::set_state(State state) {
  state_ = state;
  hal::write_file(file("state"), kernels::join_text(state_name(), " ", number_, " ",
                                                    start_.time_since_epoch().count(), "\n"));
}

void Capture::give_up() {
  state_ = State::failed;
  try {
    if (exists()) set_state(State::failed);
  } catch (const std::exception& fault) {
    log_warning(fault.what());
  }
}

void Capture::begin_anew() {
  fs::remove_all(file("catalogue"));
  fs::remove(file("sent"));
  const std::uint64_t id = draw_flight_id();
  fs::rename(folder(), dir_ / flight_name(id));
  id_ = id;
  hal::sync_folder(dir_);
  set_state(State::recorded);
}

void Capture::save(const Catalogue& tile) const {
  hal::write_file(file("catalogue") / std::to_string(tile.first_line), encode_any_message(tile));
}

std::vector<Catalogue> Capture::catalogue() const {
  std::vector<Catalogue> tiles;
  std::error_code none;
  for (const fs::directory_entry& entry : fs::directory_iterator(file("catalogue"), none)) {
    // A power cut may have left a draft.
    if (entry.path().filename().string().find_first_not_of("0123456789") != std::string::npos)
      continue;
    tiles.push_back(std::get<Catalogue>(
        decode_any_message(hal::InputFile(entry.path()).contents(kMostPacketBytes))));
  }
  std::ranges::sort(tiles, {}, &Catalogue::first_line);
  return tiles;
}

std::vector<std::uint32_t> Capture::sent_bytes() const {
  if (!fs::exists(file("sent"))) return {};
  const hal::InputFile sent(file("sent"));
  std::vector<std::uint32_t> bytes(sent.size_bytes() / sizeof(std::uint32_t));
  sent.read(0, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

void Capture::note_sent(std::size_t block, std::uint32_t bytes) const {
  const hal::GrowingFile sent(file("sent"));
  sent.write(block * sizeof bytes, std::as_bytes(std::span(&bytes, 1)));
  sent.sync();
}

}  // namespace swathe::firmware
