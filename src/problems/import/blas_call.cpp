#include "problems/import/blas_call.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "problems/import/scan.h"
#include "problems/shape.h"
#include "support/text.h"

namespace kb {
namespace {

// Nothing if the flag is garbled.
std::optional<Operand> blas_operand(std::string_view flag, bool is_packed) {
  const char letter = flag.empty() ? 'n' : static_cast<char>(flag[0] | 0x20);
  if (flag.size() > 1 || !contains("npct", {&letter, 1})) return std::nullopt;
  return Operand{.transposed = letter == 't' || letter == 'c',
                 .constant = is_packed || letter == 'p'};
}

std::optional<double> blas_number(std::string_view text, double usual) {
  return text.empty() ? usual : parse_real(text);
}

// For an operand that the product sees as `rows` x `columns`. Its columns are our stored rows.
void read_blas_strides(Operand& operand, int64_t rows, int64_t columns, std::string_view leading,
                       std::string_view stride, Call& call) {
  if (operand.transposed) std::swap(rows, columns);
  const auto elements = [](std::string_view text) -> std::optional<double> {
    return text.empty() ? std::nullopt : parse_integer(text);
  };
  // Packed weights have left their leading dimension behind.
  call.set_strides(operand, {.stored_rows = static_cast<double>(columns),
                             .stored_columns = static_cast<double>(rows),
                             .row = operand.constant ? 0 : elements(leading).value_or(0),
                             .matrix = elements(call.problem.batch > 1 ? stride : "")});
}

// Fills in the row-major problem; false if an argument is garbled.
bool read_blas_arguments(const BlasArguments& arguments, Call& call) {
  const std::optional<int64_t> m = parse_size(arguments.m);
  const std::optional<int64_t> n = parse_size(arguments.n);
  const std::optional<int64_t> k = parse_size(arguments.k);
  const std::optional<int64_t> batch = arguments.batch.empty() ? 1 : parse_size(arguments.batch);
  const std::optional<Operand> a = blas_operand(arguments.trans_a, arguments.is_a_packed);
  const std::optional<Operand> b = blas_operand(arguments.trans_b, arguments.is_b_packed);
  const std::optional<double> alpha = blas_number(arguments.alpha, 1);
  const std::optional<double> beta = blas_number(arguments.beta, 0);
  if (!m || !n || !k || !batch || !a || !b || !alpha || !beta) return false;

  Problem& p = call.problem;
  p = {
      .m = *m, .n = *n, .k = *k, .batch = *batch, .a = *a, .b = *b, .alpha = *alpha, .beta = *beta};
  read_blas_strides(p.a, *m, *k, arguments.lda, arguments.stride_a, call);
  read_blas_strides(p.b, *k, *n, arguments.ldb, arguments.stride_b, call);
  read_blas_strides(p.c, *m, *n, arguments.ldc, arguments.stride_c, call);
  call.swap_operands();
  return true;
}

// Whether the rows of A and C of all members could lie in one matrix each.
bool differ_only_in_rows(std::span<const BlasArguments> members) {
  const auto shared = [](const BlasArguments& x) {
    return std::tie(x.trans_a, x.trans_b, x.m, x.k, x.lda, x.ldb, x.ldc);
  };
  return std::ranges::all_of(members, [&](const BlasArguments& member) {
    return shared(member) == shared(members[0]) && (member.batch.empty() || member.batch == "1") &&
           contains("Nn", member.trans_b) && parse_size(member.n);
  });
}

void add_as_groups(std::span<const BlasArguments> members, Call call, Workload& workload) {
  std::vector<int64_t> groups;
  for (const BlasArguments& member : members) groups.push_back(*parse_size(member.n));
  const std::string rows = std::to_string(std::reduce(groups.begin(), groups.end()));
  BlasArguments whole = members[0];
  whole.n = rows;
  if (!read_blas_arguments(whole, call)) return workload.skip_unreadable();
  call.problem.groups = std::move(groups);
  workload.add(std::move(call));
}

}  // namespace

void add_blas_call(const BlasArguments& arguments, Call call, Workload& workload) {
  workload.skip_if_too_large(call.count, [&] {
    read_blas_arguments(arguments, call) ? workload.add(std::move(call))
                                         : workload.skip_unreadable();
  });
}

void add_blas_group(std::span<const BlasArguments> members, const Call& call, Workload& workload) {
  const bool may_group = members.size() > 1 && std::ssize(members) <= kMaxGroups &&
                         !members[0].is_b_packed && !workload.options.replaces("groups");
  workload.skip_if_too_large(call.count, [&] {
    if (may_group && differ_only_in_rows(members)) return add_as_groups(members, call, workload);
    Call separate = call;
    separate.approximate(Approximation::unlike_groups, may_group);
    for (const BlasArguments& member : members) add_blas_call(member, separate, workload);
  });
}

}  // namespace kb
