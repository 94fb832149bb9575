#include "problems/problem.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "problems/fields.h"
#include "problems/problem_set.h"
#include "support/error.h"

namespace kb {
namespace {

void validate_sizes(const Problem& p) {
  const std::pair<const char*, int64_t> sizes[] = {{"M", p.m},
                                                   {"N", p.n},
                                                   {"K", p.k},
                                                   {"the batch count", p.batch},
                                                   {"lda", p.a_view().leading_dimension()},
                                                   {"ldb", p.b_view().leading_dimension()},
                                                   {"ldc", p.c_view().leading_dimension()}};
  for (const auto& [what, size] : sizes) {
    constexpr const char* kOutside = "{} is {}, but must be from 1 to {}";
    if (size < 1) throw Error(kOutside, what, size, kMaxSize);
    if (size > kMaxSize) throw TooLarge(kOutside, what, size, kMaxSize);
  }
  double bytes = 0;
  for (const View& view : {p.a_view(), p.b_view(), p.c_view()}) {
    bytes +=
        1.0 * view.matrices * view.stored_rows() * view.format.bytes_of(view.leading_dimension());
  }
  if (bytes > kMaxBytes) {
    throw TooLarge("the matrices of {} would take more than the limit of 1 EiB", p.name());
  }
}

void validate_settings(const Problem& p) {
  if (p.alpha == 0) throw Error("an alpha of 0 leaves no product to time");
  for (const auto& [what, factor] : {std::pair("alpha", p.alpha), std::pair("beta", p.beta)}) {
    if (!is_valid_factor(factor)) {
      throw Error("{} is {}, but its magnitude must be from {} to {}", what, factor, kLeastFactor,
                  kMostFactor);
    }
  }
  if ((p.a.broadcast || p.b.broadcast) && p.batch == 1) {
    throw Error("broadcast shares an operand among a batch, but the batch count is 1");
  }
  if (p.groups.empty()) return;
  if (const int64_t rows = std::accumulate(p.groups.begin(), p.groups.end(), int64_t{0});
      rows != p.m) {
    throw Error("M is {}, but the groups have {} rows", p.m, rows);
  }
  if (p.batch != 1) throw Error("a grouped product cannot also be a batch");
  if (p.weights_in == Input::a) throw Error("each group has its own B, so the weights cannot be A");
}

std::string epilogue_conflict(const Problem& p) {
  using enum EpilogueStep::Kind;
  for (const EpilogueStep& step : p.epilogue) {
    if (step.kind == requantize) {
      if (!is_integer(p.dtype())) return "requantize is for i8 and u8";
      if (p.has_raw_accumulators()) return "requantize gives i8, not raw accumulators";
      if (&step != &p.epilogue.back()) return "requantize must come last";
    } else if (is_integer(p.dtype()) && step.kind != bias && step.kind != relu) {
      return "integers take only bias, relu and requantize";
    }
  }
  return {};
}

}  // namespace

void Problem::set_dtype(Dtype dtype, bool raw_accumulators) {
  a.format = dtype;
  b.format = dtype == Dtype::u8 ? Dtype::i8 : dtype;
  c.format = raw_accumulators ? accumulator_of(dtype) : b.format;
}

Problem Problem::in_dtype(Dtype dtype, bool raw_accumulators) const {
  Problem problem = *this;
  problem.set_dtype(dtype, raw_accumulators);
  return problem;
}

void Problem::validate_apart_from_types() const {
  validate_sizes(*this);
  validate_settings(*this);
}

void Problem::validate() const {
  validate_apart_from_types();
  if (dtype() == Dtype::i32) throw Error("i32 is a result type, not an operand type");
  if (has_raw_accumulators() && result() != accumulator()) {
    throw Error("{} operands cannot give a result of {}", name_of(dtype()), name_of(result()));
  }
  if (const std::string conflict = dtype_conflict(); !conflict.empty()) throw Error("{}", conflict);
}

std::string Problem::dtype_conflict() const {
  if (const std::string conflict = epilogue_conflict(*this); !conflict.empty()) {
    return fmt::format("the epilogue {} does not suit {}: {}", to_string(epilogue),
                       name_of(dtype()), conflict);
  }
  if (is_integer(dtype()) && (alpha != std::trunc(alpha) || beta != std::trunc(beta))) {
    return fmt::format(
        "{} takes only whole numbers for alpha and beta; --epilogue requantize scales its result",
        name_of(dtype()));
  }
  return {};
}

std::string Problem::name() const {
  std::string text = "gemm";
  for (const Field& field : problem_fields()) text += field.suffix(*this);
  return text;
}

Features Problem::features() const {
  Features needed;
  for (const Field& field : problem_settings()) {
    if (!field.suffix(*this).empty()) needed.insert(field.feature);
  }
  if (dtype() == Dtype::u8) needed.insert(feature::kU8);
  if (is_fp8(dtype())) needed.insert(feature::kFp8);
  return needed;
}

int64_t Problem::bytes_read(Input which) const {
  const View stored = view(which);
  const int64_t unused = which == Input::b ? std::ranges::count(groups, 0) : 0;
  return stored.format.bytes_of((stored.matrices - unused) * stored.rows * stored.columns);
}

int64_t Problem::bytes() const {
  return bytes_read(Input::a) + bytes_read(Input::b) +
         (beta == 0 ? 1 : 2) * c.format.bytes_of(batch * m * n);
}

double Problem::parameter_of(const EpilogueStep& step) const {
  if (step.parameter) return *step.parameter;
  if (step.kind == EpilogueStep::Kind::pow) return 0.75;
  if (step.kind != EpilogueStep::Kind::requantize) return 0;
  // The product of two uniform i8 values deviates by 256^2 / 12, and a sum of k by sqrt(k) times
  // that. Three deviations reach the end of i8, so that few results saturate, but some do.
  return static_cast<float>(127 / (3 * (256.0 * 256 / 12) * std::sqrt(static_cast<double>(k))));
}

bool SameRow::operator()(const Problem& one, const Problem& other) const {
  if (one.weights_in == other.weights_in) return one == other;
  Problem alike = other;
  alike.weights_in = one.weights_in;
  return one == alike;
}

// An importer calls this for every line of a log, so it does not build the name.
size_t ProblemHash::operator()(const Problem& p) const {
  uint64_t hash = 0;
  const auto mix = [&](auto... values) {
    ((hash = std::rotl(hash ^ static_cast<uint64_t>(values), 29) * 0x9E3779B97F4A7C15), ...);
  };
  const auto bits = [](double value) { return std::bit_cast<uint64_t>(value + 0.0); };
  mix(p.m, p.n, p.k, p.batch, bits(p.alpha), bits(p.beta));
  for (const int64_t rows : p.groups) mix(rows);
  for (const Operand* const x : {&p.a, &p.b, &p.c}) {
    mix(x->format.type, x->padding << 3 | x->transposed << 2 | x->broadcast << 1 | x->constant);
  }
  for (const EpilogueStep& step : p.epilogue) mix(step.kind, bits(step.parameter.value_or(0)));
  return hash;
}

}  // namespace kb
