#pragma once

#include "gemm/routes/route.h"

namespace kb::gemm {

// What the routes share in which a block of B stays in the second-level cache while strips of A
// pass it. As it stands, B is packed and the tiles have a spread of 1.
class TiledRoute : public Route {
 public:
  const TileKernel& kernel(const Family& family) const override { return family.wide; }
  void block(Plan& plan, const CostModel& model) const override;
  void subdivide(Plan& plan, int64_t factor) const override;
  Cost cost(const Counts& piece) const override;
  std::unique_ptr<Loop> make_loop(const Plan& plan) const override;

 protected:
  ~TiledRoute() = default;

  // The depth, in words, of a block of B that may have `block_words` in all.
  virtual int64_t block_depth(const Plan& plan, int64_t block_words, const CostModel& model) const;
  // Limits the task to what can be kept in `kept_words`, given the width of a block.
  virtual void cut_task(Plan& plan, int64_t block_columns, int64_t kept_words) const;

  virtual double multiply_rate(const FamilyRates& rates) const { return rates.wide; }
  // In a step, beyond one for each row and each vector.
  virtual double extra_loads(const Counts& /*piece*/, int64_t /*height*/,
                             int64_t /*vectors*/) const {
    return 0;
  }
  // Adds what it takes to bring B to the tiles.
  virtual void add_cost_of_b(const Counts& piece, Cost& cost) const;

 private:
  bool finishes_c(const Plan& plan) const;
  double tile_cycles(const Counts& piece, int64_t height, int64_t vectors) const;
  double strip_cycles(const Counts& piece, int64_t height) const;
};

}  // namespace kb::gemm
