#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <unordered_map>
#include <vector>

#include "models/kernel/fold.h"

namespace tpuvp {

// How a value differs from twin to twin: what each has, less what the simulated chip has.
struct Spread {
  uint64_t At(const Coordinates& twin) const {
    return offsets[twin[0] * strides[0] + twin[1] * strides[1] + twin[2] * strides[2]];
  }

  // Along which it differs. It has an offset for each position on these alone.
  AxisSet axes = 0;
  Coordinates strides = {};
  std::vector<uint64_t> offsets = {0};
  int64_t least = 0;
  int64_t most = 0;
  uint64_t any_bits = 0;  // Those that any offset has.
};

using SpreadId = uint32_t;
inline constexpr SpreadId kSameOnAll = 0;

// A value on every twin.
struct Varied {
  uint64_t value = 0;  // On the simulated chip.
  SpreadId spread = kSameOnAll;
};

// All the spreads of a run, each kept once, and the results of the arithmetic done on them so far.
// Firmware works out the same peers and offsets again and again, so most of it is looked up.
class Spreads {
 public:
  using Operands = std::array<Varied, 3>;

  explicit Spreads(const Fold& fold) : fold_(fold), spreads_(1) {}

  const Fold& fold() const { return fold_; }
  const Spread& operator[](SpreadId id) const { return spreads_[id]; }
  // They have outgrown their room, as when each chip draws its own random numbers.
  bool is_full() const { return words_ > kMaxWords; }

  // The spread of function(twin, a, b, c), where the twin's position matters only along `axes`.
  // `operation` must tell the function from all others.
  template <typename Function>
  SpreadId Derive(uint64_t operation, const Operands& operands, Function function,
                  AxisSet axes = 0) {
    const auto [answer, is_new] = answers_.try_emplace({operation, operands});
    if (!is_new) return answer->second;
    const Spread& a = spreads_[operands[0].spread];
    const Spread& b = spreads_[operands[1].spread];
    const Spread& c = spreads_[operands[2].spread];
    axes |= a.axes | b.axes | c.axes;
    std::vector<uint64_t> values;
    ForEachTwin(axes, [&](const Coordinates& twin) {
      values.push_back(function(twin, operands[0].value + a.At(twin),
                                operands[1].value + b.At(twin), operands[2].value + c.At(twin)));
    });
    const SpreadId id = answer->second = Intern(axes, std::move(values));
    if (answers_.size() > kMaxAnswers) answers_.clear();
    return id;
  }

  // Of a + b x factor, which does not depend on the values themselves.
  SpreadId Sum(SpreadId a, SpreadId b, uint64_t factor = 1);
  // Of value >> shift & mask, for a mask of low bits.
  SpreadId BitField(Varied whole, uint64_t shift, uint64_t mask);

 private:
  static constexpr uint64_t kMaxWords = 1 << 24;
  static constexpr size_t kMaxAnswers = 1 << 20;

  struct Question {
    uint64_t operation;
    Operands operands;
    bool operator==(const Question& other) const;
  };
  struct QuestionHash {
    size_t operator()(const Question& question) const noexcept;
  };

  // In the order of a spread's offsets.
  template <typename Visit>
  void ForEachTwin(AxisSet axes, Visit visit) const {
    const Coordinates ends = LengthsAlong(axes);
    for (int x = 0; x < ends[0]; ++x) {
      for (int y = 0; y < ends[1]; ++y) {
        for (int z = 0; z < ends[2]; ++z) visit(Coordinates{x, y, z});
      }
    }
  }
  Coordinates LengthsAlong(AxisSet axes) const;
  Spread Shaped(AxisSet axes, std::vector<uint64_t> offsets) const;
  SpreadId Intern(AxisSet axes, std::vector<uint64_t> values);

  Fold fold_;
  std::deque<Spread> spreads_;
  uint64_t words_ = 0;
  std::unordered_multimap<uint64_t, SpreadId> by_digest_;
  std::unordered_map<Question, SpreadId, QuestionHash> answers_;
};

// Operations of Spreads::Derive. Smaller ones are the codes of instructions.
enum SpreadOperation : uint64_t {
  kSumOfSpreads = 256,
  kIdentitySpread,
  kBitFieldSpread,
  kSignedSpread,
  kChoiceSpread,
  kTableSpread,
  kPeerSpread,
  kVisitSpread,
};

}  // namespace tpuvp
