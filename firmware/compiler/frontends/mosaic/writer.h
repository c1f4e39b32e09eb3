#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "firmware/compiler/frontends/mosaic/reader.h"
#include "firmware/compiler/frontends/mosaic/ref.h"
#include "firmware/compiler/ir/tile/pallas_kernel.h"

namespace tpuvp::compiler::mosaic {

// A kernel's tile IR under construction.
//
// On a TPU, one stream of instructions computes, starts copies and waits for them. Here the scalar
// core waits, which holds back all that follows. A copy or a signal goes behind the vector unit's
// queue, since every computation ends there. Nothing else orders the kernel's copies.
class KernelWriter {
 public:
  // Semaphores are numbered as a Ref's offset numbers them.
  struct Route {
    Expr done;
    // For a copy to another core.
    std::optional<Expr> arrival;
    Expr peer = kThisCore;
  };

  // `tensors` are the node's operands, then its results.
  KernelWriter(const CallSite& site, const std::vector<TensorType>& tensors, int result_count);

  const CallSite& site() const { return site_; }
  PallasKernel& kernel() { return *kernel_; }
  std::shared_ptr<const PallasKernel> Finish();

  // New statements and errors belong to the current origin.
  void SetOrigin(Origin origin) { origin_ = std::move(origin); }
  const Origin& origin() const { return origin_; }
  [[noreturn]] void Fail(const std::string& cause) const;
  void Require(bool condition, const char* cause) const;

  // It lasts as long as the kernel.
  BufferId Allocate(const std::string& name, MemorySpace space, int64_t bytes);
  // It lasts from its first use to its last.
  BufferId NewTemporary(MemorySpace space, int64_t bytes);
  Ref NewSemaphores(const Shape& shape);
  // What is allocated meanwhile is free again afterwards.
  void WithScope(const std::function<void()>& write);
  MemorySpace SpaceOf(const Ref& ref) const;
  int64_t allocated_vmem_bytes() const;

  // With this as its first value.
  Variable NewVariable(const Expr& value);
  // Assigns the value to a variable, unless it is a constant or a variable already.
  Expr Keep(const Expr& value);
  void Set(Variable variable, const Expr& value) { Append({Assign{variable, value}}); }
  void Append(Statement statement) { block_->push_back(std::move(statement)); }
  // The statements that `write` adds, for a branch or a loop.
  Block Capture(const std::function<void()>& write);
  void When(const Expr& condition, const std::function<void()>& write);
  void Assert(const Expr& condition, const std::string& message);
  void AssertInRange(const Ref& ref);
  void SetChecksBounds(bool checks) { checks_bounds_ = checks; }

  // Of the first element of a ref in scalar memory, as a lane holds it.
  Expr LoadScalar(const Ref& ref);
  void StoreScalar(const Ref& ref, const Expr& value);
  // The same for a ref in VMEM or HBM, through a copy.
  Expr FetchScalar(const Ref& ref);

  void AddComputation(Computation computation);
  // Makes later copies to `target` follow the computations so far. StartCopy does too, but may
  // stand in a branch, which the next copy cannot rely on.
  void FenceCopiesTo(const Ref& target);
  void StartCopy(const Ref& source, const Ref& target, const Route& route);
  void Await(const Expr& semaphore, const Expr& count);
  // The first follows the computations so far, and the second nothing.
  void Post(const Expr& semaphore, const Expr& count, const Expr& peer);
  void PostAtOnce(const Expr& semaphore, const Expr& count, const Expr& peer);
  Expr PeerOf(const std::optional<Expr>& partition, const Expr& core);

 private:
  using Size = std::pair<MemorySpace, int64_t>;

  // As a kernel of the current origin.
  void AppendPart(std::string comment, Block body);
  int QueueFor(const Ref& target) const;

  const CallSite& site_;
  std::shared_ptr<PallasKernel> kernel_ = std::make_shared<PallasKernel>();
  Block* block_ = &kernel_->body;
  Origin origin_;
  bool checks_bounds_ = true;
  // The range checks that the current block has made, as text.
  std::set<std::string> checked_;
  std::vector<BufferId> allocated_;
  std::multimap<Size, BufferId> free_;
  int semaphores_in_use_ = 0;
  // The DMA queues that are behind every computation so far.
  std::set<int> fenced_queues_;
};

}  // namespace tpuvp::compiler::mosaic
