#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "firmware/compiler/ir/tile/walk.h"
#include "firmware/compiler/kernels/indexing/indexing_kernels.h"
#include "firmware/compiler/kernels/indexing/row_tiles.h"
#include "firmware/compiler/kernels/kernels.h"
#include "firmware/compiler/kernels/vector_commands.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler {
namespace {

// Eight to an octave, powers of two among them.
int64_t NextRoundNumber(int64_t number) {
  int64_t step = 1;
  while (16 * step <= number) step *= 2;
  return number + step;
}

// A bitonic network over a tile of lists in VMEM.
//
// The lists are padded to a power of two, laid end to end, and cut into runs. The working copy is
// the transpose, [position in the run, run]: the runs lie across the lanes, so most stages exchange
// whole vectors. Only the few whose partners are a run or more apart have to cross lanes.
class SortWriter {
 public:
  SortWriter(const Node& node, Emitter& emitter)
      : node_(node),
        sort_(*node.As<op::Sort>()),
        emitter_(emitter),
        lists_(node.operands[0].shape()[0]),
        length_(node.operands[0].shape()[1]),
        cores_(CoresFor(emitter.buffer(emitter.BufferOf(node.result())).space, emitter.machine())) {
    while (padded_ < length_) padded_ = int64_t{1} << ++levels_;
    for (const Value operand : node.operands) elements_.push_back(operand.element());
    if (sort_.kind == op::Sort::Kind::kNumbering) elements_.push_back(ElementType::kI32);
    first_level_ = sort_.kind == op::Sort::Kind::kMerging ? levels_ : 1;
  }

  std::optional<Kernel> Write() {
    const Fusion any_pair = PairFusion({{2}, {2}, {2}, {}}, {0, {{0, 2}, {2, 2}}, {}});
    if (!FitsOneCommand(any_pair)) return std::nullopt;
    ChooseTile(any_pair);
    Kernel kernel;
    kernel.sharing_cores = cores_;
    kernel.comment = fmt::format("sort {} lists of {}, {} at a time", lists_, length_, tile_lists_);
    AddBuffers(kernel.body);
    PieceLoop tiles(emitter_, lists_, tile_lists_, cores_);
    Block& body = tiles.body();
    for (size_t part = 0; part < node_.operands.size(); ++part) {
      const View source = WholeView(node_.operands[part], {tiles.start()}, emitter_);
      body.push_back({Copy{kLoadQueue,
                           BytesOf(elements_[part]),
                           {tiles.extent(), length_},
                           source,
                           0,
                           lists_tiles_[part]}});
    }
    Append(ToRuns(), body);
    body.push_back(Network());
    Append(ToLists(), body);
    for (size_t part = 0; part < node_.types.size(); ++part) {
      const View result = WholeView(node_.result(part), {tiles.start()}, emitter_);
      body.push_back({Copy{kStoreQueue,
                           BytesOf(elements_[part]),
                           {tiles.extent(), node_.types[part].shape[1]},
                           lists_tiles_[part],
                           0,
                           result}});
    }
    kernel.body.push_back(tiles.Finish());
    return kernel;
  }

 private:
  // An axis of a command over the working copy.
  struct Stretch {
    int64_t extent = 1;
    int64_t stride = 0;  // In elements.
  };

  void SetTile(int64_t most_lists) {
    tile_lists_ = EvenPiece(lists_, most_lists, cores_);
    const int64_t lanes = emitter_.machine().vector.lanes;
    runs_ = tile_lists_;
    run_length_ = padded_;
    // Until three quarters of the lanes are in use.
    for (; run_length_ > 1 && 4 * runs_ < 3 * RoundUp(runs_, lanes); runs_ *= 2) run_length_ /= 2;
  }

  double NetworkCycles(double pair_cycles) const {
    const VectorConfig& unit = emitter_.machine().vector;
    const double within_runs = pair_cycles * RoundUp(runs_, unit.lanes) / runs_;
    // Each load and store of a pair transposes.
    const double across_runs = std::max(
        pair_cycles, 4.0 * elements_.size() * unit.cross_lane_cycles / unit.lanes / unit.sublanes);
    const int64_t pairs = tile_lists_ * padded_ / 2;
    double cycles = 0;
    for (int bit = 0; bit < levels_; ++bit) {
      const double each = int64_t{1} << bit < run_length_ ? within_runs : across_runs;
      cycles += (levels_ - std::max(bit, first_level_ - 1)) * (unit.latency_cycles + pairs * each);
    }
    return cycles * CeilDiv(CeilDiv(lists_, tile_lists_), cores_);
  }

