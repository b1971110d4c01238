#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "ground/station/archive.hpp"
#include "ground/station/flight_writer.hpp"
#include "ground/station/map_publisher.hpp"
#include "ground/station/troubles.hpp"

namespace swathe::ground {

/// The folders of a station's flights. It writes messages to them, has their maps published, and
/// makes good what a failed write or a deleted file has cost. One flight's trouble stops no other.
///
/// Only a failure of the archive is thrown.
class FlightFolders {
 public:
  /// All but `folder` and `refuse` must outlive it.
  FlightFolders(std::filesystem::path folder, Archive& archive, MapPublisher& publisher,
                Troubles& troubles, const hal::Clock& clock, FlightWriter::Refuse refuse);

  /// Compares the folders with the archive, which must be done at first and whenever the archive
  /// has been replaced.
  void start_over();
  /// Looks at the folder of every flight in the archive, and not only at those in use.
  void look_at_all();
  /// Looks for deleted files in the unfinished flights, and tries again where writing has failed.
  void review();

  /// Writes the archive's next entry. Returns false if its product contradicts its flight.
  bool write(const StoredMessage& stored, const std::optional<DecodedProduct>& product);
  /// For a next entry that has nothing to write.
  void pass_over(std::uint64_t entry) { last_entry_ = entry; }
  std::uint64_t last_entry() const { return last_entry_; }

  /// Writes a few of the older entries that a folder lacks.
  void catch_up();
  bool is_behind() const;

  /// Gives the publisher the flights that have changed, or only those that are due. A vehicle that
  /// is stopped may never end its flight, so one whose maps rest is due for its GeoTIFFs.
  void start_publishing(bool only_if_due);
  /// The flights that have been published since the last call.
  std::vector<FlightRecord> finish_publishing();
  bool has_unpublished() const;

  /// The archive's record, with whether the folder has all of it.
  FlightRecord with_folder(FlightRecord flight) const;
  /// Counts the times that a log was changed other than at its end.
  std::uint64_t log_revision() const { return log_revision_; }
  /// Whether any flight's record may have changed, without a message, since the last call.
  bool take_records_changed() { return std::exchange(records_changed_, false); }

 private:
  struct Flight {
    FlightWriter writer;
    bool has_failed = false;  ///< It waits for `review`, and does not try again at once.
    bool has_changed = true;
    bool needs_drawing = false;
    bool is_finished = false;  ///< It was complete when it was last drawn.
    bool is_publishing = false;
    bool was_resumed = false;  ///< Since its job was made, whose checkpoint is therefore void.
    bool publishing_has_failed = false;
    std::chrono::nanoseconds publishing_due{};
    bool needs_geotiffs = false;  ///< Its maps have been drawn since they were last projected.
    std::chrono::nanoseconds projecting_due{};

    bool is_written() const { return writer.is_running() && !writer.is_behind(); }
  };

  Flight& flight_of(std::uint64_t id);
  template <class Body>
  bool attempt(std::uint64_t id, Flight& flight, const Body& body);
  void resume_if_needed(std::uint64_t id, Flight& flight);
  void note_changed_maps(Flight& flight) const;
  void publish(std::uint64_t id, Flight& flight, bool only_if_due);
  bool finish(const MapPublisher::Job& job);

  std::filesystem::path folder_;
  Archive& archive_;
  MapPublisher& publisher_;
  Troubles& troubles_;
  const hal::Clock& clock_;
  FlightWriter::Refuse refuse_;
  std::map<std::uint64_t, Flight> flights_;
  std::vector<MapPublisher::Job> finished_;
  std::uint64_t last_entry_ = 0;
  std::uint64_t latest_ = 0;
  std::uint64_t log_revision_ = 0;
  bool records_changed_ = true;
};

}  // namespace swathe::ground
