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
// Of the whole matmul, which needs a RepeatRecordOf too unless it is one command.
Record RecordOf(const Matmul& matmul, const Program& program);
Record RepeatRecordOf(const Matmul& matmul, const std::string& whole_label, int mxus,
                      const Program& program);
bool IsOneCommand(const Matmul& matmul);

}  // namespace tpuvp::compiler
