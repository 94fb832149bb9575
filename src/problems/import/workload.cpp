#include "problems/import/workload.h"

#include <algorithm>
#include <functional>

#include "problems/spelling.h"
#include "problems/weights.h"
#include "support/text.h"

namespace kb {
namespace {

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
  const std::optional<Dtype> a = find_spelled_dtype(call.a_type);
  std::optional<Dtype> b = call.b_type.empty() ? a : find_spelled_dtype(call.b_type);
  const bool has_unsigned_b = b == Dtype::u8 && !call.b_type.empty();
  if (b == Dtype::u8) b = Dtype::i8;
  if (a) call.problem.set_dtype(*a);
  if (!a || a == Dtype::i32 || b != call.problem.b.format.type) {
    call.problem.set_dtype(Dtype::f32);
    if (options.dtype_is_replaced) return true;
    skip(fmt::format("operands of {:.20} and {:.20}; --dtype measures them in another type",
                     call.a_type, call.b_type.empty() ? call.a_type : call.b_type),
         call.count);
    return false;
  }
  listed.has_dtype = true;
  call.approximate(Approximation::signedness, has_unsigned_b);
  if (call.c_type.empty()) return true;
  const std::optional<Dtype> c = find_spelled_dtype(call.c_type);
  const Dtype accumulator = accumulator_of(*a);
  listed.raw = c && size_of(*c) > size_of(*a) && accumulator != *a;
  call.approximate(Approximation::result_type, c != b && c != accumulator);
  return true;
}

void Workload::add(Call call) {
  Problem& problem = call.problem;
  if (call.count == 0) return skip("a count of 0", 0);
  if (problem.m == 0 || problem.n == 0 || problem.k == 0 || problem.batch == 0) {
    return skip("a size of 0", call.count);
  }
  checked_count(static_cast<double>(call.count));
  if (problem.alpha == 0) {
    if (!options.replaces("alpha")) {
      return skip("an alpha of 0, which leaves no product", call.count);
    }
    problem.alpha = 1;
  }
  Listed listed{.is_calls = repeats_are_calls, .is_imported = true};
  if (!resolve_types(call, listed)) return;
  call.approximate_storage();
  call.approximate(
      Approximation::factors,
      approximate_factors(problem, options.dtype_is_replaced ? Dtype::f32 : problem.dtype()));
  problem.set_dtype(problem.dtype(), listed.raw);
  Key key{std::move(problem), std::string(call.tag), listed.has_dtype};

  const int64_t layers = checked_count(static_cast<double>(call.layers.value_or(call.count)));
  states_layers_ |= call.layers.has_value();
  auto found = positions_.find(key);
  if (found == positions_.end()) {
    listed.entry = {key.problem, call.tag.empty() ? default_tag_ : std::string(call.tag),
                    call.count, layers};
    options.dtype_is_replaced ? key.problem.validate_apart_from_types() : listed.validate();
    found = positions_.emplace(std::move(key), problems_.size()).first;
    limit_.count(listed.entry.problem);
    problems_.push_back(std::move(listed));
  } else {
    merge_counts(problems_[found->second].entry, call.count, layers, repeats_are_calls);
  }
  if (!call.weights_address.empty()) note_address(found->second, call.weights_address);
  for (size_t way = 0; call.approximations >> way != 0; ++way) {
    if ((call.approximations >> way & 1) != 0) {
      approximated_[way] += static_cast<double>(call.count);
    }
  }
}

void Workload::note_address(size_t position, std::string_view address) {
  std::unordered_set<size_t>& seen = addresses_[position];
  if (std::ssize(seen) < kMostLayers) seen.insert(std::hash<std::string_view>()(address));
}

void Workload::set_layers_from_calls() {
  estimate_layers(problems_);
  for (const auto& [position, seen] : addresses_) {
    problems_[position].entry.layers = std::ssize(seen);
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
                                  describe(static_cast<Approximation>(way))));
  }
  for (const std::string& text : remarks_) details.push_back("  " + text);

  double calls = 0;
  std::unordered_set<std::reference_wrapper<const Problem>, ProblemHash, SameRow> distinct(
      problems_.size());
  for (const Listed& listed : problems_) {
    calls += static_cast<double>(listed.entry.count);
    distinct.insert(listed.entry.problem);
  }
  details.insert(
      details.begin(),
      fmt::format("{} ({}): took {} of {}, skipped {:.0f}", file_name, format_name,
                  calls_text(calls), counted(std::ssize(distinct), "distinct GEMM"), skipped));
  if (is_log || (!states_layers_ && has_more_calls_than_layers(problems_))) set_layers_from_calls();
  const bool is_workload = repeats_are_calls || calls > static_cast<double>(problems_.size());
  return {.problems = std::move(problems_),
          .notices = std::move(details),
          .is_workload = is_workload,
          .files = std::move(nested_files)};
}

}  // namespace kb
