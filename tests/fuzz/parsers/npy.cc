#include "platform/run/tensors/npy.h"

#include <sstream>

#include "platform/run/tensors/npy_header.h"
#include "support/input_error.h"
#include "tests/fuzz/parsers/fuzz_target.h"
#include "tests/harness/files.h"

namespace tpuvp {
namespace {

// Reads a file as a tensor of the shape that it claims, in each element type.
class NpyTarget : public FuzzTarget {
 public:
  Texts Seeds() const override {
    Texts seeds;
    for (const std::string& type : WordsOf("b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 V2")) {
      const int bytes = type[1] - '0';
      seeds.push_back(NpyHeaderBytes(type[0], bytes, {2, 3}) + std::string(6 * bytes, 1));
    }
    seeds.push_back(NpyHeaderBytes('f', 4, {}) + "1234");
    seeds.push_back(NpyHeaderBytes('f', 4, {7, 0, 1 << 30}));
    const std::string header = "{'descr':'>i2','fortran_order':True,'shape':(2,1,2L),}";
    seeds.push_back("\x93NUMPY" + std::string{3, 0, static_cast<char>(header.size()), 0, 0, 0} +
                    header + "12345678");
    return seeds;
  }

  Texts Words() const override {
    return WordsOf(
        "'descr': 'fortran_order': 'shape': True False '<f8' '>f2' '|V2' '=u8' () 0, 1, "
        "4294967296, 9223372036854775807, PK");
  }

  void Run(std::string_view input) override {
    std::istringstream stream{std::string(input)};
    const Shape shape = ReadNpyHeader(stream, "fuzzed.npy").shape;
    const std::string path = folder_.Write("fuzzed.npy", input);
    for (const ElementTypeInfo& info : kElementTypes) {
      try {
        ReadNpy(path, info.type, shape, "x");
      } catch (const InputError&) {
        // Its values may still fit another type.
      }
    }
  }

 private:
  ScratchFolder folder_;
};

}  // namespace

std::unique_ptr<FuzzTarget> MakeFuzzTarget() { return std::make_unique<NpyTarget>(); }

}  // namespace tpuvp
