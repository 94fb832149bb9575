#include "check/speed_limit.h"

#include "program.h"

namespace kb {
namespace {

std::optional<std::string> note_at(double rate, double peak, bool matrix_units) {
  const Problem problem{.m = 1000, .n = 1000, .k = 1000};
  return beyond_speed_limit(problem, {.operations_per_second = {{Dtype::f32, peak}}},
                            problem.operations() / rate, 2, matrix_units);
}

TEST(SpeedLimit, RefusesARateFarOverThePeak) {
  EXPECT_THAT(note_at(11.7e12, 450e9, false),
              testing::Optional(HasSubstr("11.7 Top/s is 26 times")));
  EXPECT_TRUE(note_at(100e12, 450e9, true));
}

TEST(SpeedLimit, AllowsForBetterAlgorithmsMatrixUnitsAndAPeakThatIsTooLow) {
  EXPECT_FALSE(note_at(3 * 450e9, 450e9, false));
  EXPECT_FALSE(note_at(32 * 450e9, 450e9, true));
  EXPECT_FALSE(note_at(750e9, 1e9, false));
  EXPECT_FALSE(beyond_speed_limit({}, {}, 1e-30, 1, false));
}

}  // namespace
}  // namespace kb
