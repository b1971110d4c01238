#include "hal/link/packet_file.hpp"

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "hal/link/space_packet.hpp"
#include "hal/storage/file.hpp"

namespace swathe::hal {
namespace {

/// A damaged length would hide the packets after it, so no length is trusted but that of an intact
/// message. Between those, every byte is tried as the start of the next one. The other headers are
/// followed only to tell other people's packets from damage.
class PacketFile final : public StationLink {
 public:
  PacketFile(const std::filesystem::path& path, LinkOptions options)
      : file_(path), options_(std::move(options)) {
    while (!has_intact_ && offset_ < file_.size_bytes()) step();
    if (!has_intact_) refuse_file(path, why_empty());
    offset_ = boundary_ = intact_end_ = stray_bytes_ = 0;
  }

  std::string endpoint() const override { return options_.endpoint; }

  std::optional<Incoming> receive() override {
    // It returns now and then, so that a station can be stopped among other people's packets.
    const std::uint64_t pause = std::min(offset_ + kWindowBytes, file_.size_bytes());
    while (offset_ < pause) {
      if (std::optional<std::string> message = step()) return Incoming{{}, std::move(*message)};
    }
    if (offset_ == file_.size_bytes() && !std::exchange(has_ended_, true)) note_damage();
    return {};
  }
  bool has_ended() const override { return has_ended_; }
  std::vector<std::string> take_warnings() override { return std::exchange(warnings_, {}); }

  void reply(std::string_view /*peer*/, std::string_view /*message*/) override {}
  bool can_reply() const override { return false; }
  void wait(std::chrono::nanoseconds /*timeout*/) override {}
  void wake() override {}

 private:
  static constexpr std::size_t kWindowBytes = std::size_t{1} << 20U;

  /// Moves past an intact message or one byte. Gives a damaged message too, for the station to
  /// count, if it lies where a packet should.
  std::optional<std::string> step() {
    const std::string_view bytes = ahead();
    const std::optional<SpacePacketHeader> header = SpacePacketHeader::at(bytes);
    const bool is_expected = offset_++ == boundary_;
    if (!header) return {};
    if (is_expected) {
      boundary_ += header->packet_bytes;
      if (!has_intact_) apids_.insert(header->apid);
    }
    if (!header->is_telemetry_of(options_.apid) || header->packet_bytes > bytes.size()) return {};
    const std::string_view message =
        bytes.substr(0, header->packet_bytes).substr(SpacePacketHeader::kBytes);
    if (!is_intact(message))
      return is_expected ? std::optional(std::string(message)) : std::nullopt;

    const std::uint64_t start = offset_ - 1;
    if (!is_expected) stray_bytes_ += start - intact_end_;
    has_intact_ = true;
    offset_ = boundary_ = intact_end_ = start + header->packet_bytes;
    return std::string(message);
  }

  bool is_intact(std::string_view message) {
    if (!options_.is_intact || options_.is_intact(message)) return true;
    // In noise, the false starts add up to about the file's own size.
    constexpr std::uint64_t kMostEffort = 256;
    false_start_bytes_ += message.size();
    if (false_start_bytes_ > kMostEffort * (file_.size_bytes() + kWindowBytes))
      refuse_file(file_.path(), "is full of packet headers that lead nowhere");
    return false;
  }

  /// From the offset on: enough for any packet, or all that is left.
  std::string_view ahead() {
    const std::uint64_t left = file_.size_bytes() - offset_;
    const std::uint64_t needed = std::min<std::uint64_t>(left, SpacePacketHeader::kMostPacketBytes);
    if (offset_ < window_offset_ || offset_ + needed > window_offset_ + window_.size()) {
      window_offset_ = offset_;
      window_.resize(std::min<std::uint64_t>(left, kWindowBytes));
      file_.read(offset_, std::as_writable_bytes(std::span(window_)));
    }
    return std::string_view(window_).substr(offset_ - window_offset_);
  }

  std::string why_empty() const {
    std::string cause = "has no packet from Swathe with APID " + std::to_string(options_.apid);
    constexpr std::size_t kMostListed = 16;
    std::string list;
    for (const std::uint16_t apid : apids_) {
      if (apid != SpacePacketHeader::kIdleApid) list += ", " + std::to_string(apid);
    }
    if (list.empty() || apids_.size() > kMostListed) return cause;
    return cause + "; read as Space Packets, it has the APIDs" + list.substr(1) + " (see --apid)";
  }

  void note_damage() {
    const std::string name = file_.path().string() + ": ";
    if (stray_bytes_ > 0) {
      warnings_.push_back(name + "stretches of " + std::to_string(stray_bytes_) +
                          " bytes in all are not whole packets, and were passed over");
    }
    if (boundary_ != file_.size_bytes()) {
      warnings_.push_back(name + "its end is cut off or damaged; the last whole packet of APID " +
                          std::to_string(options_.apid) + " ends at byte " +
                          std::to_string(intact_end_) + " of " + std::to_string(offset_));
    }
  }

  InputFile file_;
  LinkOptions options_;
  std::string window_;
  std::uint64_t window_offset_ = 0;
  std::uint64_t offset_ = 0;
  std::uint64_t boundary_ = 0;  ///< Where the headers so far say that the next packet begins.
  std::uint64_t intact_end_ = 0;
  std::uint64_t stray_bytes_ = 0;
  std::uint64_t false_start_bytes_ = 0;
  std::set<std::uint16_t> apids_;  ///< Before the first intact message.
  bool has_intact_ = false;
  bool has_ended_ = false;
  std::vector<std::string> warnings_;
};

}  // namespace

std::unique_ptr<StationLink> open_packet_file(const std::filesystem::path& path,
                                              const LinkOptions& options) {
  return std::make_unique<PacketFile>(path, options);
}

}  // namespace swathe::hal
