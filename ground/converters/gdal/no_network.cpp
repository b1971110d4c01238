#include "ground/converters/gdal/no_network.hpp"

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdlib>

#include <cpl_conv.h>
#include <cpl_http.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

namespace swathe::ground {
namespace {

CPLHTTPResult* refuse_to_fetch(const char* /*url*/, CSLConstList /*options*/,
                               GDALProgressFunc /*progress*/, void* /*progress_data*/,
                               CPLHTTPFetchWriteFunc /*write*/, void* /*write_data*/,
                               void* /*user_data*/) {
  auto* result = static_cast<CPLHTTPResult*>(CPLCalloc(1, sizeof(CPLHTTPResult)));
  result->nStatus = 1;
  result->pszErrBuf = CPLStrdup("Swathe does not use the network");
  return result;
}

}  // namespace

void follow_no_references() {
  CPLHTTPSetFetchCallback(refuse_to_fetch, nullptr);
  CPLSetConfigOption("CPL_VSIL_CURL_ALLOWED_FILENAME", "none");
  CPLSetConfigOption("SPATIALITE_LOAD", "NO");
  setenv("PROJ_NETWORK", "OFF", 1);
}

void forbid_network() {
  std::array<sock_filter, 4> rules{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 1),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog filter{rules.size(), rules.data()};
  // An emulator may have no such filters. The short list of drivers is then the only guard.
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0)
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

}  // namespace swathe::ground
