#include "gemm/routes/tiled.h"

namespace kb::gemm {
namespace {

// A is read in place and converted in registers. Lanes run along K alone, for one panel of B.
class DotRoute final : public TiledRoute {
  const char* name() const override { return "dot"; }
  const TileKernel& kernel(const Family& family) const override { return family.dot; }

  bool choose_packing(Plan& plan) const override {
    plan.a_packing = Packing::never;
    plan.b_packing = Packing::by_block;
    return plan.product.a.along_k() && plan.size.columns <= plan.kernel().nr;
  }

  // Fewer runs of A are read more quickly, but share each load of B among fewer rows.
  void block(Plan& plan, const CostModel& model) const override {
    TiledRoute::block(plan, model);
    if (plan.spaced_rows > 0 && plan.task.columns <= 2 && !plan.family().widens) {
      plan.spaced_rows = 4;
    }
  }

  double multiply_rate(const FamilyRates& rates) const override { return rates.dot; }

  double extra_loads(const Counts& piece, int64_t height, int64_t /*vectors*/) const override {
    return height * piece.straddling(piece.plan.product.a);
  }
};

}  // namespace

const Route& dot_route() {
  static const DotRoute route;
  return route;
}

}  // namespace kb::gemm
