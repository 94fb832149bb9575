#pragma once

#include "gemm/plan.h"

namespace kb::gemm {

// A constant B, laid out in the order in which tiles read it: panel after panel, each as deep as K
// and as wide as NR. Its elements keep their stored size, as the time goes on reading them.
struct PanelStream {
  explicit PanelStream(const Plan& plan);

  int64_t offset(int64_t matrix, int64_t panel) const {
    return (matrix * panels_apart + panel) * panel_bytes;
  }
  void pack(const char* b, char* packed) const;

  const Plan& plan;
  const TileKernel& kernel;
  const int64_t steps;
  const int64_t step_bytes;
  const int64_t
      header_bytes;  // Before a panel's steps: the correction for A's offset, if it has one.
  const int64_t panel_bytes;
  const int64_t panels;        // Of one matrix,
  const int64_t panels_apart;  // and from one to the next.
  const int64_t bytes;
};

}  // namespace kb::gemm
