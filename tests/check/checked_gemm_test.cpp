#include "check/checked_gemm.h"

#include <random>

#include "machine/cpus.h"
#include "program.h"

namespace kb {
namespace {

constexpr int kSide = 4;

// An f32 GEMM whose calls take as long as the test says. Like a device's, it may work on copies.
struct ScriptedGemm : Gemm {
  using Matrix = std::array<float, kSide * kSide>;

  bool works_in_place() const override { return in_place; }
  void load(std::span<const Operands> copies) override {
    host = copies[0];
    a = *static_cast<const Matrix*>(host.a);
    if (calls == 0 || !keeps_b) b = *static_cast<const Matrix*>(host.b);
  }
  double run(int64_t count) override {
    c = {};
    for (int i = 0; i < kSide * kSide * kSide; ++i) {
      c[i / kSide] +=
          a[i / kSide / kSide * kSide + i % kSide] * b[i % kSide * kSide + i / kSide % kSide];
    }
    calls += count;
    if (errs()) c[0] += 1;
    if (in_place) fetch();
    return static_cast<double>(count) * seconds();
  }
  void fetch() override { *static_cast<Matrix*>(host.c) = c; }

  bool in_place = true;
  bool keeps_b = false;
  std::function<double()> seconds = [] { return 99e-6; };
  std::function<bool()> errs = [] { return false; };
  int64_t calls = 0;
  Operands host{};
  Matrix a{}, b{}, c{};
};

// Plays one process with two turns. Returns the fault, if one is found.
std::string fault_of(ScriptedGemm& gemm, bool thorough = true) try {
  CheckedGemm checked({.m = kSide, .n = kSide, .k = kSide}, gemm,
                      {.backend = "plugin", .cpus = cpus_for(1), .thorough = thorough});
  const auto timed_call = [&] { return checked.run(1); };
  checked.first_call(timed_call);
  for (int turn = 0; turn < 2; ++turn) {
    checked.between_turns();
    checked.run(1);
    checked.run(1);
  }
  checked.last_call(timed_call);
  return "";
} catch (const WrongResult& fault) {
  return fault.what();
}

TEST(CheckedGemm, AddsNoCallsToLongOnesOrToAProcessThatIsNotThorough) {
  for (const bool in_place : {true, false}) {
    ScriptedGemm slow;
    slow.in_place = in_place;
    slow.seconds = [] { return 0.01; };
    EXPECT_EQ(fault_of(slow), "");
    EXPECT_EQ(slow.calls, 6);
  }
  ScriptedGemm fast;
  EXPECT_EQ(fault_of(fast, false), "");
  EXPECT_EQ(fast.calls, 6);
}

TEST(CheckedGemm, FindsAKeptOperandOnADeviceInEveryProcess) {
  for (const bool thorough : {true, false}) {
    ScriptedGemm gemm;
    gemm.in_place = false;
    gemm.keeps_b = true;
    EXPECT_THAT(fault_of(gemm, thorough), HasSubstr("missed a change of B"));
  }
}

TEST(CheckedGemm, ChecksEachOfEnoughShortCallsToFindOneFaultIn50) {
  // 0.98^228 is 0.01.
  for (const bool in_place : {true, false}) {
    for (const int64_t wrong_call : {7, 8, 228 + 6}) {
      ScriptedGemm gemm;
      gemm.in_place = in_place;
      gemm.errs = [&] { return gemm.calls == wrong_call; };
      EXPECT_THAT(fault_of(gemm), HasSubstr("wrong in some calls only")) << wrong_call;
    }
  }
}

TEST(CheckedGemm, NoPatternOfDelaysMakesARightKernelWrong) {
  std::mt19937 random(20270104);
  for (int trial = 0; trial < 300; ++trial) {
    // Spells of random length in which calls are a thousand times slower, the first call among
    // them.
    ScriptedGemm gemm;
    gemm.in_place = trial % 2 == 0;
    bool delayed = true;
    gemm.seconds = [&] {
      const double seconds = delayed ? 10 : 0.01;
      if (random() % (1 + trial % 15) == 0) delayed = !delayed;
      return seconds;
    };
    EXPECT_EQ(fault_of(gemm), "") << trial;
  }
}

}  // namespace
}  // namespace kb
