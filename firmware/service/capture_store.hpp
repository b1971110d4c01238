#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

#include "firmware/wire/blocks.hpp"

namespace swathe::firmware {

/// What the service knows of one capture. It is kept in the recording's own folder, and so goes
/// when that is deleted or overwritten. A disk that fails makes any function throw.
class Capture {
 public:
  enum class State {
    capturing,
    recorded,
    mapping,
    ending,  ///< Its flight's end is on the way to the outbox.
    mapped,
    sent,  ///< All the blocks that the rules ask for have gone to the outbox.
    failed,
  };

  /// Those in a recording.dir, the oldest first.
  static std::vector<Capture> load_all(const std::filesystem::path& dir);
  /// `number` orders the captures, as a date cannot while the clock is unset.
  static Capture begin(const std::filesystem::path& dir, std::uint64_t number, UnixTime start);

  /// Also that of its flight.
  std::uint64_t id() const { return id_; }
  std::uint64_t number() const { return number_; }
  UnixTime start() const { return start_; }
  State state() const { return state_; }
  std::string_view state_name() const;
  std::filesystem::path folder() const;
  std::filesystem::path recording() const { return folder() / "raw.hdr"; }
  bool exists() const;

  void set_state(State state);
  /// Marks it as failed, on disk if that can be done. It never throws.
  void give_up();
  /// Gives it a new id, and forgets how far it was mapped.
  void begin_anew();

  void save(const Catalogue& tile) const;
  std::vector<Catalogue> catalogue() const;

  /// The bytes that went to the outbox for each block, in the catalogue's order. The list may end
  /// early.
  std::vector<std::uint32_t> sent_bytes() const;
  void note_sent(std::size_t block, std::uint32_t bytes) const;

 private:
  std::filesystem::path file(std::string_view name) const;

  std::filesystem::path dir_;
  std::uint64_t id_ = 0;
  std::uint64_t number_ = 0;
  UnixTime start_{};
  State state_ = State::capturing;
};

}  // namespace swathe::firmware
