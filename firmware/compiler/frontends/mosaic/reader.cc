#include "firmware/compiler/frontends/mosaic/reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "firmware/compiler/frontends/mosaic/attributes.h"
#include "firmware/compiler/frontends/mosaic/packed_refs.h"
#include "firmware/compiler/frontends/mosaic/pipeline.h"
#include "firmware/compiler/frontends/stablehlo/literals.h"
#include "support/input_error.h"

namespace tpuvp::compiler::mosaic {
namespace {

std::string SizeText(int64_t bytes) {
  return bytes < 1 << 20 ? fmt::format("{:g} KiB", bytes / 1024.0)
                         : fmt::format("{:.2f} MiB", bytes / 1048576.0);
}

std::vector<TensorType> TensorsOf(const Values& operands, const std::vector<TensorType>& results) {
  std::vector<TensorType> types;
  for (const Value operand : operands) types.push_back(operand.type());
  types.insert(types.end(), results.begin(), results.end());
  return types;
}

// Reads what a kernel's main function says of its grid and its arguments, and writes all around its
// body. The call's operands are the grid's dynamic bounds, the prefetched scalars and the inputs.
// The function takes the grid's indices, those scalars, the inputs, the outputs and the scratch.
class KernelReader {
 public:
  KernelReader(const Op& kernel, const CallSite& site, const Values& operands,
               const std::vector<TensorType>& results)
      : kernel_(kernel),
        site_(site),
        operand_count_(operands.size()),
        tensors_(TensorsOf(operands, results)),
        survey_(kernel),
        writer_(site, tensors_, tensors_.size() - operand_count_) {}

  const Origin& origin() const { return writer_.origin(); }

  op::Pallas Read() {
    writer_.Require(tensors_.size() > operand_count_, "a kernel without results is not supported");
    for (const TensorType& type : tensors_) {
      writer_.Require(type.bytes() > 0 && BytesOf(type.element) <= 4,
                      "its arrays must have elements, of at most 32 bits");
    }
    const Op& main = MainFunction();
    Origin origin = site_.origin;
    const size_t slash = origin.name.rfind('/');
    origin.name = Within(origin.name.substr(0, slash == std::string::npos ? 0 : slash),
                         stablehlo::Unescaped(WordOf(main.attributes, "sym_name")));
    writer_.SetOrigin(origin);
    ReadOptions();
    const Grid grid = ReadGrid(main);
    const std::vector<Ref> tables = PrefetchScalars(main);
    Interpreter interpreter(writer_, survey_, origin.name);
    GridPipeline pipeline(writer_, interpreter, ReadWindows(main, grid), tables);
    const int64_t block_bytes = writer_.allocated_vmem_bytes();
    std::vector<Ref> scratch;
    while (next_argument_ < main.regions[0].arguments.size())
      scratch.push_back(AllocateRef(TakeArgument(main).type, "scratch", writer_));
    pipeline.Write(grid, main, scratch);
    RequireRoom(grid, block_bytes);
    return {writer_.Finish(), ReadAliases()};
  }

 private:
  const Op* FindFunction(const std::function<bool(const Op&)>& is_wanted) const {
    const Op* found = nullptr;
    for (const Op& function : kernel_.regions[0].ops) {
      writer_.Require(function.name == "func.func" && function.regions.size() == 1,
                      "a kernel holds only functions");
      if (!is_wanted(function)) continue;
      writer_.Require(found == nullptr, "kernels with several programs are not supported");
      found = &function;
    }
    writer_.Require(found != nullptr, "a function of the kernel is missing");
    return found;
  }

  const Op& MainFunction() const {
    const Op& main = *FindFunction([](const Op& function) {
      return FindKey(function.attributes, "dimension_semantics") != nullptr;
    });
    const std::string_view core = WordOf(main.attributes, "tpu.core_type");
    writer_.Require(core.empty() || core == "tc", "SparseCore kernels are not supported");
    return main;
  }

  std::optional<int64_t> Option(const std::string& name) const {
    return NumberOf(kernel_.attributes, "tpuvp." + name, writer_);
  }

  void ReadOptions() {
    PallasKernel& kernel = writer_.kernel();
    if (const std::optional<int64_t> id = Option("collective_id")) kernel.collective_id = *id;
    kernel.meets_all_chips = Option("has_communication") == 1 && !kernel.collective_id &&
                             Option("skip_device_barrier") != 1;
    writer_.SetChecksBounds(Option("disable_bounds_checks") != 1);
  }

