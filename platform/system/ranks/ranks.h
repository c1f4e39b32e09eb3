#pragma once

#include <map>
#include <string>

namespace tpuvp {

// The processes that mpirun has started, or this one alone. Nothing else calls MPI.
class Ranks {
 public:
  struct Message {
    int tag = 0;
    std::string bytes;
  };

  // Without joining them.
  static bool AreSeveral();

  // Throws InputError if there are several and this build has no MPI.
  Ranks();
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  // Waits for the others.
  ~Ranks();

  int own() const { return own_; }
  int count() const { return count_; }

  // One rank's messages to another arrive in order.
  void Send(int to, const Message& message) const;
  Message Receive(int from) const;
  // Sends each of these ranks its bytes, and replaces them with what that rank sends.
  void Swap(std::map<int, std::string>& bytes_by_rank) const;

  // Ends every rank, whatever it is doing.
  [[noreturn]] void Abort(int exit_status) const;

 private:
  int own_ = 0;
  int count_ = 1;
};

}  // namespace tpuvp
