#include "backend_test.h"
#include "backends/common/compiler.h"
#include "backends/common/library.h"
#include "backends/cublaslt/column_major.h"
#include "installed.h"
#include "reference.h"

namespace kb {
namespace {

// Fortran's sgemm, given the problem as cuBLASLt is given it.
class ColumnMajorBlas : public HostGemm {
 public:
  using Sgemm = void(const char*, const char*, const int*, const int*, const int*, const float*,
                     const void*, const int*, const void*, const int*, const float*, void*,
                     const int*, size_t, size_t);
  ColumnMajorBlas(Sgemm* sgemm, const Problem& problem) : sgemm_(sgemm), problem_(problem) {}

 private:
  void call(const Operands& operands) override {
    const auto [first, second, result] = column_major(problem_);
    const int m = result.rows, n = result.columns,
              k = first.transposed ? first.rows : first.columns;
    const int lda = first.leading_dimension, ldb = second.leading_dimension,
              ldc = result.leading_dimension;
    const float alpha = problem_.alpha, beta = problem_.beta;
    for (int64_t i = 0; i < problem_.batch; ++i) {
      sgemm_(first.transposed ? "T" : "N", second.transposed ? "T" : "N", &m, &n, &k, &alpha,
             static_cast<const float*>(operands.b) + i * first.batch_stride, &lda,
             static_cast<const float*>(operands.a) + i * second.batch_stride, &ldb, &beta,
             static_cast<float*>(operands.c) + i * result.batch_stride, &ldc, 1, 1);
    }
  }

  Sgemm* sgemm_;
  Problem problem_;
};

TEST(ColumnMajor, GivesTheRowMajorProductOnARealBlas) {
  const std::string blas = installed_library("openblas");
  if (blas.empty()) GTEST_SKIP() << "openblas is not installed";
  auto* const sgemm = Library({blas}, "no BLAS").require<ColumnMajorBlas::Sgemm>("sgemm_");
  for (const Problem& problem : problems_with_features(Dtype::f32)) {
    if (!problem.groups.empty()) continue;
    ColumnMajorBlas gemm(sgemm, problem);
    EXPECT_TRUE(computes(gemm, problem));
  }
}

TEST(ColumnMajor, BatchesAndGroupsAreOnlyAsAlignedAsTheirOffsets) {
  using testing::FieldsAre;
  EXPECT_THAT(alignments_of({3, 5, 8}), FieldsAre(256, 256, 256));
  EXPECT_THAT(alignments_of({3, 5, 8, 2}), FieldsAre(32, 32, 4));
  EXPECT_THAT(alignments_of({.m = 3, .n = 5, .k = 8, .batch = 2, .a = {.broadcast = true}}),
              FieldsAre(256, 32, 4));
  EXPECT_THAT(alignments_of({6, 4, 8, 1, {4, 0, 2}}), FieldsAre(128, 256, 64));
}

TEST_F(BackendTest, CudaWithoutADeviceSaysSo) {
  const Rows result = measure("--target cuda --shape 8x8x8", {"CUDA_VISIBLE_DEVICES="});
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_THAT(result.err, testing::AnyOf(HasSubstr("no CUDA driver or device was found"),
                                         HasSubstr("this build has no CUDA")));
}

TEST_F(BackendTest, NvidiasAssemblerAcceptsOurKernels) {
  if (!find_program("ptxas")) GTEST_SKIP() << "no ptxas on PATH";
  const Outcome outcome = run_command(
      {"ptxas", "-arch=sm_80", "-Werror", SOURCE_DIR "/src/backends/cublaslt/kernels.ptx"});
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
}

// The whole backend, against mock_cuda/. It shows that we keep to CUDA's rules as we read them.
class MockCudaTest : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (!std::filesystem::exists(BUILD_DIR "/mock_cuda")) GTEST_SKIP() << "built without CUDA";
  }
  Rows on_mock(const std::string& words, const std::string& variable = "MOCK=1") {
    return measure("--target cuda " + words, {"LD_LIBRARY_PATH=" BUILD_DIR "/mock_cuda", variable});
  }
};

TEST_F(MockCudaTest, EveryTypeLayoutAndResultModeIsRight) {
  const std::string shapes =
      "--shape 5x7x9:NN --shape 5x7x9:NT --shape 5x7x9:TN --shape 5x7x9:TT --shape 3x8x12 ";
  expect_ok(on_mock(shapes + "--dtype f16 bf16 i8 f32 f64"), 25);
  expect_ok(
      on_mock(
          shapes +
          "--shape 3x16x16:TT --shape 3x5x16 --dtype f16 i8 --raw_accumulators --batch_count 3"),
      14);
}

