#pragma once

#include <string>
#include <vector>

#include "firmware/compiler/ir/tile/tile_ir.h"

namespace tpuvp::compiler {

// A number, or with a buffer an address in it.
struct FieldValue {
  Expr number;
  std::optional<BufferId> buffer;
};

// What a command finds in scalar memory: directives for the fields that never change, and the
// stores that fill in the others.
struct Record {
  struct Store {
    std::string offset;
    int bytes;
    FieldValue value;
  };
  std::string directives;
  std::vector<Store> stores;
};

// The copy must have been through FitCopies.
Record RecordOf(const Copy& copy, const Program& program);
Record RecordOf(const IndexedCopy& copy, const Program& program);
Record RecordOf(const Vector& vector, const std::string& program_label, const Program& program);
// A descriptor if the product is one command, and otherwise a plan for the matmul routine.
Record RecordOf(const Matmul& matmul, const Program& program);
bool IsOneCommand(const Matmul& matmul);

}  // namespace tpuvp::compiler
