#include "check/speed_limit.h"

#include <fmt/format.h>

#include <algorithm>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace kb {

bool may_have_matrix_units([[maybe_unused]] const std::string& target) {
#ifdef __x86_64__
  constexpr unsigned kAmxTile = 1U << 24;
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx);
  return target != "host_cpu" || (edx & kAmxTile) != 0;
#else
  return true;
#endif
}

std::optional<std::string> beyond_speed_limit(const Problem& problem, const Peaks& peaks,
                                              double seconds, int threads, bool matrix_units) {
  // For Strassen's algorithm, higher clocks and instructions that our kernels do not use.
  constexpr double kMargin = 8;
  constexpr double kMatrixUnitGain = 16;  // AMX over AVX-512, in 16 bits.
  // A peak that was measured on a busy machine can be any amount too low, so it counts as no less
  // than this for each thread, over the operands' size. No core's vector units do kMargin times it.
  constexpr double kLeastPeak = 256e9;

  const auto measured = peaks.operations_per_second.find(problem.dtype());
  if (measured == peaks.operations_per_second.end()) return std::nullopt;
  const double peak = std::max(measured->second, threads * kLeastPeak / size_of(problem.dtype()));
  const double rate = problem.operations() / seconds;
  if (rate <= peak * kMargin * (matrix_units ? kMatrixUnitGain : 1)) return std::nullopt;
  return fmt::format(
      "{:.3g} Top/s is {:.0f} times this machine's measured peak, so the timed calls cannot have "
      "computed the product",
      rate / 1e12, rate / measured->second);
}

}  // namespace kb
