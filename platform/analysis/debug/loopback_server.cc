#include "platform/analysis/debug/loopback_server.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "support/input_error.h"

namespace tpuvp {
namespace {

constexpr int kOn = 1;
// A client that stops reading must not hold the run for ever.
constexpr timeval kSendTimeout{10, 0};

}  // namespace

LoopbackServer::LoopbackServer(uint16_t port)
    : listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (listener_ < 0 || setsockopt(listener_, SOL_SOCKET, SO_REUSEADDR, &kOn, sizeof kOn) != 0 ||
      bind(listener_, generic, size) != 0 || listen(listener_, 1) != 0 ||
      getsockname(listener_, generic, &size) != 0) {
    const std::string cause = std::strerror(errno);
    close(listener_);
    throw InputError(fmt::format("cannot listen on 127.0.0.1:{}: {}", port, cause));
  }
  port_ = ntohs(address.sin_port);
}

LoopbackServer::LoopbackServer(InheritedSockets sockets)
    : listener_(sockets.listener), client_(sockets.client) {
  for (const int descriptor : {listener_, client_}) fcntl(descriptor, F_SETFD, FD_CLOEXEC);
}

InheritedSockets LoopbackServer::Bequeath() const { return {dup(listener_), dup(client_)}; }

LoopbackServer::~LoopbackServer() {
  Disconnect();
  close(listener_);
}

std::string LoopbackServer::Receive(std::chrono::milliseconds timeout) {
  pollfd waiting{connected() ? client_ : listener_, POLLIN};
  if (poll(&waiting, 1, static_cast<int>(timeout.count())) <= 0) return {};
  if (!connected()) {
    Accept();
    return {};
  }
  char bytes[4096];
  const ssize_t received = recv(client_, bytes, sizeof bytes, 0);
  if (received > 0) return {bytes, static_cast<size_t>(received)};
  Disconnect();
  return {};
}

void LoopbackServer::Send(std::string_view bytes) {
  while (connected() && !bytes.empty()) {
    const ssize_t sent = send(client_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent >= 0) {
      bytes.remove_prefix(sent);
    } else if (errno != EINTR) {
      Disconnect();
    }
  }
}

void LoopbackServer::Disconnect() {
  if (connected()) close(client_);
  client_ = -1;
}

void LoopbackServer::Accept() {
  client_ = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC);
  if (!connected()) return;
  setsockopt(client_, IPPROTO_TCP, TCP_NODELAY, &kOn, sizeof kOn);
  setsockopt(client_, SOL_SOCKET, SO_SNDTIMEO, &kSendTimeout, sizeof kSendTimeout);
}

}  // namespace tpuvp
