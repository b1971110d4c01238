#include "docs/extension/edges.hpp"

namespace {

// The programs' own `main` is used as it is, so this must come before it.
[[maybe_unused]] const bool kRegistered = []() noexcept {
  swathe::pipeline::register_stage<survey::EdgeStage>("edges");
  swathe::pipeline::register_product<survey::EdgeProduct>();
  return true;
}();

}  // namespace
