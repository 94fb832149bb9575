#pragma once

#include <span>
#include <string_view>

#include "problems/import/workload.h"

namespace kb {

// The arguments of a column-major BLAS call, as text. One that was not given is empty.
struct BlasArguments {
  std::string_view trans_a, trans_b;
  std::string_view m, n, k;
  std::string_view lda, ldb, ldc;
  std::string_view stride_a, stride_b, stride_c;
  std::string_view batch;
  std::string_view alpha, beta;
  bool is_a_packed = false;  // So is an operand whose transpose flag is P.
  bool is_b_packed = false;
};

// Adds the equal row-major problem. `call` brings the types, count and approximations so far.
void add_blas_call(const BlasArguments& arguments, Call call, Workload& workload);

// The same for the members of one grouped call.
void add_blas_group(std::span<const BlasArguments> members, const Call& call, Workload& workload);

}  // namespace kb