TEST_F(MockCudaTest, EveryFeatureIsRight) {
  const std::string all = " --lda +3 --ldb +1 --ldc +2 --alpha -3 --beta 2 --weights packed ";
  const Rows grouped = on_mock("--shape 2+0+3x7x9:TN --shape 2+0+3x7x9 --dtype f16 i8 f64" + all);
  expect_ok(grouped, 6);
  EXPECT_THAT(grouped.rows.at(0).at("note"), HasSubstr("a loop over the groups"));
  EXPECT_THAT(grouped.rows.at(0).at("note"), HasSubstr("unpacked"));
  EXPECT_THAT(grouped.rows.at(2).at("note"), Not(HasSubstr("unpacked")));
  for (const char* operand : {"a", "b"}) {
    expect_ok(on_mock(fmt::format("--shape 5x7x9:TN --shape 5x7x9 --dtype f32 i8 --batch_count 3 "
                                  "--broadcast {0} --weights_in {0} --cache weights{1}",
                                  operand, all)),
              4);
  }
  // Here the library itself can add to C, in place.
  const Rows direct =
      on_mock("--shape 3x16x16 --ldc +16 --beta 1 --dtype i8 f8e4m3 --raw_accumulators");
  expect_ok(direct, 2);
  for (const CsvRecord& row : direct.rows) EXPECT_THAT(row.at("note"), Not(HasSubstr("our")));
}

TEST_F(MockCudaTest, Fp8KeepsToNvidiasRules) {
  const std::string shapes = "--shape 5x7x9:TN --shape 3x16x32 --alpha 0.5 --dtype f8e4m3";
  expect_ok(on_mock(shapes), 2);
  expect_ok(on_mock(shapes + " --raw_accumulators"), 2);
  const Rows refused = on_mock("--shape 3x16x16 --beta 1 --dtype f8e4m3 f8e5m2 f8e4m3fnuz u8");
  const char* const reasons[] = {"cannot add to an fp8 C", "in only one operand",
                                 "has no f8e4m3fnuz", "has no u8"};
  for (const int row : {0, 1, 2, 3}) {
    EXPECT_EQ(refused.rows.at(row).at("status"), "unsupported");
    EXPECT_THAT(refused.rows.at(row).at("note"), HasSubstr(reasons[row]));
  }
}

TEST_F(MockCudaTest, ReportsTheDevicesTimeAndFacts) {
  const Rows result =
      on_mock("--shape 8x8x8 --dtype f32 i8 --backend cublaslt --backend cublaslt:algo=best");
  expect_ok(result, 4);
  EXPECT_EQ(result.rows.at(0).at("median_microseconds"), "1000.0000");
  EXPECT_EQ(result.rows.at(1).at("median_microseconds"), "750.0000");
  EXPECT_THAT(result.rows.at(1).at("kernel"), HasSubstr("algo1"));
  EXPECT_EQ(result.rows.at(2).at("median_microseconds"), "1500.0000");  // With the narrowing pass.
  EXPECT_NE(result.rows.at(0).at("roofline_percent"), "");

  EXPECT_EQ(on_mock("--shape 8x8x8 --dtype f32 -o out.csv").exit_code, 0);
  EXPECT_THAT(read_file(folder_ / "out.csv.json"),
              testing::AllOf(HasSubstr("Mock GPU"), HasSubstr("1500 MHz")));
}

TEST_F(MockCudaTest, TheBoundAdmitsAccumulatorsCutTowardsZeroAndLabelledTf32) {
  expect_ok(on_mock("--shape 6x6x30000 --dtype f16 --raw_accumulators"), 1);
  const Rows result = on_mock(
      "--shape 30x30x1 --shape 30x30x40 --shape 6x6x9000 --dtype f32 --backend cublaslt:tf32=yes");
  expect_ok(result, 3);
  EXPECT_THAT(result.rows.at(0).at("note"), HasSubstr("TF32"));
}

TEST_F(MockCudaTest, AColdRunRotatesPastTheDevicesCache) {
  const Rows result = on_mock("--shape 4x4x4 --dtype f32 i8 --cache cold");
  expect_ok(result, 2);
  EXPECT_THAT(std::stoi(result.rows.at(0).at("pool_bytes")),
              testing::AllOf(testing::Gt(2 * 4096), testing::Lt(1 << 20)));
}

TEST_F(MockCudaTest, FailuresBecomeMessages) {
  const std::string problem = "--shape 8x8x8 --dtype f32";
  EXPECT_THAT(on_mock(problem, "MOCK_NO_DEVICE=1").err,
              HasSubstr("no CUDA driver or device was found"));
  EXPECT_THAT(on_mock(problem + " --device 1").err, HasSubstr("no CUDA device 1"));
  EXPECT_THAT(on_mock("--shape 4096x4096x1 --dtype f32").err, HasSubstr("of device memory"));
  const Rows failed = on_mock(problem, "MOCK_MATMUL_FAILS=1");
  EXPECT_EQ(failed.exit_code, 3);
  EXPECT_THAT(failed.rows.at(0).at("note"), HasSubstr("cublasLtMatmul failed"));
}

}  // namespace
}  // namespace kb
