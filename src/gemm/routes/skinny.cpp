#include "gemm/routes/tiled.h"

namespace kb::gemm {
namespace {

// A is read in place and converted in registers. Lanes also run along K, so that few columns of B
// fill the vectors.
class SkinnyRoute final : public TiledRoute {
  const char* name() const override { return "skinny"; }
  const TileKernel& kernel(const Family& family) const override { return family.skinny; }

  bool choose_packing(Plan& plan) const override {
    plan.a_packing = Packing::never;
    plan.b_packing = Packing::by_block;
    return plan.product.a.along_k();
  }

  double multiply_rate(const FamilyRates& rates) const override { return rates.skinny; }
};

}  // namespace

const Route& skinny_route() {
  static const SkinnyRoute route;
  return route;
}

}  // namespace kb::gemm
