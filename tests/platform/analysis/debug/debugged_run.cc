#include "tests/platform/analysis/debug/debugged_run.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>
#include <utility>

#include "platform/analysis/debug/gdb_packets.h"
#include "tests/harness/process.h"

namespace tpuvp {
namespace {

// Ends a test that would otherwise hang.
constexpr int kPatienceSeconds = 120;

}  // namespace

DebuggedRun::DebuggedRun(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(),
                   {BuildFolder() / "tpuvp", "run", "--quiet", "--gdb", "0", "--out", out()});
  std::vector<char*> words(arguments.size() + 1);
  for (size_t i = 0; i < arguments.size(); ++i) words[i] = arguments[i].data();
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0 || (child_ = fork()) < 0) throw std::runtime_error("no process");
  if (child_ == 0) {
    dup2(ends[1], STDERR_FILENO);
    alarm(kPatienceSeconds);
    _exit(execv(words[0], words.data()));
  }
  close(ends[1]);
  errors_ = fdopen(ends[0], "r");
  char line[1024] = "";
  if (std::fgets(line, sizeof line, errors_) == nullptr ||
      std::sscanf(line, "waiting for GDB on 127.0.0.1:%hu", &port_) != 1) {
    throw std::runtime_error(fmt::format("the server did not start: {}", line));
  }
}

DebuggedRun::~DebuggedRun() {
  if (child_ != 0 && kill(child_, SIGKILL) == 0) Finish();
  std::fclose(errors_);
}

std::string DebuggedRun::Gdb(const std::string& commands) const {
  const std::string script =
      folder_.Write("commands.gdb", fmt::format("target remote 127.0.0.1:{}\n{}", port_, commands));
  const ToolResult gdb = RunTool({"gdb-multiarch", "-nx", "-batch", "-iex",
                                  "set debuginfod enabled off", "-x", script, out() / "gdb.elf"});
  return gdb.out + gdb.err;
}

int DebuggedRun::Finish() {
  int status = 0;
  waitpid(std::exchange(child_, 0), &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

RawClient::RawClient(const DebuggedRun& run) : socket_(socket(AF_INET, SOCK_STREAM, 0)) {
  const sockaddr_in address{AF_INET, htons(run.port()), {htonl(INADDR_LOOPBACK)}};
  if (connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw std::runtime_error("cannot connect");
  }
}

RawClient::~RawClient() { close(socket_); }

void RawClient::Send(std::string_view bytes) const {
  send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

char RawClient::NextByte() const {
  char byte = 0;
  if (recv(socket_, &byte, 1, 0) != 1) throw std::runtime_error("the server has gone");
  return byte;
}

std::string RawClient::NextPacket() const {
  PacketReader reader;
  while (reader.Take(NextByte()) != PacketReader::Event::kPacket) {
  }
  return reader.packet();
}

std::string RawClient::Ask(std::string_view packet) const {
  Send(FramePacket(packet));
  return NextPacket();
}

}  // namespace tpuvp