  std::vector<int> ReadAliases() const {
    std::vector<int> aliases(tensors_.size() - operand_count_, -1);
    const Attribute* list = FindKey(site_.call.attributes, "output_operand_aliases");
    if (list == nullptr) return aliases;
    for (const Attribute& alias : list->items) {
      const size_t result = NumberOf(alias.items, "output_tuple_indices", writer_).value_or(0);
      const size_t operand =
          NumberOf(alias.items, "operand_index", writer_).value_or(operand_count_);
      writer_.Require(result < aliases.size() && operand < operand_count_ &&
                          tensors_[operand].bytes() == tensors_[operand_count_ + result].bytes() &&
                          std::count(aliases.begin(), aliases.end(), operand) == 0,
                      "an alias must pair a result with an operand of its own, of the same size");
      aliases[result] = operand;
    }
    return aliases;
  }

  const stablehlo::Argument& TakeArgument(const Op& main) {
    writer_.Require(next_argument_ < main.regions[0].arguments.size(),
                    "the kernel has too few arguments");
    return main.regions[0].arguments[next_argument_++];
  }

  // The next operand or result, with the signless type that the kernel gives it.
  Ref TakeTensor(const TensorType& seen, bool is_written) {
    writer_.Require(next_tensor_ < tensors_.size(), "the call has too few operands");
    const BufferId buffer = next_tensor_++;
    writer_.Require(BytesOf(seen.element) == BytesOf(tensors_[buffer].element) &&
                        seen.bytes() == tensors_[buffer].bytes() &&
                        std::count(seen.shape.begin(), seen.shape.end(), Type::kDynamicSize) == 0,
                    "an array does not have the type that the kernel takes");
    (is_written ? writer_.kernel().writes : writer_.kernel().reads).push_back(buffer);
    return Ref::Dense(buffer, seen);
  }

  Grid ReadGrid(const Op& main) {
    Grid grid;
    for (const int64_t bound : NumbersOf(main.attributes, "iteration_bounds", writer_)) {
      TakeArgument(main);
      grid.bounds.push_back(
          bound == kDynamicBound
              ? writer_.FetchScalar(TakeTensor({ElementType::kI32, {}}, /*is_written=*/false))
              : bound);
    }
    const Attributes& semantics = FindKey(main.attributes, "dimension_semantics")->items;
    writer_.Require(semantics.size() == grid.bounds.size() && semantics.size() <= kMaxTensorRank,
                    "the grid needs the semantics of each of its few dimensions");
    // As Pallas's own pipeline: the first that divides evenly, or else the longest.
    const auto merit = [&](size_t i) {
      const int64_t bound = grid.bounds[i].constant().value_or(INT32_MAX);
      return bound % 2 == 0 ? INT64_MAX : bound;
    };
    for (size_t i = 0; i < semantics.size() && site_.builder.limits().cores > 1; ++i) {
      const bool is_parallel =
          LastWord(semantics[i]) == "parallel" || LastWord(semantics[i]) == "core_parallel";
      if (is_parallel && merit(i) > (grid.split_dimension ? merit(*grid.split_dimension) : 1))
        grid.split_dimension = i;
    }
    return grid;
  }

  std::vector<Ref> PrefetchScalars(const Op& main) {
    std::vector<Ref> tables;
    const Expr semaphore = writer_.NewSemaphores({}).offset;
    for (int64_t left = NumberOf(main.attributes, "scalar_prefetch", writer_).value_or(0); left > 0;
         --left) {
      const Type& type = TakeArgument(main).type;
      const Ref array = TakeTensor(*type.tensor, /*is_written=*/false);
      writer_.StartCopy(array, tables.emplace_back(AllocateRef(type, "table", writer_)),
                        {semaphore});
    }
    writer_.Await(semaphore, tables.size());
    return tables;
  }

  std::vector<Window> ReadWindows(const Op& main, const Grid& grid) {
    writer_.Require(next_tensor_ <= operand_count_, "the call has too few operands");
    const Attribute* list = FindKey(main.attributes, "window_params");
    const Attributes none;
    std::vector<Window> windows;
    while (next_tensor_ < tensors_.size()) {
      const bool is_listed = list != nullptr && windows.size() < list->items.size();
      const int result = static_cast<int>(next_tensor_) - static_cast<int>(operand_count_);
      Window& window = windows.emplace_back(
          ReadWindow(TakeArgument(main), is_listed ? list->items[windows.size()].items : none));
      // Kernels use such results as scratch memory, where both cores would store the same block.
      if (result >= 0 && grid.split_dimension && HasOneBlock(window))
        window.is_stored = Expr(PallasKernel::IsUsed(result)) | Not(kCoreIndex);
    }
    return windows;
  }

