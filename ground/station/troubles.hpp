#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "hal/clock/clock.hpp"
#include "hal/condition/condition.hpp"

namespace swathe::ground {

/// What is wrong at a station, as conditions of the part "station", and the warnings that it has
/// yet to give. Each trouble has a topic, and a topic has one trouble at a time.
class Troubles {
 public:
  struct News {
    std::vector<std::string> warnings;
    std::vector<hal::Condition> begun;
    bool list_changed = false;
  };

  /// `clock` must outlive it.
  explicit Troubles(const hal::Clock& clock) : clock_(clock) {}

  void warn(std::string text) { news_.warnings.push_back(std::move(text)); }

  /// Something that is over. It stays on the list long enough to be seen.
  void note(const std::string& topic, std::string reason, std::string text);
  /// Something that goes on for as long as this is called every few seconds.
  void hold(const std::string& topic, std::string reason, std::string text);
  /// A write has failed. This lasts until `clear`.
  void fail(const std::string& topic, std::string_view what, const std::exception& fault);
  void clear(const std::string& topic);

  std::vector<hal::Condition> list() const;
  News take_news();

 private:
  struct Entry {
    hal::Condition condition;
    std::chrono::nanoseconds until{};
  };

  void raise(const std::string& topic, hal::Condition condition, std::chrono::nanoseconds until);

  const hal::Clock& clock_;
  std::map<std::string, Entry> entries_;
  News news_;
};

}  // namespace swathe::ground
