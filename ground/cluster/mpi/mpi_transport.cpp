#include <algorithm>
#include <climits>
#include <stdexcept>
#include <thread>
#include <type_traits>
#include <vector>

#include <mpi.h>
#include <sched.h>

#include "ground/cluster/transport.hpp"

// MPI's default error handler aborts every rank, so no call here returns a failure.
namespace swathe::ground {
namespace {

constexpr int kTag = 0;

std::size_t share_of_cores() {
  cpu_set_t own{};
  sched_getaffinity(0, sizeof(own), &own);
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  int ranks = 0;
  MPI_Comm_size(machine, &ranks);
  std::vector<cpu_set_t> all(ranks);
  MPI_Allgather(&own, sizeof(own), MPI_BYTE, all.data(), sizeof(own), MPI_BYTE, machine);
  MPI_Comm_free(&machine);

  int sharers = 0;
  for (cpu_set_t& other : all) {
    CPU_AND(&other, &other, &own);
    sharers += CPU_COUNT(&other) > 0 ? 1 : 0;
  }
  return std::max(CPU_COUNT(&own) / std::max(sharers, 1), 1);
}

class MpiTransport final : public Transport {
 public:
  MpiTransport() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    cores_ = share_of_cores();
  }
  ~MpiTransport() override { MPI_Finalize(); }
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;

  std::size_t rank() const override { return rank_; }
  std::size_t size() const override { return size_; }
  std::size_t cores() const override { return cores_; }

  void send(std::size_t rank, std::string_view bytes) override {
    if (bytes.size() > INT_MAX) throw std::length_error("a message between ranks is over 2 GiB");
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, static_cast<int>(rank), kTag,
              MPI_COMM_WORLD, &request);
    for (const Backoff backoff; !is_done(request);)
      std::this_thread::sleep_for(backoff.next_sleep());
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }

  std::optional<Message> try_receive() override {
    int found = 0;
    MPI_Status status;
    // A probe that finds nothing takes in what has arrived, which only the next one sees.
    for (int probe = 0; probe < 2 && found == 0; ++probe)
      MPI_Iprobe(MPI_ANY_SOURCE, kTag, MPI_COMM_WORLD, &found, &status);
    if (found == 0) return {};
    int bytes = 0;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    Message message{static_cast<std::size_t>(status.MPI_SOURCE), std::string(bytes, '\0')};
    MPI_Recv(message.bytes.data(), bytes, MPI_BYTE, status.MPI_SOURCE, kTag, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
    return message;
  }

 private:
  static bool is_done(MPI_Request request) {
    int done = 0;
    MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
    return done != 0;
  }

  int rank_ = 0;
  int size_ = 0;
  std::size_t cores_ = 0;
};

}  // namespace

extern "C" Transport* swathe_open_mpi() {
  return new MpiTransport();
}
static_assert(std::is_same_v<decltype(swathe_open_mpi), OpenMpi>);

}  // namespace swathe::ground
