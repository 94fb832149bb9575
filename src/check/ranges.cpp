#include "check/ranges.h"

#include <numbers>

#include "check/scalars.h"

namespace kb {
namespace {

// Accumulators of this deviation reach every branch of the epilogue functions.
constexpr double kEpilogueDeviation = 1.5;

// The others have values near 1, whose results overflow only where an epilogue asks for it.
bool needs_scaling(const Problem& p) { return is_fp8(p.dtype()) || p.alpha != 1 || p.beta != 0; }

// A bound on the magnitude of a result, given those of the accumulator and the bias.
double largest_result(const Problem& p, double accumulator, double bias) {
  double x = accumulator;
  for (const EpilogueStep& step : p.epilogue) {
    if (step.kind == EpilogueStep::Kind::bias) x += bias;
    if (step.kind == EpilogueStep::Kind::pow) x = std::pow(x, p.parameter_of(step));
    if (x > Format(p.accumulator()).largest()) return HUGE_VAL;
  }
  return x;
}

Ranges integer_ranges(const Problem& p, const GemmFacts& facts, int attempt) {
  const auto k = static_cast<double>(p.k);
  double b = facts.narrow_b ? 64 : 128;
  // Seven deviations beyond the mean of an accumulator, if A is shifted to be unsigned.
  const auto largest_product = [&] {
    return std::abs(p.alpha) * (64 * k + 7 * 148 * b * std::sqrt(k / 3));
  };
  while (facts.accumulates_through_f32 && b > 8 && largest_product() > 0x1p24) b /= 2;
  b = std::ldexp(b, -attempt);
  if (b < 1) {
    throw Unsupported(
        "cannot be checked: it is exact only below 2^24, which an alpha of {} exceeds", p.alpha);
  }
  // Before a relu, beta C must not drown the product.
  double added = p.epilogue.empty() ? 0x1p30 : std::min(0x1p30, largest_product() / 4);
  if (facts.accumulates_through_f32) added = std::min(added, 0x1p21);
  const double c =
      p.result() == Dtype::i8 ? 128 : std::ceil(added / std::max(1.0, std::abs(p.beta)));
  return {128, b, 4096 * std::sqrt(k), c};
}

Ranges scaled_ranges(const Problem& p, double share, int attempt) {
  const double beta = std::abs(p.beta);
  const double largest = p.c.format.largest();
  // Of alpha times the product, if the inputs' limit is 1.
  const double unit_deviation = std::abs(p.alpha) * std::sqrt(static_cast<double>(p.k)) / 3;
  const auto deviation_at = [&](double limit) { return unit_deviation * limit * limit; };
  const double input_limit = share * p.a.format.largest();

  // Wishes, of which the later ones matter more.
  double deviation =
      !p.epilogue.empty() ? kEpilogueDeviation : deviation_at(is_fp8(p.dtype()) ? input_limit : 1);
  if (beta != 0) {
    // Adding to C again and again stalls once the product is under half an ulp of it.
    const int fraction_bits = facts_of(p.result()).layout.fraction_bits;
    deviation = std::min(deviation, std::ldexp(largest, -fraction_bits - 2) / 6);
    // A tiny beta shows only beside a small product.
    if (p.epilogue.empty()) deviation = std::min(deviation, beta * largest);
  }
  deviation = std::max({deviation, 64 * least_normal(p.result()) * std::max(1.0, beta),
                        deviation_at(4 * least_normal(p.dtype()))});
  deviation = std::min(deviation, deviation_at(input_limit));
  const double reach = beta == 0 ? 5.5 : 7;  // In deviations.
  while (largest_result(p, reach * deviation, deviation / kEpilogueDeviation) > largest) {
    deviation *= 0.9;
  }
  deviation *= std::pow(0.6, attempt);

  const double limit = std::min(std::sqrt(deviation / unit_deviation), input_limit);
  if (limit < 2 * ulp(p.dtype(), 0)) {
    throw Unsupported(
        "cannot be checked: even the least values of {} give results that overflow {}",
        name_of(p.dtype()), name_of(p.result()));
  }
  const double c = beta == 0 ? 0 : std::min(std::numbers::sqrt3 * deviation / beta, largest / 2);
  return {limit, limit, deviation / kEpilogueDeviation, c < 2 * ulp(p.result(), 0) ? 0 : c};
}

}  // namespace

Ranges ranges_for(const Problem& problem, const GemmFacts& facts, double share, int attempt) {
  if (is_integer(problem.dtype())) return integer_ranges(problem, facts, attempt);
  if (needs_scaling(problem)) return scaled_ranges(problem, share, attempt);
  if (problem.epilogue.empty()) return {1, 1, 1, 0};
  const double limit =
      std::sqrt(3 * kEpilogueDeviation / std::sqrt(static_cast<double>(problem.k)));
  return {limit, limit, 1, 0};
}

bool results_are_in_range(const Problem& problem, const Reference& reference) {
  const double most = any_finite(problem.c.format).tolerance;
  return !needs_scaling(problem) || std::ranges::all_of(reference.table(), [&](Expected c) {
    return std::abs(c.value) + c.tolerance < most;
  });
}

int64_t calls_in_range(const Problem& problem, const Ranges& ranges, const Reference& reference) {
  // So rare a reset does not show in the time, and the check can still follow every call.
  constexpr int64_t kMostCalls = 1024;
  if (problem.beta == 0) return INT64_MAX;
  if (is_integer(problem.dtype())) return kMostCalls;
  const double beta = std::abs(problem.beta);
  double largest_product = 0;
  double least_idle_c = HUGE_VAL;  // Of the elements to which calls add nothing.
  for (int64_t row = 0; row < reference.row_kinds(); row += 2) {
    for (int64_t column = 0; column < reference.column_kinds(); column += 2) {
      const Terms terms = reference.terms(row, column);
      largest_product = std::max(largest_product, std::abs(problem.alpha * terms.product));
      if (terms.product == 0) least_idle_c = std::min(least_idle_c, std::abs(terms.c));
    }
  }
  // A narrower type's subnormals are normal in the accumulator, and cost no time.
  const double least = least_normal(problem.accumulator());
  const bool can_fade = least_normal(problem.result()) == least;
  // Rounding keeps the order of values, so the bound may be rounded as they are.
  double largest_c = ranges.c;
  int64_t calls = 0;
  for (; calls < kMostCalls; ++calls) {
    const double accumulator = 1.01 * largest_product + beta * largest_c;
    largest_c = problem.c.format.nearest(largest_result(problem, accumulator, ranges.bias));
    least_idle_c *= beta;
    if (!std::isfinite(largest_c) || (can_fade && least_idle_c < 2 * least)) break;
  }
  return std::max<int64_t>(calls, 1);
}

std::string note_on_ranges(const Problem& problem, const Ranges& ranges,
                           const Reference& reference) {
  if (is_integer(problem.dtype())) {
    if (ranges.b == 128) return "";
    return fmt::format("B limited to [{}, {}], where this backend is exact", -ranges.b,
                       ranges.b - 1);
  }
  if (!needs_scaling(problem)) return "";
  const double least = least_normal(problem.result());
  const auto underflows = [=](Expected c) { return c.value != 0 && std::abs(c.value) < least; };
  if (4 * std::ranges::count_if(reference.table(), underflows) >
      3 * std::ssize(reference.table())) {
    return fmt::format("most results are too small for {}, which weakens the check",
                       name_of(problem.result()));
  }
  if (ranges.a < 2 * least_normal(problem.dtype())) {
    return "A and B hold subnormals, as larger values would overflow";
  }
  if (problem.beta == 0 || ranges.c >= 2 * least) return "";
  return fmt::format("C starts with {}, as beta times larger values would overflow",
                     ranges.c == 0 ? "zeros" : "subnormals");
}

}  // namespace kb
