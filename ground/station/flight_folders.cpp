#include "ground/station/flight_folders.hpp"

#include <algorithm>
#include <iterator>
#include <limits>
#include <stdexcept>
#include <string>

#include "ground/station/flight_log.hpp"
#include "ground/station/log_recovery.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

/// So that the link is served every few milliseconds meanwhile.
constexpr std::size_t kEntriesATurn = 64;
constexpr std::chrono::nanoseconds kShortestInterval = std::chrono::seconds(2);
/// Long maps are published more rarely, so that their pictures take a small part of the time.
constexpr int kIntervalPerCost = 10;
/// A flight whose maps have not grown for so long may be over.
constexpr std::chrono::seconds kQuietFlight{5};

std::string about_flight(std::string_view text, std::uint64_t id) {
  return kernels::join_text(text, " flight ", firmware::flight_name(id));
}

}  // namespace

FlightFolders::FlightFolders(std::filesystem::path folder, Archive& archive,
                             MapPublisher& publisher, Troubles& troubles, const hal::Clock& clock,
                             FlightWriter::Refuse refuse)
    : folder_(std::move(folder)),
      archive_(archive),
      publisher_(publisher),
      troubles_(troubles),
      clock_(clock),
      refuse_(std::move(refuse)) {}

FlightFolders::Flight& FlightFolders::flight_of(std::uint64_t id) {
  auto found = flights_.find(id);
  if (found == flights_.end())
    found = flights_.emplace(id, Flight{FlightWriter(folder_, id, archive_)}).first;
  return found->second;
}

/// Runs `body` on a writer that is running, and reports a failure to write.
template <class Body>
bool FlightFolders::attempt(std::uint64_t id, Flight& flight, const Body& body) {
  if (flight.has_failed) return false;
  try {
    resume_if_needed(id, flight);
    body();
    // This also notes the new sizes. Files that went meanwhile are made good at the next turn.
    return flight.writer.check_files();
  } catch (const hal::DamagedDatabase&) {
    flight.writer.suspend();
    throw;
  } catch (const std::exception& fault) {
    flight.writer.suspend();
    flight.has_failed = flight.has_changed = records_changed_ = true;
    troubles_.fail(about_flight("write", id), about_flight("write the files of", id), fault);
    return false;
  }
}

void FlightFolders::note_changed_maps(Flight& flight) const {
  flight.needs_drawing = true;
  flight.projecting_due = std::max(flight.projecting_due, clock_.now() + kQuietFlight);
}

void FlightFolders::resume_if_needed(std::uint64_t id, Flight& flight) {
  if (flight.writer.check_files()) return;
  const FlightWriter::Findings found = flight.writer.resume(last_entry_);
  flight.has_changed = flight.was_resumed = records_changed_ = true;
  if (found.changed_maps) note_changed_maps(flight);
  if (found.changed_log) ++log_revision_;
  if (found.lost_files) {
    troubles_.note("files", "removed",
                   about_flight("files of", id) +
                       " were removed or cut short. They are written again from the archive");
  } else if (found.recovered > 0) {
    troubles_.warn(kernels::join_text("the archive lacked ", found.recovered,
                                      about_flight(" messages of", id),
                                      ", which are kept in the flight's folder"));
  }
}

void FlightFolders::start_over() {
  last_entry_ = archive_.last_entry();
  for (auto& [id, flight] : flights_) flight.writer.suspend();
  for (const std::uint64_t id : flights_in(folder_)) {
    if (FlightLog(flight_folder(folder_, id)).size_bytes() > archive_.checkpoint(id).log_bytes)
      attempt(id, flight_of(id), [] {});
  }
  for (const std::uint64_t id : archive_.unpublished_flights()) flight_of(id);
  for (auto& [id, flight] : flights_) attempt(id, flight, [] {});
  // What was recovered from the logs has no bytes to write.
  last_entry_ = archive_.last_entry();
  latest_ = archive_.latest_flight().value_or(FlightRecord{}).id;
  records_changed_ = true;
}

void FlightFolders::look_at_all() {
  for (const FlightRecord& flight :
       archive_.latest_flights(std::numeric_limits<std::int32_t>::max()))
    attempt(flight.id, flight_of(flight.id), [] {});
}

void FlightFolders::review() {
  for (auto& [id, flight] : flights_) {
    // A user may well move a finished flight away.
    if (flight.is_finished && flight.writer.is_running()) continue;
    flight.has_failed = false;
    if (attempt(id, flight, [] {}) && flight.is_written())
      troubles_.clear(about_flight("write", id));
  }
}

bool FlightFolders::write(const StoredMessage& stored,
                          const std::optional<DecodedProduct>& product) {
  const std::uint64_t id = stored.packet.envelope.flight;
  Flight& flight = flight_of(id);
  flight.has_changed = true;
  if (product && product->changes_map) note_changed_maps(flight);
  bool is_taken = true;
  attempt(id, flight, [&] {
    try {
      if (product) flight.writer.write(stored.packet, stored.message, *product);
    } catch (const std::invalid_argument& fault) {
      refuse_(fault);
      is_taken = false;
    }
  });
  last_entry_ = stored.entry;
  return is_taken;
}

