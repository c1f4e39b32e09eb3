#pragma once

#include <string>

#include "platform/analysis/debug/debuggee.h"
#include "platform/analysis/debug/run_control.h"

namespace tpuvp {

// Answers a line of GDB's `monitor` command for `core`, unless the line names another. A bad line
// gets a usage message.
std::string RunMonitorCommand(const Debuggee& debuggee, RunControl& control, Peer core,
                              const std::string& line);

// "chip 1 core 0", and what keeps it from running.
std::string DescribeCore(const Debuggee& debuggee, Peer core);

}  // namespace tpuvp
