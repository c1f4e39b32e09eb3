#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "platform/studies/serving/request_trace.h"
#include "support/input_error.h"
#include "tests/fuzz/parsers/fuzz_target.h"
#include "tests/harness/files.h"

namespace tpuvp {
namespace {

// Reads a trace of requests, as JSON lines if it starts with '{', and checks what the reader
// promises of it.
class TraceTarget : public FuzzTarget {
 public:
  Texts Seeds() const override {
    return {"# A comment\narrival_s,input_tokens,output_tokens\n0.5,325,59\n0.25,310,43\n",
            "\xEF\xBB\xBF"
            "Arrival (ms);Prompt tokens;Completion tokens\r\n1,5;\"20\";3\r\n2;8;0\r\n",
            "TIMESTAMP,ContextTokens,GeneratedTokens\n2023-11-16 18:15:46.6805900,374,44\n"
            "2023-11-16T18:15:50+01:00,396,109\n",
            "Timestamp\tModel\tRequest tokens\tResponse tokens\n5\tm\t472\t18\n",
            R"({"timestamp": 27, "input_length": 6955, "output_length": 52, "hash_ids": [0, 1]})"
            "\n"
            R"({"timestamp": 30, "input_length": 1, "output_length": 2, "hash_ids": []})",
            R"({"arrival_utc": "2024-02-29T23:59:59Z", "input_tokens": 3.0, "output_tokens": 1})"};
  }

  Texts Words() const override {
    return WordsOf(
        "arrival_us arrived_at arrival_timestamp time prompt_size token_size num_decode_tokens \" "
        "; "
        "# \xC2\xB5s Z -08:00 9999-12-31 0000-01-01 1700000000 1e308 -1 inf nan null 16777217");
  }

  void Run(std::string_view input) override {
    const std::string path =
        folder_.Write(input.substr(0, 1) == "{" ? "fuzzed.jsonl" : "fuzzed.csv", input);
    try {
      Check(serving::ReadRequestTrace(path));
    } catch (const InputError&) {
      Check(serving::ReadRequestTrace(path, /*unit_us=*/1e3));
    }
  }

 private:
  static void Check(const serving::RequestTrace& trace) {
    if (trace.requests.empty()) throw std::logic_error("the trace is empty");
    double last_us = 0;
    for (const serving::Request& request : trace.requests) {
      const bool is_sound =
          std::isfinite(request.arrival_us) && request.arrival_us >= last_us &&
          std::min(request.input_tokens, request.output_tokens - 1) >= 0 &&
          std::max(request.input_tokens, request.output_tokens) <= serving::kMaxTokens;
      if (!is_sound) throw std::logic_error("a request is out of order or out of range");
      last_us = request.arrival_us;
    }
  }

  ScratchFolder folder_;
};

}  // namespace

std::unique_ptr<FuzzTarget> MakeFuzzTarget() { return std::make_unique<TraceTarget>(); }

}  // namespace tpuvp
