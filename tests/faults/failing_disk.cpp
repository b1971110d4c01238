// Preloaded into a program, this makes its databases' disk fail for as long as the file named by
// FAILING_DISK_SWITCH exists. That file holds the call that fails, "write" or "sync", and an errno.

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <string>

#include <dlfcn.h>
#include <unistd.h>

namespace {

bool fails(const std::string& call) {
  const char* path = std::getenv("FAILING_DISK_SWITCH");
  std::string failing_call;
  int cause = 0;
  if (path != nullptr) std::ifstream(path) >> failing_call >> cause;
  if (failing_call != call || cause == 0) return false;
  errno = cause;
  return true;
}

template <class Function>
Function* original(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

// The C library's own parameter names are reserved.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" ssize_t pwrite64(int descriptor, const void* bytes, size_t count, off64_t offset) {
  static auto* const write = original<ssize_t(int, const void*, size_t, off64_t)>("pwrite64");
  return fails("write") ? -1 : write(descriptor, bytes, count, offset);
}

extern "C" int fdatasync(int descriptor) {
  static auto* const sync = original<int(int)>("fdatasync");
  return fails("sync") ? -1 : sync(descriptor);
}

extern "C" int fsync(int descriptor) {
  static auto* const sync = original<int(int)>("fsync");
  return fails("sync") ? -1 : sync(descriptor);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
