#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

// The flights' folders under recording.dir. Nothing else there is ever touched.
namespace swathe::hal {

/// A recording's folder for what the service knows of it.
inline constexpr const char* kCaptureFolder = "capture";

/// The oldest first. Empty if the folder is missing.
std::vector<std::filesystem::path> list_recordings(const std::filesystem::path& dir);

std::uint64_t recording_bytes(const std::filesystem::path& recording);

/// A protected recording is never overwritten.
bool is_protected(const std::filesystem::path& recording);
void set_protected(const std::filesystem::path& recording, bool wanted);

/// Leaves the folder if it holds other files too.
void remove_recording(const std::filesystem::path& recording);

}  // namespace swathe::hal
