#include "check/test_data.h"

#include <cstring>
#include <random>
#include <set>

#include "check/output.h"
#include "check/scalars.h"
#include "machine/cpus.h"
#include "program.h"
#include "support/hash.h"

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
    accumulators.clear();
    const std::vector<double> x = values(p.a.format, a);
    const std::vector<double> y = values(p.b.format, b);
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
        accumulators.push_back(static_cast<double>(sum));
        store(row * p.n + j, accumulators.back());
      }
    }
  }

  static std::vector<double> values(Format format, const std::vector<std::byte>& bytes) {
    std::vector<double> decoded(bytes.size() / format.bytes_of(1));
    for (size_t i = 0; i < decoded.size(); ++i) decoded[i] = format.decode(bytes.data(), i);
    return decoded;
  }

  void store(int64_t index, double value) { p.c.format.encode(value, c.data(), index); }
  Output output() const { return {data, c.data()}; }

  Problem p;
  TestData data;
  std::vector<std::byte> a, b, bias, c;
  std::vector<double> accumulators;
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
    const TestData::Line lines[] = {{Input::a, up_to(p.batch * p.m) - 1},
                                    {Input::b, up_to(p.batch * p.n) - 1}};
    for (const TestData::Line& line : lines) {
      product.data.negate(line);
      product.data.write_line(line, (line.input == Input::b ? product.b : product.a).data());
    }
    product.multiply();
    for (const TestData::Line& line : lines) {
      EXPECT_TRUE(product.output().looks_right(line));
    }
    EXPECT_NO_THROW(product.data.check_inputs(
        {product.a.data(), product.b.data(), nullptr, product.bias.data()}));
    EXPECT_TRUE(product.output().rms_error_if_right());

    const std::vector<std::byte> right = product.c;
    const int64_t index = up_to(std::ssize(product.accumulators)) - 1;
    product.store(index, product.accumulators[index] + (is_integer(p.dtype()) ? 1 : 0.25));
    EXPECT_FALSE(product.output().rms_error_if_right());

    std::vector<std::byte> reset(right.size());
    product.data.reset_c(reset.data(), {});
    product.c = right;
    std::copy_n(&reset[index * size_of(p.result())], size_of(p.result()),
                &product.c[index * size_of(p.result())]);
    EXPECT_FALSE(product.output().rms_error_if_right());
    EXPECT_THAT([&] { product.output().report_fault(); },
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

TEST(TestDataProperty, AccumulatorsUnderAnEpilogueReachEveryBranch) {
  for (const int64_t k : {2, 500}) {
    const Product product({.m = 30, .n = 30, .k = k, .epilogue = parse_epilogue("relu3")});
    const auto count = [&](double low, double high) {
      return std::ranges::count_if(product.accumulators,
                                   [&](double x) { return x > low && x < high; });
    };
    EXPECT_GT(count(-100, 0), 90);
    EXPECT_GT(count(0, 1), 90);
    EXPECT_GT(count(1, 100), 90);
  }
}

// Their rms_error is compared with stored rows.
TEST(TestData, PlainOperandsAreThoseOfVersion020) {
  std::string bytes;
  for (const Dtype dtype : {Dtype::f16, Dtype::bf16, Dtype::i8, Dtype::f32, Dtype::f64}) {
    for (const bool plain : {true, false}) {
      Problem p{.m = 70, .n = 9, .k = 5, .batch = plain ? 1 : 9, .a = {.transposed = plain}};
      if (!plain) p.epilogue = parse_epilogue("bias");
      const Product product(p.in_dtype(dtype));
      for (const auto& operand : {product.a, product.b, product.bias}) {
        bytes.append(reinterpret_cast<const char*>(operand.data()), operand.size());
      }
    }
  }
  EXPECT_EQ(hash_text(bytes), "cb9546cb66e354842cd1707ba128f26a");
}

TEST(TestData, Fp8ValuesAndResultsAreFiniteAndMostlyNormal) {
  for (const Dtype dtype : {Dtype::f8e4m3, Dtype::f8e5m2, Dtype::f8e4m3fnuz, Dtype::f8e5m2fnuz}) {
    for (const int64_t k : {1, 30, 1000}) {
      SCOPED_TRACE(fmt::format("{} {}", name_of(dtype), k));
      const Product product(Problem{.m = 12, .n = 12, .k = k}.in_dtype(dtype));
      for (const auto& operand : {product.a, product.b, product.c}) {
        const std::vector<double> values = Product::values(dtype, operand);
        EXPECT_TRUE(std::ranges::all_of(values, [](double x) { return std::isfinite(x); }));
        const auto small = std::ranges::count_if(
            values, [&](double x) { return std::abs(x) < least_normal(dtype); });
        EXPECT_LE(small, std::ssize(values) / 20);
      }
    }
  }
}

TEST(TestData, U8SpansItsRange) {
  const Product product(Problem{.m = 8, .n = 1, .k = 1000}.in_dtype(Dtype::u8));
  const std::vector<double> a = Product::values(Dtype::u8, product.a);
  EXPECT_EQ(std::set(a.begin(), a.end()).size(), 256U);
}

TEST(TestData, ABackendThatAccumulatesInF32GetsSmallerIntegersOrIsRefused) {
  Problem p = Problem{.m = 8, .n = 8, .k = 64, .alpha = 100, .beta = 3}.in_dtype(Dtype::i8, true);
  const GemmFacts facts{.accumulates_through_f32 = true};
  const TestData data(p, facts, 7, {});
  for (const Expected& expected : data.reference().table()) {
    ASSERT_EQ(expected.tolerance, 0);
    ASSERT_LE(std::abs(expected.value), 0x1p24);
  }
  p.alpha = 1e6;
  EXPECT_THROW(TestData(p, facts, 7, {}), Unsupported);
}

TEST(Scalars, ReadEveryPatternAsFormatDoes) {
  for (const Dtype dtype : kOperandDtypes) {
    if (size_of(dtype) > 2) continue;
    with_scalar(dtype, [&]<class Scalar>(Scalar scalar) {
      for (uint64_t bits = 0; bits >> 8 * size_of(dtype) == 0; ++bits) {
        std::memcpy(&scalar, &bits, sizeof scalar);
        const double right = Format(dtype).decode(&bits, 0);
        ASSERT_TRUE(std::isnan(right) ? std::isnan(value_of(scalar)) : value_of(scalar) == right)
            << name_of(dtype) << " " << bits;
        if (std::isfinite(right)) {
          ASSERT_EQ(value_of(scalar_from<Scalar>(right)), right);
        }
      }
    });
    const uint64_t nan = is_integer(dtype) ? 0 : signalling_nan(dtype);
    EXPECT_EQ(std::isnan(Format(dtype).decode(&nan, 0)), !is_integer(dtype));
  }
}

}  // namespace
}  // namespace kb
