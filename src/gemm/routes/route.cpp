#include "gemm/routes/route.h"

#include <algorithm>

namespace kb::gemm {

std::span<const Route* const> all_routes() {
  static const Route* const routes[] = {&low_prepacked_route(), &prepacked_route(), &hybrid_route(),
                                        &interleaved_route(),   &direct_route(),    &skinny_route(),
                                        &dot_route(),           &axpy_route()};
  return routes;
}

int64_t piece_size(int64_t total, int64_t limit, int64_t unit) {
  const int64_t pieces = divide_up(total, std::max(limit / unit, int64_t{1}) * unit);
  return std::min(total, round_up(divide_up(total, pieces), unit));
}

}  // namespace kb::gemm