  // The largest tile is not always the quickest: it may leave lanes idle, or a last tile part
  // empty. More VMEM only adds candidates.
  void ChooseTile(const Fusion& pair) {
    int64_t list_bytes = 0;
    for (const ElementType element : elements_) list_bytes += 2 * padded_ * BytesOf(element);
    const double pair_cycles = CyclesPerElement(
        pair, std::vector(4 * elements_.size(), ElementType::kF32), emitter_.machine());
    std::pair<double, int64_t> quickest = {std::numeric_limits<double>::infinity(), 1};
    for (int64_t most = 1; most < 2 * lists_; most = NextRoundNumber(most)) {
      SetTile(most);
      if (tile_lists_ * list_bytes > emitter_.machine().tile_room_bytes) break;
      const double cycles = NetworkCycles(pair_cycles);
      if (cycles <= quickest.first) quickest = {cycles, most};
    }
    SetTile(quickest.second);
  }

  void AddBuffers(Block& block) {
    for (size_t part = 0; part < elements_.size(); ++part) {
      const TensorType type{elements_[part], {tile_lists_, padded_}};
      work_.push_back(NewTile("runs", type, emitter_).buffer);
      if (part >= std::max(node_.operands.size(), node_.types.size())) continue;
      lists_tiles_.push_back(NewTile("lists", type, emitter_));
      // The network runs over the padding too, and over the lists that a last tile lacks.
      if (part < node_.operands.size() && (padded_ != length_ || lists_ % tile_lists_ != 0)) {
        block.push_back(Zeros(lists_tiles_.back(), type));
      }
    }
  }

  // These two have the axes [position in the run, run].
  View InLists(size_t part) const {
    const int64_t bytes = BytesOf(elements_[part]);
    return {lists_tiles_[part].buffer, 0, {bytes, run_length_ * bytes}};
  }
  View InRuns(size_t part) const {
    const int64_t bytes = BytesOf(elements_[part]);
    return {work_[part], 0, {runs_ * bytes, bytes}};
  }

  Block ToRuns() const {
    Fusion fusion;
    fusion.axes = {{run_length_}, {runs_}};
    std::vector<Vector::Operand> operands;
    for (size_t part = 0; part < node_.operands.size(); ++part) {
      fusion.outputs.push_back({{}, AddInputTerm({}, fusion)});
      operands.push_back(Vector::Input(InLists(part), elements_[part]));
    }
    if (sort_.kind == op::Sort::Kind::kNumbering) {
      const int number = AddIntegerTerm({0, {{0, 1}, {1, run_length_}}, {}}, fusion);
      const int mask = AddTerm({Term::Kind::kConstant, static_cast<uint32_t>(padded_ - 1)}, fusion);
      fusion.outputs.push_back({{}, AddLaneTerm("v.and", {number, mask}, fusion)});
    }
    for (size_t part = 0; part < elements_.size(); ++part) {
      operands.push_back(Vector::Output(InRuns(part), elements_[part]));
    }
    return CommandsOf(fusion, {0, 0}, {run_length_, runs_}, operands, emitter_);
  }

  Block ToLists() const {
    Fusion fusion;
    fusion.axes = {{run_length_}, {runs_}};
    const size_t parts = node_.types.size();
    std::vector<Vector::Operand> operands(2 * parts);
    for (size_t part = 0; part < parts; ++part) {
      fusion.outputs.push_back({{}, AddInputTerm({}, fusion)});
      operands[part] = Vector::Input(InRuns(part), elements_[part]);
      operands[parts + part] = Vector::Output(InLists(part), elements_[part]);
    }
    return CommandsOf(fusion, {0, 0}, {run_length_, runs_}, operands, emitter_);
  }

