#include "check/test_data.h"

#include <cstring>
#include <random>
#include <set>

#include "check/scalars.h"
#include "machine/cpus.h"
#include "program.h"

namespace kb {
namespace {

// Operands from TestData, and their product by a plain loop that knows nothing of their period.
struct Product {
  explicit Product(const Problem& problem, const GemmFacts& facts = {})
      : p(problem),
        data(p, facts, 7, cpus_for(2)),
        a(p.a_view().bytes()),
        b(p.b_view().bytes()),
        bias(bias_bytes(p)),
        c(p.c_view().bytes()) {
    data.fill(a.data(), b.data(), bias.data());
    multiply();
  }

  void multiply() {
    sums.clear();
    const std::vector<double> x = values(p.dtype(), a);
    const std::vector<double> y = values(p.dtype(), b);
    const std::vector<double> biases = values(p.accumulator(), bias);
    for (int64_t row = 0; row < p.batch * p.m; ++row) {
      const double* const left = &x[row / p.m * p.m * p.k];
      const double* const right = &y[row / p.m * p.n * p.k];
      for (int64_t i = row % p.m, j = 0; j < p.n; ++j) {
        long double sum = biases.empty() ? 0 : biases[j];
        for (int64_t l = 0; l < p.k; ++l) {
          sum += left[p.a.transposed ? l * p.m + i : i * p.k + l] *
                 right[p.b.transposed ? j * p.k + l : l * p.n + j];
        }
        sums.push_back(static_cast<double>(sum));
        store(row * p.n + j, sums.back());
      }
    }
  }

  static std::vector<double> values(Dtype dtype, const std::vector<std::byte>& bytes) {
    std::vector<double> decoded(bytes.size() / size_of(dtype));
    with_scalar(dtype, [&]<class Scalar>(Scalar) {
      for (size_t i = 0; i < decoded.size(); ++i) {
        decoded[i] = value_of(reinterpret_cast<const Scalar*>(bytes.data())[i]);
      }
    });
    return decoded;
  }

  void store(int64_t index, double value) {
    with_scalar(p.result(), [&]<class Scalar>(Scalar) {
      Scalar& element = reinterpret_cast<Scalar*>(c.data())[index];
      if constexpr (std::is_integral_v<Scalar>) {
        element = static_cast<Scalar>(static_cast<int64_t>(value));
      } else if (std::is_same_v<Scalar, Half> && std::abs(value) < 0x1p-14) {
        const auto subnormal =
            static_cast<uint16_t>(std::abs(value) * 0x1p24 + (value < 0 ? 0x8000 : 0));
        std::memcpy(&element, &subnormal, sizeof subnormal);
      } else {
        element = scalar_from<Scalar>(value);
      }
    });
  }

  Problem p;
  TestData data;
  std::vector<std::byte> a, b, bias, c;
  std::vector<double> sums;
};

TEST(TestDataProperty, AcceptsThePlainProductAndRefusesAnyOneWrongElement) {
  std::mt19937 random(20270102);
  const auto up_to = [&](int64_t most) { return 1 + static_cast<int64_t>(random() % most); };
  for (int trial = 0; trial < 100; ++trial) {
    Problem p{.m = up_to(trial % 2 ? 130 : 5),
              .n = up_to(trial % 3 ? 140 : 5),
              .k = up_to(20),
              .batch = up_to(3),
              .a = {.transposed = random() % 2 == 0},
              .b = {.transposed = random() % 2 == 0}};
    p.set_dtype(kOperandDtypes[trial % 5]);
    p.c.format = random() % 2 == 0 ? p.dtype() : p.accumulator();
    if (random() % 3 == 0) p.epilogue = parse_epilogue("bias");
    SCOPED_TRACE(p.name());
    Product product(p);
    if (trial % 4 == 0) {
      product.data.draw_again();
      product.data.fill(product.a.data(), product.b.data(), product.bias.data());
    }
    const TestData::Line lines[] = {{false, up_to(p.batch * p.m) - 1},
                                    {true, up_to(p.batch * p.n) - 1}};
    for (const TestData::Line& line : lines) {
      product.data.negate(line);
      product.data.write_line(line, (line.of_b ? product.b : product.a).data());
    }
    product.multiply();
    for (const TestData::Line& line : lines) {
      EXPECT_TRUE(product.data.looks_right(line, product.c.data()));
    }
    EXPECT_NO_THROW(product.data.check_inputs(
        {product.a.data(), product.b.data(), nullptr, product.bias.data()}));
    EXPECT_TRUE(product.data.rms_error_if_right(product.c.data()));

    const std::vector<std::byte> right = product.c;
    const int64_t index = up_to(std::ssize(product.sums)) - 1;
    product.store(index, product.sums[index] + (is_integer(p.dtype()) ? 1 : 0.25));
    EXPECT_FALSE(product.data.rms_error_if_right(product.c.data()));

    std::vector<std::byte> poisoned(right.size());
    product.data.poison(poisoned.data());
    product.c = right;
    std::copy_n(&poisoned[index * size_of(p.result())], size_of(p.result()),
                &product.c[index * size_of(p.result())]);
    EXPECT_FALSE(product.data.rms_error_if_right(product.c.data()));
    EXPECT_THAT([&] { product.data.report_wrong_output(product.c.data()); },
                testing::ThrowsMessage<WrongResult>(HasSubstr("was not written")));
  }
}

TEST(TestDataProperty, IntegersSpanTheirRangeUnlessTheBackendNeedsLess) {
  const Problem p = Problem{.m = 8, .n = 8, .k = 1000}.in_dtype(Dtype::i8, true);
  const Product full(p);
  const std::vector<double> a = Product::values(p.dtype(), full.a);
  EXPECT_EQ(std::set(a.begin(), a.end()).size(), 256U);
  EXPECT_EQ(full.data.note(), "");

  const Product narrow(p, {.narrow_b = true});
  const auto [least, most] = std::ranges::minmax(Product::values(p.dtype(), narrow.b));
  EXPECT_EQ(least, -64);
  EXPECT_EQ(most, 63);
  EXPECT_THAT(narrow.data.note(), HasSubstr("[-64, 63]"));
}

TEST(TestDataProperty, FloatsHaveNoZerosOrSubnormals) {
  const Product product(Problem{.m = 61, .n = 1, .k = 3000}.in_dtype(Dtype::f16));
  EXPECT_TRUE(std::ranges::all_of(Product::values(Dtype::f16, product.a), [](double x) {
    return std::abs(x) >= 0x1p-14 && std::abs(x) <= 1;
  }));
}

TEST(TestDataProperty, SumsUnderAnEpilogueReachEveryBranch) {
  for (const int64_t k : {2, 500}) {
    const Product product({.m = 30, .n = 30, .k = k, .epilogue = parse_epilogue("relu3")});
    const auto count = [&](double low, double high) {
      return std::ranges::count_if(product.sums, [&](double x) { return x > low && x < high; });
    };
    EXPECT_GT(count(-100, 0), 90);
    EXPECT_GT(count(0, 1), 90);
    EXPECT_GT(count(1, 100), 90);
  }
}

}  // namespace
}  // namespace kb
