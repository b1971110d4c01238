#pragma once

#include <memory>
#include <sstream>
#include <string>
#include <type_traits>

#include <arv.h>

// Aravis's C interface, with ownership and exceptions.
namespace swathe::hal::aravis {

struct Unref {
  void operator()(gpointer object) const { g_object_unref(object); }
};
template <class Object>
using Owned = std::unique_ptr<Object, Unref>;

/// Calls Aravis with a GError after the arguments, and throws that as Failure.
template <class Failure, class Function, class... Arguments>
auto call(const std::string& context, Function function, Arguments... arguments) {
  GError* error = nullptr;
  const auto throw_any = [&] {
    const std::unique_ptr<GError, decltype(&g_error_free)> owned(error, g_error_free);
    if (owned) throw Failure(context + ": " + owned->message);
  };
  if constexpr (std::is_void_v<decltype(function(arguments..., &error))>) {
    function(arguments..., &error);
    throw_any();
  } else {
    const auto result = function(arguments..., &error);
    throw_any();
    return result;
  }
}

template <class... Parts>
std::string join(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

}  // namespace swathe::hal::aravis