  static bool HasOneBlock(const Window& window) { return window.array.shape() == window.block; }

  Window ReadWindow(const stablehlo::Argument& argument, const Attributes& parameters) {
    const std::string_view space = argument.type.memory_space;
    const TensorType& type = *argument.type.tensor;
    Window window;
    window.is_output = next_tensor_ >= operand_count_;
    window.block = type.shape;
    if (space == "any" || space == "hbm") {
      window.array = TakeTensor(type, window.is_output || survey_.IsWritten(argument.id));
      return window;
    }
    if (space != "vmem" && space != "smem")
      writer_.Fail(fmt::format("an array in '{}' is not supported", space));
    window.space = space == "vmem" ? MemorySpace::kVmem : MemorySpace::kScalar;
    const Shape bounds = NumbersOf(parameters, "window_bounds", writer_);
    const Shape& shape = tensors_[next_tensor_].shape;
    const bool is_whole = bounds.empty() || shape.empty();
    window.array = TakeTensor({type.element, is_whole ? type.shape : shape}, window.is_output);
    if (is_whole) return window;
    const Type& declared = IsPacked(argument.type) ? argument.type.elements[0] : argument.type;
    writer_.Require(bounds == declared.tensor->shape && bounds.size() == shape.size(),
                    "a block does not suit its array");
    window.index_map = FindFunction([&](const Op& function) {
      return WordOf(function.attributes, "sym_name") == WordOf(parameters, "transform_indices");
    });
    window.slots = WordOf(parameters, "pipeline_mode") == "synchronous" ? 1 : 2;
    window.is_reloaded = window.is_output && WordOf(parameters, "revisit_mode") == "any";
    writer_.Require(!window.is_reloaded || window.slots == 1, "RevisitMode.ANY needs one buffer");
    if (FindKey(parameters, "window_kind") != nullptr) {
      Shape& padding = window.low_padding.emplace(NumbersOf(parameters, "window_kind", writer_));
      padding.resize(shape.size());
    } else if (HasOneBlock(window)) {
      window.slots = 1;
    }
    return window;
  }

  void RequireRoom(const Grid& grid, int64_t block_bytes) {
    const int64_t bytes = writer_.allocated_vmem_bytes();
    const std::string sizes = fmt::format("{} of VMEM for blocks and {} for scratch",
                                          SizeText(block_bytes), SizeText(bytes - block_bytes));
    const int64_t chip_bytes = site_.builder.limits().vmem_bytes;
    const int64_t limit = std::min(chip_bytes, Option("vmem_limit_bytes").value_or(chip_bytes));
    if (bytes > limit) {
      writer_.Fail(fmt::format("the kernel needs {}, but {} {}; make the blocks smaller", sizes,
                               limit < chip_bytes ? "its vmem_limit_bytes is" : "a core has",
                               SizeText(limit)));
    }
    std::vector<std::string> bounds;
    for (const Expr& bound : grid.bounds)
      bounds.push_back(bound.constant() ? ToString(bound) : "?");
    writer_.kernel().detail = fmt::format("grid ({}), with {}", fmt::join(bounds, ", "), sizes);
  }

  const Op& kernel_;
  const CallSite& site_;
  size_t operand_count_;
  // The call's operands, then its results.
  std::vector<TensorType> tensors_;
  Survey survey_;
  KernelWriter writer_;
  size_t next_tensor_ = 0;
  size_t next_argument_ = 0;
};

}  // namespace

const Op& KernelOf(const CallSite& site) {
  const std::string_view name = WordOf(site.call.attributes, "backend_config");
  for (const Op& kernel : site.module.kernels) {
    if (WordOf(kernel.attributes, "sym_name") == name && kernel.regions.size() == 1) return kernel;
  }
  site.builder.Fail(
      "the file lacks this Pallas kernel's text, or holds it as bytecode; write the file with "
      "tpuvp.export(f, *arguments)");
}

Values CallKernel(const Op& kernel, const CallSite& site, const Values& operands,
                  const std::vector<TensorType>& results) {
  KernelReader reader(kernel, site, operands, results);
  try {
    return site.builder.Pallas(reader.Read(), operands, results);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{} (at {})", error.what(), reader.origin().source));
  }
}

}  // namespace tpuvp::compiler::mosaic
