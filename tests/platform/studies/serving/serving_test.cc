#include <gmock/gmock.h>

#include <boost/json/parse.hpp>
#include <boost/json/value.hpp>
#include <cmath>

#include "platform/studies/serving/batching.h"
#include "support/input_error.h"
#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace tpuvp::serving {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Times = std::vector<std::pair<double, double>>;

// A prefill takes a microsecond a place, and a decode step 10 a slot plus 1 for 100 places of each.
double StepUs(const Bucket& bucket) {
  return bucket.phase == Phase::kPrefill ? bucket.batch * bucket.tokens
                                         : 10 * bucket.batch + bucket.tokens / 100.0;
}

BatchingPolicy Policy() { return {{{1}, {50, 100}}, {{1, 2}, {100, 200}}, std::nullopt}; }

// When each request had its first token, and its last.
Times TimesOf(const std::vector<Request>& requests, const BatchingPolicy& policy) {
  Times times;
  for (const RequestTimes& request : ReplayRequests(requests, policy, StepUs).requests) {
    times.emplace_back(request.first_token_us, request.last_token_us);
  }
  return times;
}

// The second token reads 100 places, in 11 us; the third and fourth need the next bucket, at 12 us.
TEST(Batching, ASequenceGrowsIntoTheNextBucket) {
  EXPECT_EQ(TimesOf({{1, 0, 99, 4}, {2, 1000, 50, 1}}, Policy()),
            (Times{{100, 135}, {1050, 1050}}));
}

// The first decodes from 50 to 61, when the second's prefill holds it up until 111. They take a
// step together until 132, and the first takes its last alone.
TEST(Batching, ARequestJoinsAndLeavesBetweenSteps) {
  EXPECT_EQ(TimesOf({{1, 0, 10, 4}, {2, 55, 10, 2}}, Policy()), (Times{{50, 143}, {111, 132}}));
}

// The third waits until the first leaves at 121.
TEST(Batching, AFullBatchMakesARequestWait) {
  EXPECT_EQ(TimesOf({{1, 0, 10, 2}, {2, 0, 10, 3}, {3, 0, 10, 2}}, Policy()),
            (Times{{50, 121}, {100, 192}, {171, 192}}));
}

// The first two need 41 places each. The third would fit beside the first, but does not overtake.
TEST(Batching, AFullCacheMakesRequestsWaitInOrder) {
  const std::vector<Request> requests = {{1, 0, 40, 2}, {2, 0, 40, 2}, {3, 0, 5, 1}};
  BatchingPolicy policy = Policy();
  policy.kv_cache_tokens = 81;
  EXPECT_EQ(TimesOf(requests, policy), (Times{{50, 61}, {111, 172}, {161, 161}}));
  policy.kv_cache_tokens = 82;
  EXPECT_EQ(TimesOf(requests, policy), (Times{{50, 121}, {100, 121}, {171, 171}}));
}

TEST(Batching, PromptsShareAPrefillThatIsPaddedToTheLongest) {
  const BatchingPolicy policy = {{{1, 4}, {50, 100}}, {{8}, {100}}, std::nullopt};
  int runs = 0;
  const Replay replay = ReplayRequests({{1, 0, 10, 3}, {2, 0, 60, 3}, {3, 0, 20, 2}}, policy,
                                       [&](const Bucket& bucket) {
                                         ++runs;
                                         return StepUs(bucket);
                                       });
  EXPECT_EQ(runs, 2);
  EXPECT_EQ(replay.time_us, 400 + 2 * 81);
  const BucketUse& decode = replay.buckets.at({Phase::kDecode, 8, 100});
  EXPECT_EQ(replay.buckets.at({Phase::kPrefill, 4, 100}).tokens, 90);
  EXPECT_EQ(decode.sequences, 3 + 2);
  EXPECT_EQ(decode.tokens, (11 + 61 + 21) + (12 + 62));
}

std::vector<double> ArrivalsOf(const std::string& text, const char* file = "trace.csv",
                               std::optional<double> unit_us = {}) {
  const ScratchFolder folder;
  std::vector<double> arrivals;
  for (const Request& request : ReadRequestTrace(folder.Write(file, text), unit_us).requests) {
    arrivals.push_back(std::round(request.arrival_us));
  }
  return arrivals;
}

TEST(RequestTrace, ReadsTablesAsPeopleSaveThem) {
  for (const std::string text :
       {"arrival_s,input_tokens,output_tokens\n2,1,1\n3.5,1,1\n",
        "arrival_s,input_tokens,output_tokens\n2,1,1,warm-up\n2nd day\n3.5,1,1\n",
        "\xEF\xBB\xBFMy trace\r\n\r\nOutput Tokens;Arrival (s);Input "
        "Tokens\r\n1;3,5;1\r\n1;2;1\r\n",
        "arrival_ms\tprompt_tokens\tcompletion_tokens\n0\t1\t1\n1500\t1\t1\n",
        "Arrival (\u00b5s),input_tokens,output_tokens\n0,1,1\n1500000,1,1\n",
        "TIMESTAMP,ContextTokens,GeneratedTokens\n2024-02-29 23:59:59.2500000,1,1\n"
        "2024-03-01T02:00:00.75+02:00,1,1\n"}) {
    EXPECT_THAT(ArrivalsOf(text), ElementsAre(0, 1500000)) << text;
  }
}

