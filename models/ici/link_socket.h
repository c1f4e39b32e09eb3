#pragma once

#include "models/ici/link.h"
#include "traces/socket_probe.h"

namespace tpuvp {

// Shows what a link sends, for a waveform.
class LinkSocket {
 public:
  explicit LinkSocket(TraceScope scope) : probe_(scope), peer_(scope.Number("peer", 32)) {}
  explicit operator bool() const { return probe_ || peer_; }

  void Restart() { probe_.Restart(); }
  // `wire` is the time that the packet adds to the link's work.
  void OnSent(const Packet& packet, int cores_per_chip, Link::Span wire, Cycle arrival_cycle);

 private:
  SocketProbe probe_;
  NumberProbe peer_;
};

}  // namespace tpuvp
