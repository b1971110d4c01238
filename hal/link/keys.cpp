#include "hal/link/keys.hpp"

#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <string>

#include <fcntl.h>
#include <unistd.h>
#include <zmq.h>

#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"

namespace swathe::hal {
namespace {

namespace fs = std::filesystem;
using Key = std::array<std::uint8_t, 32>;

constexpr std::size_t kKeyCharacters = 40;
using KeyText = std::array<char, kKeyCharacters + 1>;

constexpr std::string_view kSecret = "swathe-secret-key ";
constexpr std::string_view kPublic = "swathe-public-key ";

KeyText to_text(const Key& key) {
  KeyText text{};
  zmq_z85_encode(text.data(), key.data(), key.size());
  return text;
}

Key from_text(const KeyText& text) {
  Key key{};
  zmq_z85_decode(key.data(), text.data());
  return key;
}

void require_curve(int status) {
  if (status != 0) throw std::runtime_error("this system's ZeroMQ was built without CURVE");
}

Key read_key(const fs::path& file, std::string_view kind) {
  const std::string contents = decode_text(InputFile(file).contents(4096));
  const std::string_view line = trimmed(contents);
  if (kind == kPublic && line.starts_with(kSecret)) {
    refuse_file(file, "it is a secret key, and a public one (.pub) is needed");
  }
  if (kind == kSecret && line.starts_with(kPublic)) {
    refuse_file(file, "it is a public key, and a secret one (.key) is needed");
  }
  Key key{};
  if (!line.starts_with(kind) || line.size() != kind.size() + kKeyCharacters ||
      line.find('\0') != std::string_view::npos ||
      zmq_z85_decode(key.data(), std::string(line.substr(kind.size())).c_str()) == nullptr) {
    refuse_file(file, "it is not a key from swathe keygen");
  }
  return key;
}

void write_new(const fs::path& file, std::string_view kind, const Key& key, mode_t mode) {
  const std::string line = std::string(kind) + to_text(key).data() + '\n';
  const int descriptor = open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor < 0) refuse_file(file, std::string("cannot be created: ") + std::strerror(errno));
  const bool written =
      write(descriptor, line.data(), line.size()) == std::ssize(line) && fsync(descriptor) == 0;
  close(descriptor);
  if (written) return;
  fs::remove(file);
  throw std::runtime_error(file.string() + ": cannot be written");
}

}  // namespace

KeyPair generate_keys() {
  KeyText public_key{};
  KeyText secret_key{};
  require_curve(zmq_curve_keypair(public_key.data(), secret_key.data()));
  return {from_text(public_key), from_text(secret_key)};
}

std::string key_text(const PublicKey& key) {
  return to_text(key).data();
}

void save_keys(const KeyPair& keys, const fs::path& secret_file, const fs::path& public_file) {
  std::error_code ignored;
  fs::create_directories(secret_file.parent_path(), ignored);
  write_new(secret_file, kSecret, keys.secret_key, 0600);
  try {
    write_new(public_file, kPublic, keys.public_key, 0644);
  } catch (...) {
    fs::remove(secret_file, ignored);
    throw;
  }
}

KeyPair load_secret_key(const fs::path& file) {
  const Key secret_key = read_key(file, kSecret);
  if ((fs::status(file).permissions() & (fs::perms::group_all | fs::perms::others_all)) !=
      fs::perms::none) {
    refuse_file(file, "other users have access to this secret key; give it mode 0600 with chmod");
  }
  KeyText public_key{};
  require_curve(zmq_curve_public(public_key.data(), to_text(secret_key).data()));
  return {from_text(public_key), secret_key};
}

PublicKey load_public_key(const fs::path& file) {
  return read_key(file, kPublic);
}

std::vector<PublicKey> load_public_keys(const std::vector<fs::path>& paths) {
  std::vector<PublicKey> keys;
  for (const fs::path& path : paths) {
    if (!fs::is_directory(path)) {
      keys.push_back(load_public_key(path));
      continue;
    }
    const std::size_t before = keys.size();
    for (const fs::directory_entry& file : fs::directory_iterator(path)) {
      if (file.path().extension() == ".pub") keys.push_back(load_public_key(file));
    }
    if (keys.size() == before) refuse_file(path, "the folder has no .pub file");
  }
  return keys;
}

}  // namespace swathe::hal
