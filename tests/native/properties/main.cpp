// Forces every kernel that this CPU can run on seeded random problems.
//
//   native_properties [PROBLEMS [SEED]]

#include <algorithm>
#include <cstdio>
#include <map>

#include "trial.h"

namespace kb::native {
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

Product draw_product(int index, Random& random) {
  constexpr std::pair<Element, Element> kTypes[] = {
      {Element::f32, Element::f32},   {Element::f16, Element::f16},  {Element::f16, Element::f32},
      {Element::bf16, Element::bf16}, {Element::bf16, Element::f32}, {Element::i8, Element::i8},
      {Element::i8, Element::i32},    {Element::f64, Element::f64},  {Element::i8, Element::i32}};
  const auto [operand, result] = kTypes[index / 4 % std::size(kTypes)];
  Product product = {.a_along_k = index % 2 == 0,
                     .b_along_k = index / 2 % 2 == 0,
                     .operand = operand,
                     .result = result};
  do {
    product.m = draw_size(random);
    product.n = draw_size(random);
    product.k = draw_size(random) * one_of({1, 1, 1, 4, 7}, random);
    product.batch = one_of({1, 1, 1, 1, 2, 5}, random);
  } while (product.batch * product.m * product.n * (product.k + 40) > 1'500'000);
  // Tiles apply bias+relu themselves. A second relu changes nothing, but needs the general way.
  product.epilogue = {one_of({2, 3, 0, 0, 0, 0}, random),
                      {{FusedFunction::bias}, {FusedFunction::relu}, {FusedFunction::relu}}};
  product.cold = random() % 4 == 0;
  return product;
}

// Tiny caches and slow kernels make small problems cross every kind of block and task edge.
CostModel draw_model(Random& random) {
  const int64_t l2_bytes = one_of({4 << 10, 16 << 10, 64 << 10, 1 << 20}, random);
  const double rate = one_of({2.0, 1e-3}, random);
  return {.machine = {1, 1, 1, 1, 1, 1},
          .families = {{"default", {rate, rate, rate, rate, 1, 1, 1, 1}}},
          .l1_bytes = l2_bytes / 16,
          .l2_bytes = l2_bytes,
          .last_level_bytes = 8 * l2_bytes};
}

void report(const Product& p, const Plan& plan, const std::string& fault) {
  std::printf("%s on %ld x %ldx%ldx%ld %c%c, %d threads, task %ldx%ldx%ld, block %ldx%ld: %s\n",
              plan.name().c_str(), p.batch, p.m, p.n, p.k, p.a_along_k ? 'N' : 'T',
              p.b_along_k ? 'T' : 'N', plan.threads, plan.task.rows, plan.task.columns,
              plan.task.depth, plan.block.columns, plan.block.depth, fault.c_str());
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
        report(product, plan, fault);
        ++faults;
      }
    }
  }
  for (const auto& [name, count] : tries) std::printf("tried %s %d times\n", name.c_str(), count);
  return faults == 0 && !tries.empty() ? 0 : 1;
}

}  // namespace
}  // namespace kb::native

int main(int argc, char** argv) {
  return kb::native::check(argc > 1 ? std::stoi(argv[1]) : 1080,
                           std::mt19937_64(argc > 2 ? std::stoi(argv[2]) : 1));
}
