#include "problems/import/blas_call.h"

#include "problems/shape.h"
#include "support/text.h"

namespace kb {
namespace {

std::optional<bool> is_blas_transpose(std::string_view flag, Call& call) {
  const char letter = flag.empty() ? 'n' : static_cast<char>(flag[0] | 0x20);
  call.approximate(Approximation::packed, letter == 'p');
  if (flag.size() > 1) return std::nullopt;
  if (letter == 'n' || letter == 'p') return false;
  if (letter == 't' || letter == 'c') return true;
  return std::nullopt;
}

void check_dense(std::string_view leading, std::string_view stride, int64_t rows, int64_t columns,
                 Call& call) {
  if (!leading.empty() && columns > 1) {
    call.approximate(Approximation::strides, parse_integer(leading) > rows);
  }
  if (!stride.empty() && call.problem.batch > 1) {
    call.approximate(stride == "0" ? Approximation::broadcast : Approximation::strides,
                     parse_integer(stride) != rows * columns);
  }
}

void add_row_major(const BlasArguments& arguments, Call call, Workload& workload) {
  const std::optional<int64_t> m = parse_size(arguments.m);
  const std::optional<int64_t> n = parse_size(arguments.n);
  const std::optional<int64_t> k = parse_size(arguments.k);
  const std::optional<int64_t> batch = arguments.batch.empty() ? 1 : parse_size(arguments.batch);
  const std::optional<bool> trans_a = is_blas_transpose(arguments.trans_a, call);
  const std::optional<bool> trans_b = is_blas_transpose(arguments.trans_b, call);
  if (!m || !n || !k || !batch || !trans_a || !trans_b) return workload.skip_unreadable();

  call.problem = {.m = *m,
                  .n = *n,
                  .k = *k,
                  .batch = *batch,
                  .a = {.transposed = *trans_a},
                  .b = {.transposed = *trans_b}};
  check_dense(arguments.lda, arguments.stride_a, *trans_a ? *k : *m, *trans_a ? *m : *k, call);
  check_dense(arguments.ldb, arguments.stride_b, *trans_b ? *n : *k, *trans_b ? *k : *n, call);
  check_dense(arguments.ldc, arguments.stride_c, *m, *n, call);
  call.swap_operands();
  workload.add(std::move(call));
}

}  // namespace

void add_blas_call(const BlasArguments& arguments, Call call, Workload& workload) {
  workload.skip_if_too_large(call.count,
                             [&] { add_row_major(arguments, std::move(call), workload); });
}

}  // namespace kb
