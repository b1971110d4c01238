#include "ground/station/command_queue.hpp"

#include <algorithm>
#include <chrono>
#include <fstream>

#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;

firmware::Packet read_packet(const fs::path& file) {
  return firmware::unseal(hal::InputFile(file).contents(firmware::kMostPacketBytes));
}

}  // namespace

fs::path CommandQueue::path(const char* stage, std::uint64_t id) const {
  return folder_ / stage / std::to_string(id);
}

std::uint64_t CommandQueue::add(const std::string& vehicle,
                                const firmware::Command& command) const {
  const std::string payload = firmware::encode_message(command);
  const auto now = std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now());
  auto id = static_cast<std::uint64_t>(now.time_since_epoch().count());
  if (const std::vector<std::uint64_t> before = queued(); !before.empty())
    id = std::max(id, before.back() + 1);
  while (state(id) != State::unknown) ++id;
  hal::write_file(path("queued", id), firmware::seal({{vehicle, 0, id}, payload}));
  return id;
}

CommandQueue::State CommandQueue::state(std::uint64_t id) const {
  // In the order that a command moves, or it could slip between two looks.
  const bool is_queued = fs::exists(path("queued", id));
  const bool is_delivered = fs::exists(path("delivered", id));
  if (fs::exists(path("answered", id))) return State::answered;
  if (is_delivered) return State::delivered;
  return is_queued ? State::queued : State::unknown;
}

firmware::CommandResult CommandQueue::result(std::uint64_t id) const {
  const firmware::Message message =
      firmware::decode_message(read_packet(path("answered", id)).payload);
  const auto* result = std::get_if<firmware::CommandResult>(&message);
  if (result == nullptr) hal::refuse_file(path("answered", id), "it is not a command's result");
  return *result;
}

std::optional<fs::path> CommandQueue::reply_file(std::uint64_t id, const char* subfolder,
                                                 const char* extension) const {
  std::error_code absent;
  for (const fs::path& flight : fs::directory_iterator(station_folder_ / "flights", absent)) {
    fs::path file = flight / subfolder / (std::to_string(id) + extension);
    if (exists(file, absent)) return file;
  }
  return {};
}

std::optional<std::string> CommandQueue::warning(std::uint64_t id) const {
  std::ifstream file(path("warnings", id));
  std::string text;
  return std::getline(file, text) ? std::optional(text) : std::nullopt;
}

void CommandQueue::note_warning(std::uint64_t id, const std::string& text) const {
  std::error_code ignored;
  hal::make_folders(folder_ / "warnings", ignored);
  std::ofstream(path("warnings", id)) << hal::printable(text) << '\n';
}

std::vector<std::uint64_t> CommandQueue::queued() const {
  std::vector<std::uint64_t> ids;
  std::error_code absent;
  for (const fs::directory_entry& file : fs::directory_iterator(folder_ / "queued", absent)) {
    if (const auto id = hal::parse_count(file.path().filename().string())) ids.push_back(*id);
  }
  std::ranges::sort(ids);
  return ids;
}

firmware::Packet CommandQueue::read(std::uint64_t id) const {
  return read_packet(path("queued", id));
}

void CommandQueue::note_delivered(std::uint64_t id) const {
  if (state(id) == State::queued) hal::write_file(path("delivered", id), "");
  fs::remove(path("queued", id));
}

void CommandQueue::note_result(const firmware::CommandResult& result) const {
  if (state(result.id) == State::unknown) return;
  hal::write_file(path("answered", result.id),
                  firmware::seal({{}, firmware::encode_message(result)}));
  fs::remove(path("queued", result.id));
  fs::remove(path("delivered", result.id));
}

}  // namespace swathe::ground