TEST(RequestTrace, ReadsEachPublishersUnit) {
  const auto expected = ElementsAre(0, 2'000'000);
  EXPECT_THAT(ArrivalsOf(R"({"timestamp": 5, "input_length": 3, "output_length": 5, "hash_ids": [0]}

{"timestamp": 2005, "input_length": 4, "output_length": 7, "hash_ids": [1]})",
                         "mooncake.jsonl"),
              expected);
  EXPECT_THAT(ArrivalsOf("request_id,arrival_timestamp,batch_size,prompt_size,token_size\n"
                         "0,0,1,9,9\n1,2,1,9,9\n"),
              expected);
  EXPECT_THAT(ArrivalsOf("Timestamp,Model,Request tokens,Response tokens\n5,m,9,9\n7,m,9,9\n"),
              expected);
}

TEST(RequestTrace, RefusesATimestampOfUnclearUnitUnlessItIsGiven) {
  for (const auto& trace :
       {std::pair("timestamp,input_length,output_length\n0,1,1\n2000,1,1", "trace.csv"),
        {"time,input_tokens,output_tokens\n0,1,1\n2000,1,1", "trace.csv"},
        {"timestamp,input_tokens,output_tokens\n0.5,1,1\n2000.5,1,1", "trace.csv"},
        {R"({"timestamp": 0.5, "input_length": 1, "output_length": 1}
            {"timestamp": 2000.5, "input_length": 1, "output_length": 1})",
         "trace.jsonl"}}) {
    EXPECT_THAT([&] { ArrivalsOf(trace.first, trace.second); },
                testing::ThrowsMessage<InputError>(HasSubstr(":1: the unit of 'time")));
    EXPECT_THAT(ArrivalsOf(trace.first, trace.second, 1e3), ElementsAre(0, 2'000'000));
  }
}

TEST(RequestTrace, CountsFailedRequestsAndLeavesThemOut) {
  const ScratchFolder folder;
  const RequestTrace trace = ReadRequestTrace(
      folder.Write("trace.csv", "arrival_s,input_tokens,output_tokens\n1,0,0\n2,5,3\n3,5,0\n"));
  EXPECT_EQ(trace.failed_requests, 2);
  ASSERT_EQ(trace.requests.size(), 1);
  EXPECT_EQ(trace.requests[0].line, 3);
}

TEST(RequestTrace, RefusesWithTheLine) {
  const std::pair<std::string, std::string> refusals[] = {
      {"0,1,0", ":1: every request failed"},
      {"0,0,1", ":2: 'input_tokens' is 0"},
      {"0,1,1\n0.5", ":3: 'input_tokens' is missing"},
      {"2024-05-10 09:30:00,1,1\n2024-05-1", ":3: the arrival is '2024-05-1'"},
      {"0,1,1\n1;1;1", ":3: 'arrival' is '1;1;1'"},
      {"0,1,024,7", ":2: this row has 4 cells, but the header has 3"},
      {"#N/A,1,1\n0,1,1", ":2: 'arrival' is '#N/A'"},
      {"0,1.5,1", ":2: 'input_tokens' is '1.5'"},
      {"45365.416667,1,1\n45365.41669,1,1", ":1: 'arrival' may hold a spreadsheet's days"},
      {"1715333400000,1,1", "name the column arrival_ms"},
      {"2023-02-29 00:00:00,1,1", ":2: the arrival is '2023-02-29"},
      {"01/02/2024 10:00:00,1,1", ":2: the arrival is '01/02/2024"},
      {"2023-02-28 00:00:00,1,1\n5,1,1", ":3: the arrival is '5'"}};
  for (const auto& refusal : refusals) {
    EXPECT_THAT([&] { ArrivalsOf("arrival,input_tokens,output_tokens\n" + refusal.first); },
                testing::ThrowsMessage<InputError>(HasSubstr(refusal.second)));
  }
  EXPECT_THAT([] { ArrivalsOf("time,prompt_tokens,context_tokens,output_tokens\n0,1,2,1"); },
              testing::ThrowsMessage<InputError>(HasSubstr(":1: 'prompt_tokens' and 'context")));
}

// Spins for a turn of 3 cycles a place. With its launch, that is 1 us + 3 ns a place.
constexpr char kSpinner[] = R"(_start:
  li t0, batch * tokens
1:
  addi t0, t0, -1
  bnez t0, 1b
  li a0, status
  li a7, 93
  ecall
)";

