#include <numeric>
#include <random>
#include <set>

#include "backends/registry.h"
#include "check/checked_gemm.h"
#include "machine/cpus.h"
#include "program.h"

namespace kb {
namespace {

// Plays one process on the plug-in of plain loops, which aborts if C drifts out of range.
// Returns the fault, if one is found.
std::string fault_in(const Problem& problem, Eviction eviction, int64_t calls, bool thorough,
                     const std::string& fault = "none") try {
  const auto backend = find_backend_kind("plugin").make(
      {.keys = {{"lib", BUILD_DIR "/libgeneral_plugin.so"}, {"options", fault}}});
  const auto gemm = backend->prepare(problem);
  CheckedGemm checked(problem, *gemm, {"plugin", calls, cpus_for(1), eviction, thorough});
  const auto timed_call = [&] { return checked.run(1); };
  checked.first_call(timed_call);
  for (int turn = 0; turn < 2; ++turn) {
    checked.between_turns();
    checked.run(1);
    checked.run(calls);
  }
  checked.last_call(timed_call);
  return "";
} catch (const WrongResult& wrong) {
  return wrong.what();
}

Problem random_problem(std::mt19937& random) {
  const auto up_to = [&](int64_t most) { return 1 + static_cast<int64_t>(random() % most); };
  const auto one_in = [&](int64_t count) { return up_to(count) == 1; };
  const auto one_of = [&]<class T>(std::initializer_list<T> list) {
    return list.begin()[up_to(std::ssize(list)) - 1];
  };
  const bool is_tall = one_in(6);
  Problem p{
      .m = up_to(is_tall ? 130 : 5), .n = up_to(!is_tall && one_in(5) ? 140 : 5), .k = up_to(9)};
  p.set_dtype(kOperandDtypes[up_to(std::ssize(kOperandDtypes)) - 1], one_in(3));
  for (Operand* const operand : {&p.a, &p.b, &p.c}) {
    operand->transposed = operand != &p.c && one_in(2);
    operand->padding = one_in(2) ? up_to(20) : 0;
  }
  if (one_in(3)) {
    p.groups = {up_to(3) - 1, p.m, 0, up_to(4) - 1};
    std::ranges::shuffle(p.groups, random);
    p.m = std::reduce(p.groups.begin(), p.groups.end());
  } else {
    p.batch = up_to(3);
    if (p.batch > 1 && one_in(2)) (one_in(2) ? p.a : p.b).broadcast = true;
    p.weights_in = one_in(2) ? Input::a : Input::b;
  }
  p.input(p.weights_in).constant = one_in(2);
  const char* epilogue = nullptr;
  if (is_integer(p.dtype())) {
    p.alpha = one_of({1.0, 1.0, -3.0, 1e6 - 1});
    p.beta = one_of({0.0, 0.0, 1.0, -1.0, 2.0, 1e6});
    epilogue = p.has_raw_accumulators() ? "bias+relu" : one_of({"relu", "bias+requantize"});
  } else {
    p.alpha = one_of({1.0, 1.0, 1.0, -0.3, 1e-6, 1e3, 1e6});
    p.beta = one_of({0.0, 0.0, 0.0, 1.0, 1.0, 0.5, -1.0, 2.0, 1e-6, -1e6});
    epilogue = one_of({"bias", "bias+gelu", "relu", "relu3", "pow+bias", "pow=8", "pow=16+pow=3"});
  }
  if (one_in(2)) p.epilogue = parse_epilogue(epilogue);
  p.validate();
  return p;
}

TEST(CombinationsProperty, ARightKernelPasses) {
  std::mt19937 random(20270105);
  for (int trial = 0; trial < 600; ++trial) {
    const Problem problem = random_problem(random);
    const Eviction eviction{static_cast<Cache>(trial % 3), 1024};
    try {
      ASSERT_EQ(fault_in(problem, eviction, 1 + trial % 23, trial % 10 == 0), "")
          << problem.name() << " to " << name_of(problem.result()) << ", trial " << trial;
    } catch (const Unsupported&) {
      ASSERT_TRUE(is_fp8(problem.dtype()) && problem.alpha == 1e6) << problem.name();
    }
  }
}

TEST(CombinationsProperty, LongProductsStayInRangeAndTight) {
  for (const Dtype dtype : {Dtype::f16, Dtype::f8e4m3, Dtype::f8e4m3fnuz, Dtype::f8e5m2}) {
    for (const double beta : {0.0, 1.0}) {
      const Problem p =
          Problem{.m = 4, .n = 4, .k = 3000, .alpha = 300, .beta = beta}.in_dtype(dtype);
      EXPECT_EQ(fault_in(p, {}, 1, false), "") << p.name();
      EXPECT_NE(fault_in(p, {}, 1, false, "last_32"), "") << p.name();
    }
  }
}

TEST(CombinationsProperty, CDoesNotDriftHoweverManyCallsAddToIt) {
  for (const Dtype dtype :
       {Dtype::f16, Dtype::bf16, Dtype::f32, Dtype::f8e4m3fnuz, Dtype::f8e5m2}) {
    for (const double beta : {1.0, 0.5, -1.0, 2.0, 1e6, 1e-6}) {
      for (const Cache cache : {Cache::hot, Cache::cold}) {
        const Problem p = Problem{.m = 2, .n = 2, .k = 2, .beta = beta}.in_dtype(dtype);
        EXPECT_EQ(fault_in(p, {cache, 128}, 3500, false), "") << p.name();
      }
    }
  }
  // Some of these products are exactly 0, so that C only fades.
  const Problem fading =
      Problem{.m = 24, .n = 24, .k = 2, .beta = 0.5}.in_dtype(Dtype::f8e5m2, true);
  EXPECT_EQ(fault_in(fading, {}, 200, false), "");
}

TEST(CombinationsProperty, EveryGroupHasItsOwnB) {
  for (const int64_t n : {1, 43, 67}) {
    for (const std::string epilogue : {"relu", "bias", "pow", "pow+bias"}) {
      const Problem p{
          .m = 4, .n = n, .k = 3, .groups = {2, 2}, .epilogue = parse_epilogue(epilogue)};
      EXPECT_NE(fault_in(p, {}, 1, true, "swap_groups"), "") << p.name();
    }
  }
}

TEST(OperandPool, ColdWeightsAloneHaveCopies) {
  constexpr int64_t kCache = 1 << 20;
  for (const Input weights : {Input::a, Input::b}) {
    const Problem problem{.m = 16, .n = 32, .k = 64, .weights_in = weights};
    const OperandPool pool(problem, {Cache::weights, kCache});
    std::set<const void*> cold, hot;
    for (const Operands& copy : pool.copies()) {
      cold.insert(copy.input(weights));
      hot.insert({copy.input(weights == Input::a ? Input::b : Input::a), copy.c, copy.bias});
    }
    EXPECT_EQ(std::ssize(cold), 1 + 4 * kCache / problem.bytes_read(weights));
    EXPECT_EQ(hot.size(), 3U);
    EXPECT_EQ(pool.bytes_in_use(), 4 * kCache + problem.bytes());
  }
}

TEST(OperandPool, NeitherEmptyGroupsNorPaddingCountAsEvicting) {
  constexpr int64_t kCache = 1 << 20;
  const Problem dense{.m = 2, .n = 32, .k = 64};
  Problem sparse = dense;
  sparse.groups = {0, 2, 0, 0};
  sparse.b.padding = 992;
  for (const Cache cache : {Cache::cold, Cache::weights}) {
    EXPECT_EQ(OperandPool::copies_needed(sparse, {cache, kCache}),
              OperandPool::copies_needed(dense, {cache, kCache}));
  }
}

// Records which copy of B each call gets, and counts the untimed steps.
struct RecordingGemm : HostGemm {
  RecordingGemm() {
    packing_ = {Input::b, 4, [this](const void* plain, void* packed) {
                  *static_cast<float*>(packed) = *static_cast<const float*>(plain);
                  ++packs;
                }};
  }
  void call(const Operands& x) override {
    *static_cast<float*>(x.c) = *static_cast<const float*>(x.a) * *static_cast<const float*>(x.b);
    weights.push_back(x.b);
  }
  int64_t packs = 0;
  std::vector<const void*> weights;
};

TEST(CheckedGemm, TurnsNeitherRepackTheWeightsNorReturnToWarmOnes) {
  RecordingGemm gemm;
  CheckedGemm checked({.b = {.constant = true}}, gemm,
                      {.backend = "plugin", .eviction = {Cache::weights, 1024}});
  checked.first_call([&] { return checked.run(1); });
  for (int turn = 0; turn < 8; ++turn) {
    checked.between_turns();
    checked.run(8);
  }
  EXPECT_EQ(gemm.packs, 65);
  EXPECT_EQ(std::set(gemm.weights.begin(), gemm.weights.end()).size(), 65U);
}

}  // namespace
}  // namespace kb
