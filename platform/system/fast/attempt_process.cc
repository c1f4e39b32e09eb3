#include "platform/system/fast/attempt_process.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <stdexcept>
#include <system_error>

#include "platform/system/wire.h"

namespace tpuvp {
namespace {

// These return false if the other process has gone.
template <typename Transfer>
bool TransferAll(char* data, size_t bytes, Transfer transfer) {
  while (bytes > 0) {
    const ssize_t done = transfer(data, bytes);
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) return false;
    data += done;
    bytes -= done;
  }
  return true;
}

bool SendBytes(int socket, void* data, size_t bytes) {
  return TransferAll(static_cast<char*>(data), bytes, [=](char* rest, size_t left) {
    return send(socket, rest, left, MSG_NOSIGNAL);
  });
}

bool ReceiveBytes(int socket, void* data, size_t bytes) {
  return TransferAll(static_cast<char*>(data), bytes,
                     [=](char* rest, size_t left) { return recv(socket, rest, left, 0); });
}

}  // namespace

AttemptProcess::AttemptProcess(const std::function<std::unique_ptr<Attempt>()>& make) {
  int sockets[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0) {
    throw std::system_error(errno, std::generic_category(), "--fast cannot open a socket pair");
  }
  child_ = fork();
  const int error = errno;
  const bool is_child = child_ == 0;
  socket_ = sockets[is_child ? 1 : 0];
  close(sockets[is_child ? 0 : 1]);
  if (is_child) Serve(make);
  if (child_ > 0) return;
  close(socket_);
  throw std::system_error(error, std::generic_category(), "--fast cannot start a process");
}

AttemptProcess::~AttemptProcess() {
  close(socket_);
  while (waitpid(child_, nullptr, 0) < 0 && errno == EINTR) continue;
}

// It never returns, since the parent's files and buffers are not its to close.
void AttemptProcess::Serve(const std::function<std::unique_ptr<Attempt>()>& make) const {
  // The parent decides what an interrupt means.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, SIG_IGN);
  std::unique_ptr<Attempt> attempt;
  for (Order order; ReceiveBytes(socket_, &order, sizeof order);) {
    AttemptNews news;
    try {
      if (!attempt) attempt = make();
      news = order == kAdvance ? attempt->Advance() : attempt->Finish();
    } catch (const std::exception& error) {
      news.setback = {/*axes=*/UINT8_MAX, /*stops_skipping=*/true, error.what()};
    }
    std::string packed = Pack(news);
    size_t bytes = packed.size();
    if (!SendBytes(socket_, &bytes, sizeof bytes) || !SendBytes(socket_, packed.data(), bytes))
      break;
  }
  _exit(0);
}

AttemptNews AttemptProcess::Ask(Order order) const {
  size_t bytes = 0;
  if (SendBytes(socket_, &order, sizeof order) && ReceiveBytes(socket_, &bytes, sizeof bytes)) {
    std::string packed(bytes, '\0');
    if (ReceiveBytes(socket_, packed.data(), bytes)) return Unpack<AttemptNews>(packed);
  }
  throw std::runtime_error("--fast: the process that simulates the chips has died");
}

}  // namespace tpuvp
