#include "problems/import/workload.h"

#include <algorithm>

#include "problems/spelling.h"
#include "support/text.h"

namespace kb {
namespace {

// In the order of Approximation.
constexpr std::string_view kApproximationTexts[] = {
    "alpha is taken as 1",
    "beta is taken as 0",
    "padded or interleaved strides are taken as dense",
    "an operand shared across the batch is taken as one for each product",
    "an operand in the library's own layout is taken as plain",
    "u8 is taken as i8",
    "the result is taken as the operand type or its accumulator, whichever is nearer",
    "a reduced compute type is taken as the full one",
    "the bias is left out",
    "post-ops are left out",
    "scales are left out",
    "zero points are left out",
};
static_assert(std::size(kApproximationTexts) == static_cast<size_t>(Approximation::count_));

std::string calls_text(double calls) {
  return fmt::format("{:.0f} call{}", calls, calls == 1 ? "" : "s");
}

}  // namespace

size_t Workload::KeyHash::operator()(const Key& key) const {
  return ProblemHash()(key.problem) + (key.tag.empty() ? 0 : std::hash<std::string>()(key.tag));
}

Workload::Workload(const Path& file, const ImportOptions& import_options)
    : options(import_options), file_name(file.string()), default_tag_(file.stem().string()) {}

bool Workload::resolve_types(Call& call, Listed& listed) {
  if (call.a_type.empty()) return true;
  if (call.b_type.empty()) call.b_type = call.a_type;
  const std::optional<SpelledDtype> a = find_spelled_dtype(call.a_type);
  const std::optional<SpelledDtype> b = find_spelled_dtype(call.b_type);
  if (!a || !b || a->dtype != b->dtype || a->dtype == Dtype::i32) {
    if (options.dtype_is_replaced) return true;
    skip(fmt::format("operands of {:.20} and {:.20}; --dtype measures them in another type",
                     call.a_type, call.b_type),
         call.count);
    return false;
  }
  listed.has_dtype = true;
  call.problem.set_dtype(a->dtype);
  call.approximate(Approximation::unsigned_operand, a->is_unsigned || b->is_unsigned);
  if (call.c_type.empty()) return true;
  const std::optional<SpelledDtype> c = find_spelled_dtype(call.c_type);
  const Dtype accumulator = accumulator_of(a->dtype);
  listed.raw = c && size_of(c->dtype) > size_of(a->dtype) && accumulator != a->dtype;
  call.approximate(Approximation::unsigned_operand, c && c->is_unsigned);
  call.approximate(Approximation::result_type,
                   !c || (c->dtype != a->dtype && c->dtype != accumulator));
  return true;
}

void Workload::add(Call call) {
  const Problem& sizes = call.problem;
  if (call.count == 0) return skip("a count of 0", 0);
  if (sizes.m == 0 || sizes.n == 0 || sizes.k == 0 || sizes.batch == 0) {
    return skip("a size of 0", call.count);
  }
  checked_count(static_cast<double>(call.count));
  Listed listed{.is_calls = repeats_are_calls};
  if (!resolve_types(call, listed)) return;
  listed.entry.problem = std::move(call.problem);
  Key key{listed.in_dtype(listed.entry.problem.dtype()), std::string(call.tag), listed.has_dtype};

  if (const auto found = positions_.find(key); found == positions_.end()) {
    Problem checked = key.problem;
    listed.entry = {checked, call.tag.empty() ? default_tag_ : std::string(call.tag), call.count};
    if (!listed.has_dtype) checked.epilogue.clear();  // It may suit only some dtypes.
    checked.validate();
    positions_.emplace(std::move(key), problems_.size());
    problems_.push_back(std::move(listed));
    check_problem_count(problems_.size());
  } else {
    int64_t& count = problems_[found->second].entry.count;
    count = repeats_are_calls ? checked_count(static_cast<double>(count + call.count))
                              : std::max(count, call.count);
  }
  for (size_t way = 0; call.approximations >> way != 0; ++way) {
    if ((call.approximations >> way & 1) != 0) {
      approximated_[way] += static_cast<double>(call.count);
    }
  }
}

void Workload::count_in(Tallies& tallies, std::string_view name, int64_t count) const {
  constexpr size_t kMostKinds = 20;  // Names come from the file, so there could be any number.
  auto found = tallies.find(name);
  if (found == tallies.end() && tallies.size() >= kMostKinds) {
    name = "others";
    found = tallies.find(name);
  }
  if (found == tallies.end()) found = tallies.emplace(name, Tally{0, place()}).first;
  found->second.calls += static_cast<double>(count);
}

void Workload::skip(std::string_view reason, int64_t count) { count_in(skipped_, reason, count); }

void Workload::skip_other_operation(std::string_view name, int64_t count) {
  count_in(other_operations_, name.substr(0, 40), count);
}

void Workload::remark(std::string_view text) {
  if (std::ranges::count(remarks_, text) == 0) remarks_.emplace_back(text);
}

std::string Workload::place() const {
  return line > 0 ? fmt::format("{}, line {}", file_name, line) : file_name;
}

ProblemSet Workload::finish(std::string_view format_name) && {
  std::vector<std::string> details;
  double skipped = 0;
  for (const auto& [reason, tally] : skipped_) {
    skipped += tally.calls;
    details.push_back(fmt::format("  skipped{}{}: {} (first at {})", tally.calls > 0 ? " " : "",
                                  tally.calls > 0 ? calls_text(tally.calls) : "", reason,
                                  tally.first_place));
  }
  std::vector<std::string> others;
  for (const auto& [name, tally] : other_operations_) {
    others.push_back(fmt::format("{} ({:.0f})", name, tally.calls));
  }
  if (!others.empty()) details.push_back("  passed over, not being GEMMs: " + join(others, ", "));
  if (problems_.empty()) {
    throw Error("{} ({}) holds no GEMM that can be measured{}{}", file_name, format_name,
                details.empty() ? "" : ":\n", join(details, "\n"));
  }
  for (size_t way = 0; way < approximated_.size(); ++way) {
    if (approximated_[way] == 0) continue;
    details.push_back(fmt::format("  approximated in {}: {}", calls_text(approximated_[way]),
                                  kApproximationTexts[way]));
  }
  for (const std::string& text : remarks_) details.push_back("  " + text);

  double calls = 0;
  std::unordered_map<Problem, bool, ProblemHash> distinct(problems_.size());
  for (const Listed& listed : problems_) {
    calls += static_cast<double>(listed.entry.count);
    distinct.try_emplace(listed.entry.problem);
  }
  details.insert(
      details.begin(),
      fmt::format("{} ({}): took {} of {}, skipped {:.0f}", file_name, format_name,
                  calls_text(calls), counted(std::ssize(distinct), "distinct GEMM"), skipped));
  for (Listed& listed : problems_) listed.entry.layers = listed.entry.count;
  const bool is_workload = repeats_are_calls || calls > static_cast<double>(problems_.size());
  return {.problems = std::move(problems_),
          .notices = std::move(details),
          .is_workload = is_workload,
          .is_imported = true,
          .files = std::move(nested_files)};
}

}  // namespace kb
