#include "tests/firmware/compiler/frontends/stablehlo/simulated_operation.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>

#include "firmware/assembler/assembler.h"
#include "firmware/compiler/frontends/model_file.h"
#include "firmware/compiler/frontends/stablehlo/literals.h"
#include "firmware/compiler/frontends/stablehlo/reader.h"
#include "firmware/compiler/frontends/stablehlo/scanner.h"
#include "firmware/compiler/ir/graph/folding.h"
#include "firmware/compiler/passes.h"
#include "firmware/elf/elf_reader.h"
#include "models/arch/chip/chip_loader.h"
#include "models/arch/chip/topology.h"
#include "models/arch/program/mesh.h"
#include "platform/analysis/checks/checker.h"
#include "support/arithmetic.h"
#include "tests/platform/system/rig/rig.h"

namespace tpuvp::compiler {
namespace {

using Texts = std::vector<std::string>;

std::string TypeOf(const std::string& tensor) {
  return "tensor<" + tensor.substr(tensor.find(':') + 2) + ">";
}

std::string BytesOf(const std::string& tensor) {
  const std::string file = "literal";
  const std::string text =
      fmt::format("dense<{}> : {}", tensor.substr(0, tensor.find(':')), TypeOf(tensor));
  return stablehlo::DenseBytes(stablehlo::Scanner(text, file).ReadAtom(), GraphBuilder(file, {}));
}

// `pattern` takes each tensor's number and type.
std::string List(const char* pattern, const Texts& tensors) {
  Texts items;
  for (const std::string& tensor : tensors)
    items.push_back(fmt::format(pattern, items.size(), TypeOf(tensor)));
  return fmt::format("{}", fmt::join(items, ", "));
}

std::string Model(const std::string& operation, const Texts& arguments, const Texts& results) {
  const std::string body = operation.find('\n') != std::string::npos
                               ? operation
                               : fmt::format("%r:{} = {} : ({}) -> ({})", results.size(), operation,
                                             List("{1}", arguments), List("{1}", results));
  return fmt::format("func.func @main({}) {{\n{}\nreturn {} : {}\n}}", List("%{}: {}", arguments),
                     body, List("%r#{0}", results), List("{1}", results));
}

std::string Difference(ElementType type, const std::string& got, const std::string& wanted,
                       const Tolerance& tolerance) {
  const ElementType word = tpuvp::BytesOf(type) == 8 ? ElementType::kU32 : type;
  for (size_t i = 0; i < got.size() / tpuvp::BytesOf(word); ++i) {
    const uint32_t a = LaneBitsAt(word, got, i);
    const uint32_t b = LaneBitsAt(word, wanted, i);
    if (a == b) continue;
    if (!IsFloat(type) || tolerance.relative + tolerance.absolute == 0) {
      return fmt::format("word {} is {:#x}, not {:#x}", i, a, b);
    }
    const auto x = BitCast<float>(a);
    const auto y = BitCast<float>(b);
    const bool near = std::isnan(y) ? std::isnan(x)
                                    : std::abs(x / y - 1) < tolerance.relative ||
                                          std::abs(x - y) < tolerance.absolute;
    if (!near) return fmt::format("element {} is {}, not {}", i, x, y);
  }
  return "";
}

class SystemMemories : public ChipMemories {
 public:
  explicit SystemMemories(System& system) : system_(system) {}

  void Write(int chip, uint64_t address, const uint8_t* data, uint64_t bytes) override {
    if (!system_.Write(chip, 0, address, data, bytes)) throw std::runtime_error("cannot write");
  }
  void Read(int chip, uint64_t address, uint8_t* data, uint64_t bytes) override {
    if (!system_.Read(chip, 0, address, data, bytes)) throw std::runtime_error("cannot read");
  }

 private:
  System& system_;
};

std::string SimulateHere(const std::string& model, const Texts& arguments, const Texts& expected,
                         const Tolerance& tolerance) {
  const ChipConfig chip = LoadChip("v5e", {"vmem.size_kib=512"});
  const Topology topology({1, 1}, chip.ici);
  Graph graph = ReadStablehlo(model, "test.mlir", LimitsOf(chip, 1));
  const ProgramImage program =
      ReadElf(CompileGraph(std::move(graph), chip, topology).Assemble("test.s"), "test.elf");
  SystemOptions options;
  options.make_checker = MakeChecker;
  System system(chip, topology, program, options);
  const Mesh mesh(program.manifest, 1);
  SystemMemories memories(system);
  auto tensor = program.manifest.tensors.begin();
  for (const std::string& argument : arguments) {
    tpuvp::Tensor values(tensor->type, tensor->shape);
    const std::string bytes = BytesOf(argument);
    values.bytes.assign(bytes.begin(), bytes.end());
    mesh.Scatter(*tensor++, values, memories);
  }
  system.Run();
  if (system.outcome().failure) return system.outcome().failure_message;
  for (const std::string& result : expected) {
    const std::string wanted = BytesOf(result);
    const std::vector<uint8_t> bytes = mesh.Gather(*tensor, memories).bytes;
    const std::string got(bytes.begin(), bytes.end());
    const std::string difference = Difference(tensor++->type, got, wanted, tolerance);
    if (!difference.empty()) return fmt::format("{} in {}", difference, result);
  }
  return "ok";
}

}  // namespace

void Check(const std::vector<OperationCase>& cases, const Tolerance& tolerance) {
  for (const OperationCase& one : cases) {
    const std::string outcome = InChildProcess([&]() -> std::string {
      try {
        return SimulateHere(Model(one.operation, one.arguments, one.expected), one.arguments,
                            one.expected, tolerance);
      } catch (const std::exception& error) {
        return error.what();
      }
    });
    EXPECT_EQ(outcome, "ok") << one.operation;
  }
}

std::string Applying(const char* operation, const char* type, const char* result) {
  return fmt::format(
      "{{ ^bb0(%a: tensor<{1}>, %b: tensor<{1}>): %c = stablehlo.{0} %a, %b : tensor<{2}> "
      "stablehlo.return %c : tensor<{2}> }}",
      operation, type, result != nullptr ? result : type);
}

}  // namespace tpuvp::compiler
