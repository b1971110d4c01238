#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

// Values on their way between ranks, which all run the same program. A value is plain data, or a
// string or vector of values.
namespace swathe::ground {

template <class Value>
void pack_into(std::string& buffer, const Value& value) {
  if constexpr (std::is_trivially_copyable_v<Value>) {
    buffer.append(reinterpret_cast<const char*>(&value), sizeof(value));
  } else if constexpr (std::is_trivially_copyable_v<typename Value::value_type>) {
    pack_into(buffer, value.size());
    buffer.append(reinterpret_cast<const char*>(value.data()), value.size() * sizeof(value[0]));
  } else {
    pack_into(buffer, value.size());
    for (const auto& item : value) pack_into(buffer, item);
  }
}

template <class Value>
void unpack_from(std::string_view& buffer, Value& value) {
  const auto take = [&buffer](void* place, std::size_t bytes) {
    if (bytes > buffer.size()) throw std::runtime_error("the ranks run different programs");
    buffer.copy(static_cast<char*>(place), bytes);
    buffer.remove_prefix(bytes);
  };
  if constexpr (std::is_trivially_copyable_v<Value>) {
    take(&value, sizeof(value));
  } else {
    std::size_t count = 0;
    take(&count, sizeof(count));
    value.resize(count);
    if constexpr (std::is_trivially_copyable_v<typename Value::value_type>) {
      take(value.data(), count * sizeof(value[0]));
    } else {
      for (auto& item : value) unpack_from(buffer, item);
    }
  }
}

std::string pack(const auto&... values) {
  std::string buffer;
  (pack_into(buffer, values), ...);
  return buffer;
}

void unpack(std::string_view buffer, auto&... values) {
  (unpack_from(buffer, values), ...);
}

}  // namespace swathe::ground
