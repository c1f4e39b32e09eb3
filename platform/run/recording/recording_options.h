#pragma once

#include "platform/analysis/profile/profile_options.h"
#include "platform/analysis/waves/wave_options.h"
#include "platform/run/recording/debug_options.h"

namespace tpuvp {

// What is to watch a job.
struct RecordingOptions {
  DebugOptions debug;
  ProfileOptions profile;
  WaveOptions waves;
};

}  // namespace tpuvp
