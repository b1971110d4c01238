#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "firmware/outbox/entry.hpp"
#include "hal/database/database.hpp"

namespace swathe::firmware {

/// What two runs must share to be one flight.
struct FlightIdentity {
  /// How the sources of the service's flights begin. Those take turns, so any of them can be
  /// resumed, and one that has ended can still be added to.
  static constexpr std::string_view kServiceSource = "service:";

  std::string vehicle;
  std::string source;  ///< Empty for lines that cannot come again.
  std::uint32_t model_id = 0;
  std::size_t tile_lines = 0;
  /// How a line's bytes are laid out, as text. Deferred tiles can only be read under the same.
  std::string layout = {};
  std::uint64_t id = 0;  ///< For a new flight. 0 draws one.

  bool is_of_service() const { return source.starts_with(kServiceSource); }
};

/// Random, since a vehicle may know neither the date nor its earlier flights.
std::uint64_t draw_flight_id();

/// A flight that had not ended when another began.
struct EarlierFlight {
  std::uint64_t id = 0;
  FlightIdentity identity;  ///< Its layout is empty if the first release flew it.
  Progress progress = {};
  std::optional<Manifest> manifest = {};  ///< Its latest. Nothing if that is damaged.
  UnixTime last_stored{};                 ///< By the system's clock. 1970 where unknown.
};

/// What waits in an outbox.
struct OutboxSummary {
  std::size_t messages = 0;
  std::uint64_t bytes = 0;                     ///< Of the quota.
  std::vector<EarlierFlight> unfinished = {};  ///< The last flight too, if it has not ended.
};

/// The messages that the ground has not yet acknowledged, of this flight and of earlier ones, and
/// how far this flight has come. Both change together, so a power cut never parts them.
///
/// At its quota or on a full disk it drops the oldest messages of the lowest priority, and adds a
/// Dropped that lists them. A file that is removed or damaged is written anew from what can still
/// be read, and while the disk refuses to write, messages are kept in memory.
class Outbox {
 public:
  /// Later releases have only added tables, so the first can still send what they stored.
  static constexpr std::int32_t kFormatVersion = 1;
  static constexpr std::uint64_t kDefaultQuotaBytes = std::uint64_t{1} << 30U;
  /// The quota while the disk refuses to write.
  static constexpr std::uint64_t kMemoryQuotaBytes = std::uint64_t{4} << 20U;
  static constexpr std::size_t kMostEarlierFlights = 16;
  static constexpr std::size_t kMostServiceFlights = 256;

  explicit Outbox(const std::filesystem::path& folder,
                  std::uint64_t quota_bytes = kDefaultQuotaBytes);

  /// Changes nothing, and is empty if the folder has no outbox.
  static OutboxSummary summarise(const std::filesystem::path& folder);

  /// Goes on with the last flight if it has this identity and the ground does not yet have all of
  /// it, and returns true. Otherwise begins a new flight with the manifest.
  bool resume_or_begin(const FlightIdentity& identity, OutboxEntry manifest);

  /// Those that have not ended, oldest first. Entries may be added to them. Beyond
  /// kMostEarlierFlights the oldest are forgotten, those without deferred lines first.
  std::vector<EarlierFlight> earlier_flights();

  /// Whether entries can be added to this flight.
  bool knows(std::uint64_t flight_id) const;

  /// Of the part "disk", as far as the outbox can tell.
  hal::Condition condition() const;

  const std::string& vehicle() const { return state_.current.identity.vehicle; }
  std::uint64_t flight() const { return state_.current.id; }
  const Progress& progress() const { return state_.current.progress; }
  std::uint64_t next_sequence() const { return state_.current.next_sequence; }
  /// This flight's latest, whether or not the ground has it.
  std::optional<Packet> manifest();
  /// A flight's latest manifest, and then the rest of its preamble. It is kept for as long as the
  /// flight goes on or has messages here.
  std::vector<Packet> preamble(std::uint64_t flight);

  /// Numbers the products as messages of their flights, and returns how many are now on disk or
  /// listed as dropped. That is all of them, unless the disk has no room even for that, and it is
  /// never a part of a group. Call it often, with nothing if need be: it also checks the file.
  std::size_t add(std::span<const OutboxEntry> products);
  /// Forgets delivered messages, without waiting for the disk: after a power cut they may be sent
  /// again. Throws hal::DiskFull if it could not forget them all.
  void remove(std::span<const PacketId> messages);
  bool holds(const PacketId& message);

  /// How many messages it holds, and how much of the quota they take.
  std::size_t size() const { return state_.messages; }
  std::uint64_t bytes() const { return state_.bytes; }
  /// Since it was opened.
  std::uint64_t dropped() const { return state_.dropped; }
  std::uint64_t dropped_at_quota() const { return state_.dropped_at_quota; }

