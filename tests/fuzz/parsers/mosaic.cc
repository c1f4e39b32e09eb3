#include <algorithm>

#include "firmware/compiler/frontends/model_file.h"
#include "firmware/compiler/frontends/stablehlo/reader.h"
#include "firmware/compiler/passes.h"
#include "models/arch/chip/chip_config.h"
#include "models/arch/chip/chip_loader.h"
#include "models/arch/chip/topology.h"
#include "tests/fuzz/parsers/fuzz_target.h"

namespace tpuvp {
namespace {

// A Pallas kernel is read into tile IR, so this goes on until that is a part of the program.
class MosaicTarget : public FuzzTarget {
 public:
  Texts Seeds() const override {
    Texts seeds = ProjectFiles(".mlir");
    const auto lacks_kernel = [](const std::string& text) {
      return text.find("tpuvp.kernel") == std::string::npos;
    };
    seeds.erase(std::remove_if(seeds.begin(), seeds.end(), lacks_kernel), seeds.end());
    return seeds;
  }

  Texts Words() const override {
    return WordsOf(
        "vector< memref< ?x xbf16 xi8 xi1 index vmem smem any hbm semaphore_mem !tpu.semaphore "
        "parallel synchronous window_kind pipeline_mode strides add predicate dimensions "
        "scf.while scf.condition tpu.region tpu.yield memref.alloca memref.store tpu.sem_alloc "
        "tpu.sem_barrier tpu.sem_signal tpu.sem_wait tpu.memref_squeeze tpu.memref_reshape "
        "tpu.memref_bitcast tpu.strided_load tpu.vector_store tpu.matmul tpu.iota tpu.bitcast "
        "tpu.concatenate tpu.dynamic_rotate tpu.dynamic_gather tpu.device_id vector.broadcast "
        "vector.shape_cast vector.extract vector.multi_reduction arith.select arith.cmpf "
        "tpuvp.collective_id 0x 1x 2147483647 -9223372036854775808 -1");
  }

  void Run(std::string_view input) override {
    compiler::PrintPass("copies",
                        compiler::ReadStablehlo(input, "fuzzed.mlir", compiler::LimitsOf(chip_, 1)),
                        chip_, topology_);
  }

 private:
  // It has two cores.
  const ChipConfig chip_ = LoadChip("v4");
  const Topology topology_{{1, 1}, chip_.ici};
};

}  // namespace

std::unique_ptr<FuzzTarget> MakeFuzzTarget() { return std::make_unique<MosaicTarget>(); }

}  // namespace tpuvp
