#include "platform/system/ranks/ranks.h"

#include <climits>
#include <cstdlib>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "support/input_error.h"

#ifdef TPUVP_HAS_MPI
#include <mpi.h>
#endif

namespace tpuvp {

bool Ranks::AreSeveral() {
  const char* count = std::getenv("OMPI_COMM_WORLD_SIZE");
  return count != nullptr && std::string_view(count) != "1";
}

#ifdef TPUVP_HAS_MPI

namespace {

int SizeOf(const std::string& bytes) {
  if (bytes.size() > INT_MAX) throw std::length_error("a message between ranks is over 2 GiB");
  return static_cast<int>(bytes.size());
}

}  // namespace

// MPI's default handler ends all ranks on any error, so no call's result needs a test.
Ranks::Ranks() {
  if (!AreSeveral()) return;
  // A rank that spins while it waits would keep the one that it waits for off a shared core.
  setenv("OMPI_MCA_mpi_yield_when_idle", "1", 0);
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, &own_);
  MPI_Comm_size(MPI_COMM_WORLD, &count_);
}

Ranks::~Ranks() {
  if (AreSeveral()) MPI_Finalize();
}

void Ranks::Send(int to, const Message& message) const {
  MPI_Send(message.bytes.data(), SizeOf(message.bytes), MPI_BYTE, to, message.tag, MPI_COMM_WORLD);
}

Ranks::Message Ranks::Receive(int from) const {
  MPI_Message handle = MPI_MESSAGE_NULL;
  MPI_Status status;
  MPI_Mprobe(from, MPI_ANY_TAG, MPI_COMM_WORLD, &handle, &status);
  int size = 0;
  MPI_Get_count(&status, MPI_BYTE, &size);
  Message message{status.MPI_TAG, std::string(size, '\0')};
  MPI_Mrecv(message.bytes.data(), size, MPI_BYTE, &handle, MPI_STATUS_IGNORE);
  return message;
}

void Ranks::Swap(std::map<int, std::string>& bytes_by_rank) const {
  std::vector<MPI_Request> sends;
  for (const auto& [rank, bytes] : bytes_by_rank) {
    MPI_Isend(bytes.data(), SizeOf(bytes), MPI_BYTE, rank, 0, MPI_COMM_WORLD,
              &sends.emplace_back());
  }
  std::map<int, std::string> received;
  for (const auto& [rank, bytes] : bytes_by_rank) received[rank] = Receive(rank).bytes;
  MPI_Waitall(static_cast<int>(sends.size()), sends.data(), MPI_STATUSES_IGNORE);
  bytes_by_rank = std::move(received);
}

void Ranks::Abort(int exit_status) const {
  if (count_ > 1) MPI_Abort(MPI_COMM_WORLD, exit_status);
  std::_Exit(exit_status);
}

#else

Ranks::Ranks() {
  if (!AreSeveral()) return;
  throw InputError("mpirun", "this tpuvp has no MPI; install libopenmpi-dev and build it again");
}

Ranks::~Ranks() = default;
void Ranks::Send(int, const Message&) const { throw std::logic_error("there is no other rank"); }
Ranks::Message Ranks::Receive(int) const { throw std::logic_error("there is no other rank"); }
void Ranks::Swap(std::map<int, std::string>&) const {}
void Ranks::Abort(int exit_status) const { std::_Exit(exit_status); }

#endif

}  // namespace tpuvp
