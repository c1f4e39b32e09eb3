#pragma once

#include <random>
#include <utility>

#include "firmware/compiler/ir/tile/tile_ir.h"

namespace tpuvp::compiler {

// Helps to write tile IR by hand.
struct Sketch {
  BufferId Add(MemorySpace space, int64_t bytes) {
    program.buffers.push_back({"b", space, bytes});
    return static_cast<BufferId>(program.buffers.size() - 1);
  }
  Variable NewVariable() { return {program.variable_count++}; }

  // From 0 up to `end`.
  int Pick(int end) { return static_cast<int>(random() % end); }

  Statement CopyOf(int queue, BufferId from, BufferId to) const {
    return {Copy{queue, 1, {program.buffers[to].bytes}, View{from, 0, {1}}, 0, View{to, 0, {1}}}};
  }
  static Statement VectorOf(BufferId from, BufferId to) {
    return {Vector{{}, {}, {{View{from}}, Vector::Output(View{to}, ElementType::kF32)}}};
  }
  static Statement MatmulOf(BufferId from, BufferId to) {
    return {Matmul{View{to}, View{from}, View{from}}};
  }
  static Statement KernelOf(Block body) { return {Kernel{"", std::move(body)}}; }
  Statement Loop(Expr count, Block body) {
    return {For{For::Kind::kSerial, NewVariable(), 0, std::move(count), std::move(body)}};
  }

  Program program;
  std::mt19937_64 random;
};

}  // namespace tpuvp::compiler