  /// The oldest of the most urgent messages that it has not given out before, if that one is more
  /// urgent than `rival`. One that the disk has damaged is dropped.
  std::optional<Packet> next(std::optional<Priority> rival = {});

 private:
  using Instant = std::chrono::steady_clock::time_point;
  using Group = std::span<const OutboxEntry>;
  /// Sealed messages. The manifest's key is 0, and the others' keys come from their payloads.
  using Preamble = std::map<std::uint64_t, std::string>;

  /// What the column `essential` holds. Only ordinary messages are dropped.
  enum class Kind : std::uint64_t { ordinary, essential, notice };
  enum class Sync { now, later };

  struct FlightRecord {
    std::uint64_t id = 0;
    FlightIdentity identity = {};
    std::uint64_t next_sequence = 0;
    Progress progress = {};
    std::uint64_t model_id = 0;  ///< Of the model flown last.
    std::uint64_t last_stored_us = 0;
  };

  /// All of a flight's messages that are held lie in this range of sequence numbers.
  struct Span {
    std::uint64_t first = 0;
    std::uint64_t end = 0;
  };

  /// What changes with the database, and is put back if a transaction fails.
  struct State {
    FlightRecord current;
    std::vector<FlightRecord> earlier;
    bool flights_saved = true;  ///< Otherwise the next commit writes all of them anew.
    std::map<std::uint64_t, Span> spans;
    std::size_t messages = 0;
    std::uint64_t bytes = 0;
    std::uint64_t notice_bytes = 0;
    std::uint64_t last_row = 0;
    std::uint64_t dropped = 0;
    std::uint64_t dropped_at_quota = 0;
  };

  // outbox.cpp
  explicit Outbox(hal::Database database);
  static hal::Database open_file(const std::filesystem::path& path);
  static hal::Database open_memory();
  void count_held();
  void count_row(const PacketId& message, Kind kind, std::uint64_t bytes);
  bool try_change(const std::function<void()>& body, Sync sync = Sync::now);
  void commit(const std::function<void()>& body, Sync sync);
  void insert(const OutboxEntry& product, Kind kind);
  void insert(const OutboxEntry& product);
  void insert_row(const Envelope& envelope, Kind kind, std::string_view bytes);
  void erase(const PacketId& message);

  // outbox_flights.cpp
  void load_flights();
  std::optional<FlightRecord> load_last_flight();
  void forget_earlier_flights();
  FlightRecord& advance_flight(const OutboxEntry& product);
  void save_flights(const State& before);
  void save_flight(const FlightRecord& record);
  Preamble load_preamble(std::uint64_t flight);
  void keep_in_preamble(std::uint64_t flight_id, std::uint64_t key, std::string_view bytes);
  std::optional<Packet> manifest_of(std::uint64_t flight);

  // outbox_dropping.cpp
  std::uint64_t current_quota() const;
  void keep_within_quota();
  bool add_on_full_disk(Group group);
  bool add_by_shedding(Group group, std::optional<Priority> least_urgent_kept);
  void shed(std::uint64_t bytes, std::size_t messages, Priority most_urgent, Dropped& notice);
  void report(const Dropped& notice);
  void drop_damaged(const PacketId& message, Priority priority);
  void merge_notices();

  // outbox_recovery.cpp
  void survive(const std::function<void()>& body);
  void check_file();
  void restore_file();
  void replace_damaged_file();
  void move_to_memory(std::string_view cause);
  void return_to_disk();
  std::size_t move_to(hal::Database target, bool is_file);
  void copy_messages(hal::Database& source, std::uint64_t last_row, std::uint64_t most_bytes);
  void copy_preambles(hal::Database& source);
  void make_up_for_missing(const std::map<std::uint64_t, Span>& spans, std::size_t missing);
  void note_trouble(hal::PartState state, std::string reason, std::string text);

  std::filesystem::path path_;      ///< Empty in one that is only read.
  hal::Condition trouble_{"disk"};  ///< The latest, which is shown for a while.
  Instant trouble_until_;
  std::optional<hal::Condition> failure_;  ///< While messages are not in a file that has its name.
  Instant retry_at_;
  bool in_memory_ = false;
  std::size_t left_on_disk_ = 0;  ///< Messages that were not moved to memory.

  hal::Database database_;
  std::uint64_t quota_bytes_ = kDefaultQuotaBytes;
  State state_;
  bool may_resume_ = false;  ///< Whether the last of the earlier flights was the last to be flown.
  Preamble spare_preamble_;  ///< This flight's, in case the file is lost.
  std::uint64_t merged_notice_bytes_ = 0;
  std::array<std::uint64_t, 4> last_row_given_{};  ///< Of each priority.
};

}  // namespace swathe::firmware
