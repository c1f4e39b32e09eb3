#include "firmware/sdk/sdk_folder.h"
#include "tests/firmware/sdk/sdk_fixture.h"

namespace tpuvp {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr char kCxx[] = R"(#include <cmath>
  #include <cstdint>
  #include <cstdio>
  #include <cstdlib>
  #include <cstring>
  #include <new>
  struct Shape { virtual std::int32_t Sides() const = 0; virtual ~Shape() { std::puts("gone"); } };
  struct Square : Shape { std::int32_t Sides() const override { TPU_REGION("member"); return 4; } } global;
  template <int N> int Twice() { TPU_REGION("template"); return 2 * N; }
  extern "C" void greet() {
    Shape* volatile shape = new Square;
    std::printf("%d %d %g %g\n", shape->Sides(), Twice<3>(), std::abs(-1.5F), std::sqrt(16));
    delete shape;
  })";

// Signals semaphore 5 and takes the count, and gives 42 plus the chip's number.
constexpr char kAssembly[] = R"(
  .globl answer
answer:
  li t0, TPU_QUEUE_VECTOR
  li t1, 5
  li t2, TPU_DMA_ROW_BYTES
  tpu.signal t0, t1, t2
  tpu.wait zero, t1, t2
  csrr a0, TPU_CSR_CHIP_ID
  addi a0, a0, 42
  ret
)";

constexpr char kMain[] = R"(void greet(void); int answer(void);
  int main(void) { printf("%d\n", answer()); greet(); })";
constexpr char kOutput[] = "42\n4 6 1.5 4\ngone\ngone\n";

TEST_F(Sdk, LinksCWithCxxAndAssembly) {
  const ToolResult run = Run(Write(kMain), {Write(kCxx, "a.cc"), Write(kAssembly, "b.S"), "-q"});
  EXPECT_EQ(run.out, kOutput) << run.err;
  EXPECT_EQ(Run(folder_.Write("s.toml", "program = ['k.c', 'a.cc', 'b.S']"), {"-q"}).out, kOutput);
}

TEST_F(Sdk, DestroysAThreadLocalObject) {
  const ToolResult run = Run(Write(R"(
    struct Noisy { int value = 3; ~Noisy() { printf("gone %d\n", value); } };
    thread_local Noisy noisy;
    int main() { return ++noisy.value != 4; })",
                                   "k.cc"),
                             {"-q"});
  EXPECT_EQ(run.out, "gone 4\n") << run.err;
}

TEST_F(Sdk, CMakeBuildsWithTheToolchainFile) {
  Write(kMain);
  Write(kCxx, "a.cc");
  Write(kAssembly, "b.S");
  folder_.Write(
      "CMakeLists.txt",
      "cmake_minimum_required(VERSION 3.21)\nproject(p C CXX ASM)\n"
      "add_library(parts a.cc b.S)\nadd_executable(p k.c)\ntarget_link_libraries(p parts m)\n");
  WriteSdk(folder_.path() / "the sdk");
  const ToolResult cmake =
      RunTool({"sh", "-c",
               "cmake -G Ninja -B b --toolchain \"$PWD/the sdk/toolchain.cmake\" && ninja -C b"},
              folder_.path());
  ASSERT_EQ(cmake.status, 0) << cmake.out << cmake.err;
  EXPECT_EQ(Run(folder_.path() / "b/p", {"-q"}).out, kOutput);
}

TEST_F(Sdk, ALoneDotSFileGoesToTheAssemblerThatItIsFor) {
  EXPECT_THAT(Run(Write(".globl main\nmain: li a0, TPU_DMA(3); ret", "a.S")).err,
              HasSubstr("exit status 35"));
  EXPECT_THAT(Run(folder_.Write("b.S", "li a0, QUEUE_DMA0; li a7, 93; ecall")).err,
              HasSubstr("exit status 32"));
}

TEST_F(Sdk, TheHeapEndsWithScalarMemory) {
  const ToolResult run = Run(Write(R"(
    static void last(void) { puts("at exit"); }
    int main(void) {
      atexit(last);
      long bytes = 0;
      for (char* block; (block = malloc(4096)); bytes += 4096) memset(block, -1, 4096);
      printf("%ld tenths\n", bytes * 10 / tpu_scalar_bytes());
    })"),
                             {"-q", "--set", "scalar.memory_kib=4096"});
  EXPECT_EQ(run.out, "7 tenths\nat exit\n") << run.err;
}

TEST_F(Sdk, AFaultLosesNoText) {
  const ToolResult run =
      Run(Write(R"(int main(void) { printf("step %ld", tpu_chip_id()); __builtin_trap(); })"));
  EXPECT_THAT(run.out, HasSubstr("step 0"));
}

TEST_F(Sdk, NamedSemaphoresAreNumberedOnceForAllFiles) {
  folder_.Write("s.h", "TPU_SEMAPHORE(done); TPU_MXU_SEMAPHORES(ready);");
  const ToolResult run = Run(Write(R"(#include "s.h"
    long other(void);
    int main(void) {
      tpu_wake_mxus(TPU_DMA(0), ready);
      tpu_join_mxus(TPU_QUEUE_SCALAR, done);
      printf("%ld %ld %ld\n", done, ready, other());
    })"),
                             {Write("TPU_SEMAPHORE(spare);\n#include \"s.h\"\nlong other(void) { "
                                    "return 1000 * spare + done; }",
                                    "o.c"),
                              "-q"});
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_EQ(run.out, "256 257 273256\n");
}

TEST_F(Sdk, NamesTheFileThatCannotBeLinked) {
  const ToolResult run = Run(Write("int main(void) {}"), {folder_.Write("x.npy", "")});
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, AllOf(HasSubstr("x.npy"), HasSubstr("cannot be linked")));
}

}  // namespace
}  // namespace tpuvp