void FlightFolders::catch_up() {
  std::size_t left = kEntriesATurn;
  for (auto& [id, flight] : flights_) {
    if (left == 0 || flight.is_written()) continue;
    FlightWriter& writer = flight.writer;
    attempt(id, flight, [&] { left -= writer.catch_up(left, refuse_); });
    if (flight.is_written()) records_changed_ = true;
  }
}

bool FlightFolders::is_behind() const {
  return std::ranges::any_of(flights_, [](const auto& entry) {
    return !entry.second.has_failed && !entry.second.is_written();
  });
}

void FlightFolders::start_publishing(bool only_if_due) {
  for (auto& [id, flight] : flights_) {
    if (flight.needs_geotiffs && (!only_if_due || clock_.now() >= flight.projecting_due))
      flight.has_changed = flight.needs_drawing = true;
  }
  if (!has_unpublished()) return;
  const std::uint64_t latest = archive_.latest_flight().value_or(FlightRecord{}).id;
  publisher_.set_latest(latest);
  if (std::exchange(latest_, latest) != latest && flights_.contains(latest))
    flights_.at(latest).needs_drawing = true;
  for (auto& [id, flight] : flights_) {
    if (flight.has_changed && !flight.is_publishing && flight.is_written())
      publish(id, flight, only_if_due);
  }
}

void FlightFolders::publish(std::uint64_t id, Flight& flight, bool only_if_due) {
  const std::optional<FlightRecord> record = archive_.flight(id);
  if (!record) {
    flight.has_changed = false;
    return;
  }
  const bool is_newly_complete = record->complete() && !flight.is_finished;
  const bool is_urgent = is_newly_complete && !flight.publishing_has_failed;
  if (only_if_due && !is_urgent && clock_.now() < flight.publishing_due) return;

  MapPublisher::Job job{*record};
  if ((flight.needs_drawing || is_newly_complete) && record->lines > 0 && record->samples > 0)
    job.manifest = archive_.manifest(id);
  job.wants_geotiffs = record->complete() || !only_if_due || clock_.now() >= flight.projecting_due;
  FlightWriter& writer = flight.writer;
  const auto extend = [&] {
    if (job.manifest) writer.extend(*record);
  };
  flight.was_resumed = false;
  if (!attempt(id, flight, extend) || flight.was_resumed) return;
  job.checkpoint = {last_entry_, FlightLog(flight_folder(folder_, id)).size_bytes()};
  flight.has_changed = flight.needs_drawing = false;
  if (job.manifest) flight.needs_geotiffs = !job.wants_geotiffs;
  flight.is_publishing = true;
  publisher_.add(std::move(job));
}

std::vector<FlightRecord> FlightFolders::finish_publishing() {
  std::ranges::move(publisher_.take_finished(), std::back_inserter(finished_));
  std::vector<FlightRecord> published;
  // A job stays on the list for another try if the archive fails.
  for (; !finished_.empty(); finished_.erase(finished_.begin())) {
    if (finish(finished_.front())) published.push_back(finished_.front().flight);
  }
  return published;
}

bool FlightFolders::finish(const MapPublisher::Job& job) {
  const std::uint64_t id = job.flight.id;
  Flight& flight = flights_.at(id);
  const bool is_void = !flight.writer.check_files() || flight.was_resumed;
  if (!is_void && !job.failure) {
    const bool is_last = std::ranges::all_of(flights_, [id](const auto& entry) {
      return !entry.second.has_changed && (entry.first == id || !entry.second.is_publishing);
    });
    archive_.transaction([&] {
      archive_.set_checkpoint(id, job.checkpoint);
      if (is_last) archive_.set_published(last_entry_);
    });
  }
  flight.is_publishing = false;
  flight.publishing_has_failed = job.failure != nullptr && !is_void;
  flight.publishing_due =
      clock_.now() + std::max(kShortestInterval, kIntervalPerCost * job.drawing_time);
  flight.projecting_due =
      std::max(flight.projecting_due, clock_.now() + kIntervalPerCost * job.projecting_time);
  if (is_void || job.failure) {
    flight.has_changed = true;
    flight.needs_drawing = flight.needs_drawing || job.manifest.has_value();
    try {
      if (!is_void) std::rethrow_exception(job.failure);
    } catch (const std::exception& fault) {
      troubles_.fail(about_flight("publish", id), about_flight("publish the maps of", id), fault);
    }
    return false;
  }
  troubles_.clear(about_flight("publish", id));
  troubles_.clear(about_flight("write", id));
  for (const std::string& warning : job.warnings) troubles_.warn(warning);
  flight.is_finished = job.flight.complete();
  return true;
}

bool FlightFolders::has_unpublished() const {
  return std::ranges::any_of(flights_, [](const auto& entry) {
    return entry.second.has_changed || entry.second.is_publishing;
  });
}

FlightRecord FlightFolders::with_folder(FlightRecord flight) const {
  const auto found = flights_.find(flight.id);
  flight.is_written = found == flights_.end() || found->second.is_written();
  return flight;
}

}  // namespace swathe::ground
