// Forces every kernel that this CPU can run on seeded random problems.
//
//   native_properties [PROBLEMS [SEED]]

#include <algorithm>
#include <cstdio>
#include <map>

#include "gemm/planner.h"
#include "trial.h"

namespace kb::gemm {
namespace {

using Random = std::mt19937_64;

template <class T>
T one_of(std::initializer_list<T> choices, Random& random) {
  return choices.begin()[random() % choices.size()];
}

// Sizes from 1 up, primes, and each side of the edges of tiles, vectors and words.
int64_t draw_size(Random& random) {
  switch (random() % 4) {
    case 0:
      return 1 + random() % 4;
    case 1:
      return 1 + random() % 20;
    case 2:
      return one_of({6, 12, 16, 32, 48, 64, 96, 128}, random) + random() % 3 - 1;
    default:
      return one_of({23, 29, 37, 53, 71, 101, 131, 197, 263}, random);
  }
}

std::vector<int64_t> draw_groups(int64_t rows, Random& random) {
  std::vector<int64_t> groups(2 + random() % 5);
  for (int64_t& group : groups) {
    group = random() % 3 == 0 ? 0 : random() % (rows + 1);
    rows -= group;
  }
  groups[random() % groups.size()] += rows;
  return groups;
}

// Each by chance.
void add_settings(Product& p, Random& random) {
  const auto by_chance = [&] { return random() % 3 == 0; };
  if (by_chance()) {
    for (View* const view : std::initializer_list<View*>{&p.a, &p.b, &p.c}) {
      view->padding = one_of({0, 1, 3, 16}, random);
    }
  }
  if (by_chance()) p.update.alpha = one_of({-1, 2}, random);
  if (by_chance()) p.update.beta = one_of({1, 1, -2}, random);
  if (p.c.matrices > 1 && random() % 2 == 0) (random() % 2 == 0 ? p.a : p.b).matrices = 1;
  if (p.c.matrices == 1 && by_chance()) {
    const std::vector<int64_t> groups = draw_groups(p.a.rows, random);
    p.groups = groups_of(groups);
    p.b.matrices = std::ssize(groups);
  }
  (p.groups.empty() && by_chance() ? p.a : p.b).constant = !by_chance();
}

Product draw_product(int index, Random& random) {
  using enum Dtype;
  constexpr Dtype kTypes[] = {f32, f16, bf16, i8, u8, f64, i8, bf16, f8e4m3};
  Dtype type = kTypes[index / 4 % std::size(kTypes)];
  if (is_fp8(type)) type = one_of({f8e4m3, f8e5m2, f8e4m3fnuz, f8e5m2fnuz}, random);
  const Dtype type_of_b = type == u8 ? i8 : type;
  int64_t m = 0, n = 0, k = 0, batch = 0;
  do {
    m = draw_size(random);
    n = draw_size(random);
    k = draw_size(random) * one_of({1, 1, 1, 4, 7}, random);
    batch = one_of({1, 1, 1, 1, 2, 5}, random);
  } while (batch * m * n * (k + 40) > 1'500'000);
  Product p = {.a = {{type, m, k, index % 2 == 1, 0, batch}},
               .b = {{type_of_b, n, k, index / 2 % 2 == 1, 0, batch}},
               .c = {one_of({type_of_b, accumulator_of(type)}, random), m, n, false, 0, batch}};
  // Tiles apply bias+relu themselves. A second relu changes nothing, but needs the general way.
  p.update.epilogue = {one_of({2, 3, 0, 0, 0, 0}, random),
                       {{FusedFunction::bias}, {FusedFunction::relu}, {FusedFunction::relu}}};
  p.a.cold = random() % 4 == 0;
  p.b.cold = random() % 4 == 0;
  if (random() % 4 != 0) add_settings(p, random);
  return p;
}

// Tiny caches and slow kernels make small problems cross every kind of block and task edge.
CostModel draw_model(Random& random) {
  const int64_t l2_bytes = one_of({4 << 10, 16 << 10, 64 << 10, 1 << 20}, random);
  const double rate = one_of({2.0, 1e-3}, random);
  return {.machine = {1, 1, 1, 1, 1, 1},
          .families = {{"default", {rate, rate, rate, rate, rate, 1, 1, 1, 1}}},
          .l1_bytes = l2_bytes / 16,
          .l2_bytes = l2_bytes,
          .last_level_bytes = 8 * l2_bytes};
}

void report(int index, const Product& p, const Plan& plan, const std::string& fault) {
  std::printf(
      "problem %d: %s on %ld x %ldx%ldx%ld %c%c %s, %d threads, task %ldx%ldx%ld, block %ldx%ld: "
      "%s\n",
      index, plan.name().c_str(), p.count(), p.c.rows, p.c.columns, p.a.columns,
      p.a.along_k() ? 'N' : 'T', p.b.along_k() ? 'T' : 'N', name_of(p.a.format.type).data(),
      plan.threads, plan.task.rows, plan.task.columns, plan.task.depth, plan.block.columns,
      plan.block.depth, fault.c_str());
}

int check(int problems, Random random) {
  const std::vector<Kernels> kernels = runnable_kernels();
  std::map<std::string, int> tries;
  int faults = 0;
  for (int index = 0; index < problems && faults < 20; ++index) {
    const Product product = draw_product(index, random);
    const Data data = one_of({Data::random, Data::ties, Data::extremes, Data::subnormal}, random);
    const Trial trial(product, data, random);
    const int threads = one_of({1, 2, 2, 3, 4, 6}, random);
    std::vector<Plan> plans = all_plans(product, kernels, threads, draw_model(random));
    // One division of the work for each kernel.
    std::ranges::shuffle(plans, random);
    std::map<std::string, Plan> sample;
    for (const Plan& plan : plans) sample.emplace(plan.name(), plan);
    for (const auto& [name, plan] : sample) {
      ++tries[name];
      if (const std::string fault = trial.fault_of(plan); !fault.empty()) {
        report(index, product, plan, fault);
        ++faults;
      }
    }
  }
  for (const auto& [name, count] : tries) std::printf("tried %s %d times\n", name.c_str(), count);
  return faults == 0 && !tries.empty() ? 0 : 1;
}

}  // namespace
}  // namespace kb::gemm

int main(int argc, char** argv) {
  return kb::gemm::check(argc > 1 ? std::stoi(argv[1]) : 1080,
                         std::mt19937_64(argc > 2 ? std::stoi(argv[2]) : 1));
}
