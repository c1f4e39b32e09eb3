#include "firmware/compiler/kernels/emitter.h"

#include <algorithm>

#include "firmware/compiler/ir/tile/walk.h"
#include "models/arch/numerics/number_formats.h"

namespace tpuvp::compiler {

std::vector<int> Strided::MinorFirst() const {
  std::vector<int> axes;
  for (size_t axis = view.strides.size(); axis-- > 0;) {
    if (view.strides[axis] != 0) axes.push_back(axis);
  }
  std::stable_sort(axes.begin(), axes.end(), [this](int a, int b) {
    return std::abs(view.strides[a]) < std::abs(view.strides[b]);
  });
  return axes;
}

View Strided::From(const std::vector<Expr>& start) const {
  View moved = view;
  for (size_t axis = 0; axis < start.size(); ++axis) {
    moved.offset = moved.offset + start[axis] * view.strides[axis];
  }
  return moved;
}

Expr Emitter::Keep(const Expr& value, Block& block) {
  if (value.binary() == nullptr) return value;
  const Variable variable = NewVariable();
  block.push_back({Assign{variable, value}});
  return variable;
}

BufferId Emitter::NewBuffer(std::string name, MemorySpace space, int64_t bytes) {
  program_.buffers.push_back({std::move(name), space, bytes});
  return program_.buffers.size() - 1;
}

void Emitter::DoubleForCores(BufferId id) {
  doubled_.insert(id);
  buffer(id).bytes *= 2;
}

View Emitter::BytesOfBuffer(BufferId id) const {
  return {id, doubled_.count(id) != 0 ? Expr(kCoreIndex) * SizeOfBuffer(id) : 0, {1}};
}

BufferId Emitter::BufferOf(Value value) const { return tensors_.at(Underlying(value)); }

View Emitter::Scale(const Affine& affine, size_t rank, int64_t factor) const {
  View view{0, affine.constant * factor, {}};
  for (const auto& [scalar, step] : affine.dynamic) {
    view.offset = view.offset + ScalarOf(scalar) * (step * factor);
  }
  for (size_t axis = 0; axis < rank; ++axis) view.strides.push_back(affine.StepOf(axis) * factor);
  return view;
}

Strided Emitter::Bind(const Access& access, size_t rank) const {
  const ElementType type = access.tensor.element();
  View view = Scale(access.element, rank, BytesOf(type));
  view.buffer = BufferOf(access.tensor);
  view.offset = view.offset + BytesOfBuffer(view.buffer).offset;
  const MemorySpace space = program_.buffers[view.buffer].space;
  return {std::move(view), type, space, access.borders, access.fill_bits};
}

uint32_t BitsInMemory(uint32_t lane_bits, ElementType type) {
  return IsFloat(type) ? BitsOfFloat(type, BitCast<float>(lane_bits)) : lane_bits;
}

void AppendIf(const Expr& condition, Block body, Block& block) {
  if (!condition.constant()) {
    block.push_back({If{condition, std::move(body), {}}});
  } else if (!condition.Is(0)) {
    Append(std::move(body), block);
  }
}

}  // namespace tpuvp::compiler
