#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

// CURVE keys. A key's file is one line: its kind, a space, and 40 characters of Z85.
namespace swathe::hal {

using PublicKey = std::array<std::uint8_t, 32>;

struct KeyPair {
  PublicKey public_key{};
  std::array<std::uint8_t, 32> secret_key{};
};

KeyPair generate_keys();

/// As it stands in its file.
std::string key_text(const PublicKey& key);

/// Only its owner can read the secret file. Refuses to replace either file.
void save_keys(const KeyPair& keys, const std::filesystem::path& secret_file,
               const std::filesystem::path& public_file);

/// Refuses a file that others may read.
KeyPair load_secret_key(const std::filesystem::path& file);
PublicKey load_public_key(const std::filesystem::path& file);
/// Of each file, and of each .pub file in each folder.
std::vector<PublicKey> load_public_keys(const std::vector<std::filesystem::path>& paths);

}  // namespace swathe::hal
