#include "check/float_mode.h"

#include <limits>
#include <vector>

#include "support/text.h"

namespace kb {

std::fenv_t default_float_mode() {
  std::fenv_t current;
  std::fenv_t standard;
  std::fegetenv(&current);
  std::fesetenv(FE_DFL_ENV);
  std::fegetenv(&standard);
  std::fesetenv(&current);
  return standard;
}

void SwappedFloatMode::swap() {
  std::fenv_t current;
  std::fegetenv(&current);
  std::fesetenv(&other_);
  other_ = current;
}

std::string note_on_float_mode() {
  std::fenv_t mode;
  std::fegetenv(&mode);
  const SwappedFloatMode restored_at_the_end(mode);
  const bool traps = fedisableexcept(FE_ALL_EXCEPT) > 0;

  // Found by arithmetic: fegetround() does not see what intrinsics have set.
  const volatile float one = 1;
  const volatile float epsilon = std::numeric_limits<float>::epsilon();
  const volatile float subnormal = std::numeric_limits<float>::min() / 4;
  const volatile float nearly_one = one + epsilon / 4;
  const volatile float nearly_next = one + 3 * epsilon / 4;
  const volatile float doubled = subnormal + subnormal;

  std::vector<std::string> changes;
  if (nearly_one != one || nearly_next == one) changes.emplace_back("rounding is not to nearest");
  if (doubled == 0) changes.emplace_back("subnormals are flushed to zero");
  if (traps) changes.emplace_back("exceptions trap");
  return changes.empty() ? "" : "leaves the floating-point mode changed: " + join(changes, ", ");
}

}  // namespace kb
