#include "platform/studies/serving/batching.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/input_error.h"

namespace tpuvp::serving {
namespace {

int64_t RoundUp(int64_t size, const std::vector<int64_t>& sizes) {
  return *std::lower_bound(sizes.begin(), sizes.end(), size);
}

// The last token is never fed back, so it needs no place.
int64_t CacheTokensOf(const Request& request) {
  return request.input_tokens + request.output_tokens - 1;
}

class Server {
 public:
  Server(const std::vector<Request>& requests, const BatchingPolicy& policy,
         const std::function<double(const Bucket&)>& step_us_of)
      : requests_(requests), policy_(policy), step_us_of_(step_us_of) {
    replay_.requests.resize(requests.size());
  }

  Replay Run() {
    while (next_ < requests_.size() || !batch_.empty()) {
      if (batch_.empty()) replay_.time_us = std::max(replay_.time_us, requests_[next_].arrival_us);
      const size_t first_new = batch_.size();
      Admit();
      if (batch_.size() > first_new) {
        Step(Phase::kPrefill, policy_.prefill, first_new);
      } else {
        Step(Phase::kDecode, policy_.decode, 0);
      }
      Retire();
    }
    return std::move(replay_);
  }

 private:
  struct Sequence {
    size_t request = 0;
    int64_t generated = 0;
  };

  // A request holds all the cache that it will need from the start, so none is ever evicted.
  void Admit() {
    const size_t limit = std::min<size_t>(policy_.decode.batches.back(),
                                          batch_.size() + policy_.prefill.batches.back());
    for (; next_ < requests_.size() && batch_.size() < limit; ++next_) {
      const int64_t kv_tokens = kv_tokens_ + CacheTokensOf(requests_[next_]);
      if (requests_[next_].arrival_us > replay_.time_us) break;
      if (kv_tokens > policy_.kv_cache_tokens.value_or(kv_tokens)) break;
      kv_tokens_ = kv_tokens;
      batch_.push_back({next_, 0});
      replay_.requests[next_].start_us = replay_.time_us;
    }
    replay_.peak_batch = std::max<int64_t>(replay_.peak_batch, batch_.size());
    replay_.peak_kv_tokens = std::max(replay_.peak_kv_tokens, kv_tokens_);
  }

  // Gives a token to each sequence of the batch from `first` on.
  void Step(Phase phase, const BucketSizes& sizes, size_t first) {
    int64_t longest = 0;
    int64_t tokens = 0;
    for (size_t i = first; i < batch_.size(); ++i) {
      const int64_t length = requests_[batch_[i].request].input_tokens + batch_[i].generated++;
      longest = std::max(longest, length);
      tokens += length;
    }
    const int64_t sequences = batch_.size() - first;
    const Bucket bucket = {phase, RoundUp(sequences, sizes.batches),
                           RoundUp(longest, sizes.tokens)};
    BucketUse& use = replay_.buckets[bucket];
    if (use.steps++ == 0) use.step_us = step_us_of_(bucket);
    use.sequences += sequences;
    use.tokens += tokens;
    replay_.time_us += use.step_us;
    if (phase == Phase::kDecode) return;
    for (size_t i = first; i < batch_.size(); ++i) {
      replay_.requests[batch_[i].request].first_token_us = replay_.time_us;
    }
  }

  void Retire() {
    size_t kept = 0;
    for (const Sequence& sequence : batch_) {
      const Request& request = requests_[sequence.request];
      if (sequence.generated < request.output_tokens) {
        batch_[kept++] = sequence;
      } else {
        replay_.requests[sequence.request].last_token_us = replay_.time_us;
        kv_tokens_ -= CacheTokensOf(request);
      }
    }
    batch_.resize(kept);
  }

  const std::vector<Request>& requests_;
  const BatchingPolicy& policy_;
  const std::function<double(const Bucket&)>& step_us_of_;
  Replay replay_;
  size_t next_ = 0;  // The oldest request that has not been admitted.
  std::vector<Sequence> batch_;
  int64_t kv_tokens_ = 0;
};

}  // namespace

void CheckRequests(const std::string& trace_path, const std::vector<Request>& requests,
                   const BatchingPolicy& policy) {
  for (const Request& request : requests) {
    const auto require = [&](int64_t tokens, int64_t limit, std::string_view name) {
      if (tokens <= limit) return;
      throw InputError(
          trace_path, request.line,
          fmt::format("this request needs {} tokens, but {} is {}", tokens, name, limit));
    };
    const int64_t cached = CacheTokensOf(request);
    require(request.input_tokens, policy.prefill.tokens.back(), "the most in prefill.tokens");
    if (request.output_tokens > 1) {
      require(cached, policy.decode.tokens.back(), "the most in decode.tokens");
    }
    require(cached, policy.kv_cache_tokens.value_or(cached), "kv_cache_tokens");
  }
}

Replay ReplayRequests(const std::vector<Request>& requests, const BatchingPolicy& policy,
                      const std::function<double(const Bucket&)>& step_us_of) {
  return Server(requests, policy, step_us_of).Run();
}

}  // namespace tpuvp::serving