  // Level l merges blocks of 2^l elements, which rise and fall by turns, until the last level.
  Statement Network() {
    For loop{For::Kind::kSerial, emitter_.NewVariable(), first_level_, levels_ + 1, {}};
    const Expr block_length = Expr::Apply(ScalarOp::kSll, 1, loop.variable);
    const Expr falling_bit = emitter_.Keep(block_length & (padded_ - 1), loop.body);
    for (int bit = levels_ - 1; bit >= 0; --bit) {
      AppendIf(bit < first_level_ ? 1 : Less(bit, loop.variable),
               Stage(int64_t{1} << bit, falling_bit), loop.body);
    }
    return {std::move(loop)};
  }

  // Orders each element against the one `distance` after it.
  Block Stage(int64_t distance, const Expr& falling_bit) const {
    // The axes are the blocks of partners, the place in a block, and the rest.
    const bool within_runs = distance < run_length_;
    const Stretch along = within_runs ? Stretch{run_length_, runs_} : Stretch{runs_, 1};
    const Stretch across = within_runs ? Stretch{runs_, 1} : Stretch{run_length_, runs_};
    const int64_t apart = within_runs ? distance : distance / run_length_;
    const std::vector<Stretch> axes = {
        {along.extent / (2 * apart), 2 * apart * along.stride}, {apart, along.stride}, across, {}};
    Affine block_start{0, {{0, 2 * distance}}, {}};
    if (within_runs) block_start.steps[2] = run_length_;

    const size_t parts = elements_.size();
    std::vector<Vector::Operand> operands(4 * parts);
    for (size_t part = 0; part < parts; ++part) {
      for (const int side : {0, 1}) {
        const int64_t bytes = BytesOf(elements_[part]);
        View view{work_[part], side * apart * along.stride * bytes, {}};
        for (const Stretch& axis : axes) view.strides.push_back(axis.stride * bytes);
        operands[side * parts + part] = Vector::Input(view, elements_[part]);
        operands[2 * parts + 2 * part + side] = Vector::Output(view, elements_[part]);
      }
    }
    return CommandsOf(PairFusion(axes, block_start), {0, 0, 0, falling_bit},
                      {axes[0].extent, apart, across.extent, 1}, operands, emitter_);
  }

  // The last axis has one position, whose number is the bit of `block_start` that marks a falling
  // block.
  Fusion PairFusion(const std::vector<Stretch>& axes, const Affine& block_start) const {
    Fusion fusion;
    for (const Stretch& axis : axes) fusion.axes.push_back({axis.extent});
    const size_t parts = elements_.size();
    std::vector<int> pair;
    for (size_t i = 0; i < 2 * parts; ++i) pair.push_back(AddInputTerm({}, fusion));
    const int in_order = AddRegionTerms(node_.regions[0], pair, fusion)[0];
    const int start = AddIntegerTerm(block_start, fusion);
    const int bit = AddIntegerTerm(Affine::OfAxis(axes.size() - 1), fusion);
    const int zero = AddTerm({Term::Kind::kConstant, 0}, fusion);
    const int falls =
        AddLaneTerm("v.ne", {AddLaneTerm("v.and", {start, bit}, fusion), zero}, fusion);
    const int stays = AddLaneTerm("v.xor", {in_order, falls}, fusion);
    for (size_t part = 0; part < parts; ++part) {
      const int first = pair[part];
      const int second = pair[parts + part];
      fusion.outputs.push_back({{}, AddLaneTerm("v.select", {stays, first, second}, fusion)});
      fusion.outputs.push_back({{}, AddLaneTerm("v.select", {stays, second, first}, fusion)});
    }
    return fusion;
  }

  const Node& node_;
  const op::Sort& sort_;
  Emitter& emitter_;
  const int64_t lists_;
  const int64_t length_;
  const int cores_;
  int levels_ = 0;
  int first_level_ = 1;
  int64_t padded_ = 1;
  int64_t tile_lists_ = 1;
  int64_t runs_ = 1;
  int64_t run_length_ = 1;
  // By part: the operands, and then the numbers if there are any.
  std::vector<ElementType> elements_;
  std::vector<BufferId> work_;
  std::vector<View> lists_tiles_;
};

}  // namespace

std::optional<Kernel> SortKernel(const Node& sort, Emitter& emitter) {
  return SortWriter(sort, emitter).Write();
}

}  // namespace tpuvp::compiler
