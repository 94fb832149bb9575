#include "gemm/routes/tiled.h"

namespace kb::gemm {
namespace {

// B is packed in blocks. A is read in place, or converted a strip at a time.
class HybridRoute final : public TiledRoute {
  const char* name() const override { return "hybrid"; }

  bool choose_packing(Plan& plan) const override {
    plan.a_packing = plan.converts_a() ? Packing::by_strip : Packing::never;
    plan.b_packing = Packing::by_block;
    return plan.product.a.along_k() || plan.family().plain;
  }
};

}  // namespace

const Route& hybrid_route() {
  static const HybridRoute route;
  return route;
}

}  // namespace kb::gemm