constexpr char kServer[] = R"(program = "spin.s"
trace = "trace.csv"
topology = "1x2"
chip_hour_price = 3.6e6
defines = { status = 0, prefill = 0, decode = 1 }
set.core = { clock_mhz = 1000, launch_ns = 1000 }
prefill.tokens = [1000, 2000, 5000]
decode = { batches = [2], tokens = [4000] }
)";

class Serve : public testing::Test {
 protected:
  ToolResult Run(const std::string& rows, std::vector<std::string> flags = {},
                 const std::string& lines = "") {
    folder_.Write("spin.s", kSpinner);
    folder_.Write("trace.csv", "arrival_us,input_tokens,output_tokens\n" + rows);
    flags.insert(flags.begin(),
                 {"serve", folder_.Write("server.toml", kServer + lines), "--out", out_});
    return RunTpuvp(flags);
  }
  double At(const std::string& pointer) {
    return boost::json::parse(ContentsOf(out_ / "serving.json"))
        .at_pointer(pointer)
        .to_number<double>();
  }

  ScratchFolder folder_;
  std::filesystem::path out_ = folder_.path() / "out";
};

// Prefills of 4 and 7 us, then two steps of 25 us, of which the second has an empty slot.
TEST_F(Serve, ReportsTheTimesOfRunsOnThePlatform) {
  const ToolResult run = Run("0,900,3\n0,1500,2\n");
  ASSERT_EQ(run.status, 0) << run.err;
  const std::pair<std::string, double> expected[] = {
      {"time_us", 61},
      {"first_token_us/median", 4},
      {"first_token_us/p99", 11},
      {"token_us/median", 25},
      {"token_us/max", (7 + 25 + 25) / 2.0},
      {"output_tokens_per_s", 5 / 61e-6},
      {"prefill/token_padding", 600.0 / 3000},
      {"decode/batch_padding", 0.25},
      {"decode/token_padding", 1 - (901.0 + 1501 + 902) / 16000},
      {"cost/total", 2 * 61e-3},
      {"cost/per_million_output_tokens", 2 * 61e3 / 5}};
  for (const auto& [field, value] : expected) {
    EXPECT_NEAR(At("/cases/0/" + field), value, 0.002 * value) << field;
  }
  EXPECT_EQ(At("/runs"), 3);
  EXPECT_THAT(ContentsOf(out_ / "requests.csv"), HasSubstr("\n0,3,0.000,1500,2,4.00"));
}

TEST_F(Serve, CasesShareTheirRuns) {
  ASSERT_EQ(Run("0,900,1\n100,900,1\n", {}, "vary.speedup = [1, 2]").status, 0);
  EXPECT_NEAR(At("/cases/0/time_us"), 104, 0.01);
  EXPECT_NEAR(At("/cases/1/time_us"), 54, 0.01);
  EXPECT_EQ(At("/runs"), 1);
}

TEST_F(Serve, RefusesCasesThatWouldBearTheWrongLabel) {
  const std::string vary = "vary.defines.status = [0]\n";
  EXPECT_THAT(Run("0,1,1\n", {"-D", "status=0"}, vary).err,
              HasSubstr("'defines.status' is under [vary], so --define cannot"));
  EXPECT_THAT(Run("0,1,1\n", {"--chip", "v4"}, "vary.chip = ['v5e']").err,
              HasSubstr("'chip' is under [vary]"));
  EXPECT_THAT(Run("0,1,1\n", {}, vary + "vary.'defines.status' = [1]").err,
              HasSubstr(":10: 'defines.status' varies twice"));
}

TEST_F(Serve, BadInputKeepsOlderResultsAndAFailedProgramRemovesThem) {
  ASSERT_EQ(Run("0,1,1\n").status, 0);
  EXPECT_THAT(Run("0,1,1\n0,5001,1\n").err,
              HasSubstr("trace.csv:3: this request needs 5001 tokens"));
  EXPECT_THAT(Run("0,4000,2\n").err, HasSubstr("the most in decode.tokens is 4000"));
  EXPECT_THAT(Run("0,9,9\n", {}, "kv_cache_tokens = 16").err, HasSubstr("kv_cache_tokens is 16"));
  EXPECT_THAT(Run("0,1,1\n", {"-D", "batch=3"}).err, HasSubstr("each bucket sets it"));
  EXPECT_THAT(Run("0,1,1\n", {"--trace", out_ / "requests.csv"}).err, HasSubstr("an output too"));
  EXPECT_EQ(Run("0,1,1\n", {"-D", "status=nothing"}).status, 2);
  EXPECT_EQ(At("/cases/0/requests"), 1);

  const ToolResult failed = Run("0,1,1\n", {"-D", "status=3"});
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.err, HasSubstr("server.toml:1: the run of the prefill bucket of 1 x 1000"));
  EXPECT_TRUE(std::filesystem::is_empty(out_));
}

}  // namespace
}  // namespace tpuvp::serving
