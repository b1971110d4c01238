#pragma once

#include <cstdint>
#include <string>

#include "ground/web/web_server.hpp"

// The parameters of a request. Each throws std::invalid_argument if it is missing or out of range.
namespace swathe::ground {

const std::string& text_parameter(const WebRequest& request, const std::string& name);
std::uint64_t count_parameter(const WebRequest& request, const std::string& name,
                              std::uint64_t least, std::uint64_t most);
double number_parameter(const WebRequest& request, const std::string& name, double least,
                        double most);

}  // namespace swathe::ground
