#pragma once

#include <memory>
#include <span>

#include "gemm/plan.h"
#include "gemm/routes/counts.h"
#include "gemm/routes/loop.h"

namespace kb::gemm {

// One way to take a product through a micro-kernel. Each has a file in this folder.
class Route {
 public:
  virtual const char* name() const = 0;
  virtual const MicroKernel& kernel(const Family& family) const = 0;

  // Sets how the plan's operands are packed. False if the route cannot do its product.
  virtual bool choose_packing(Plan& plan) const = 0;
  // Cuts the plan's task, which begins as a whole share, into tasks and blocks that suit the
  // caches.
  virtual void block(Plan& plan, const CostModel& model) const = 0;
  // Makes the tasks about `factor` times as many, if that costs little.
  virtual void subdivide(Plan& /*plan*/, int64_t /*factor*/) const {}
  virtual Cost cost(const Counts& piece) const = 0;
  virtual std::unique_ptr<Loop> make_loop(const Plan& plan) const = 0;

  // For a B that is packed beforehand.
  virtual int64_t packed_bytes(const Plan& /*plan*/) const { return 0; }
  virtual void pack(const Plan& /*plan*/, const char* /*b*/, char* /*packed*/) const {}

 protected:
  ~Route() = default;
};

const Route& prepacked_route();
const Route& low_prepacked_route();
const Route& hybrid_route();
const Route& interleaved_route();
const Route& direct_route();
const Route& skinny_route();
const Route& dot_route();
const Route& axpy_route();

// Of equal estimates, the earlier wins.
std::span<const Route* const> all_routes();

// The size of equal pieces of `total`, in whole units, none over `limit` unless a unit is.
int64_t piece_size(int64_t total, int64_t limit, int64_t unit);

}  // namespace kb::gemm
