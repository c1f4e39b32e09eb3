#include "models/arch/chip/tables/compiler.h"

#include "models/arch/chip/key.h"
#include "models/arch/chip/schedules.h"

namespace tpuvp {

std::vector<Key> KeysOf(CompilerConfig& config) {
  return {
      {kScheduleKey, Key::Text{&config.schedule, {kXlaSchedule, kBestSchedule}},
       "xla does what Google's compiler is seen to do; best does all that this one can",
       kXlaSchedule},
      {"compiler.f32_matmul_passes", Key::Integer{&config.f32_matmul_passes, 1, 6, {1, 3, 6}},
       "Fewest bf16 passes of an f32 product: 1, 3, or 6 for full precision"},
      {"compiler.layer_type", Key::Text{&config.layer_type, {"bf16", "f32", "i8", "i16"}},
       "Element type of a layer table's inputs and filters"},
      {"compiler.stage_operand_mib", Key::Integer{&config.stage_operand_mib, 0, 1024},
       "Schedule rule: on one core, a plain matmul waits until its larger argument, up to this "
       "size, is in VMEM; 0 for never"},
      {"compiler.kernel_vmem_mib", Key::Integer{&config.kernel_vmem_mib, 0, 1024},
       "Schedule rule: the most VMEM that one kernel's tiles take; 0 for no such limit"},
      {"compiler.stream_rows", Key::Integer{&config.stream_rows, 0, 1 << 24},
       "Schedule rule: the most rows (twice as many of bytes) that stream past one set of "
       "weights; 0 for no such limit"},
      {"compiler.expert_rows", Key::Integer{&config.expert_rows, 1, 1 << 24},
       "Schedule rule: the most tokens for which a transformer reads an expert's weights once",
       "256"},
      {"compiler.overlap_kernels", Key::Flag{&config.overlap_kernels},
       "Schedule rule; if false, a kernel starts when the one before has ended"},
      {"compiler.min_tiles_kib", Key::Integer{&config.min_tiles_kib, 0, 1 << 20},
       "Schedule rule: the least that a chip's cores copy in one step of a kernel"},
      {"compiler.overlap_units", Key::Flag{&config.overlap_units},
       "Schedule rule; if false, the MXUs wait while the vector unit converts or finishes a tile"},
      {"compiler.overlap_f16", Key::Flag{&config.overlap_f16},
       "Schedule rule; if false, they do so in a matmul of f16, which no MXU takes", "false"},
      {"compiler.fuse_reductions", Key::Flag{&config.fuse_reductions},
       "Schedule rule; if false, a reduction is a kernel of its own unless it lies between two "
       "matmuls"},
      {"compiler.pack_vectors", Key::Flag{&config.pack_vectors},
       "Schedule rule; if false, a vector holds only a tile of two dimensions, padded"},
      {"compiler.collective_algorithm",
       Key::Text{&config.collective_algorithm, {"auto", "ring", "direct"}},
       "Whether chips send to their neighbours or straight to each other; auto is by size"},
      {"compiler.mesh_order",
       Key::Text{&config.mesh_order, {"xyz", "xzy", "yxz", "yzx", "zxy", "zyx"}},
       "The torus axes that a program's mesh axes run along, major first"},
  };
}

}  // namespace tpuvp
