#pragma once

#include <string>
#include <string_view>

#include "firmware/outbox/entry.hpp"
#include "firmware/service/capture_store.hpp"
#include "firmware/supervision/log.hpp"

namespace swathe::firmware {

/// Logs an event of the kind "capture", and gives it for the outbox.
inline OutboxEntry capture_event(const Capture& capture, std::string_view reason,
                                 const std::string& text) {
  const std::string whole = "capture " + flight_name(capture.id()) + ": " + text;
  reason == "failed" ? log_warning(whole) : log_info(whole);
  return event_entry({date_now(), 0, "capture", std::string(reason), whole}, 0);
}

}  // namespace swathe::firmware
