#include <random>

#include "listing.h"

namespace kb {
namespace {

using Logs = Listing;

std::string matmul_line(const std::string& tensors, const std::string& sizes,
                        const std::string& attributes = "") {
  return fmt::format("onednn_verbose,v1,primitive,exec,cpu,matmul,brg,undef,{},{},,{},0.5\n",
                     tensors, attributes, sizes);
}

std::string f32_tensors(const std::string& a, const std::string& b, const std::string& c) {
  return fmt::format("src:f32::blocked:{}::f0 wei:f32::blocked:{}::f0 dst:f32::blocked:{}::f0", a,
                     b, c);
}

TEST_F(Logs, OfEveryOnednnVersionGiveTheSameProblem) {
  const std::string old_rest =
      "cpu,matmul,gemm:jit,undef,src_bf16::blocked:ab:f0 wei_bf16::blocked:ba:f0 "
      "dst_f32::blocked:ab:f0,,,8x16:16x24";
  EXPECT_THAT(
      import(
          "starting\ndnnl_verbose,exec," + old_rest + ":8x24,1\n" +
          "onednn_verbose,create:cache_miss," + old_rest + ":8x24,1\n" +
          "[rank 0] onednn_verbose,1798894532576.94,exec," + old_rest + ",1\r\n" +
          "42%|##\ronednn_verbose,primitive,exec," + old_rest + ",1" +  // Runs into the next.
          matmul_line("src:bf16::blocked:ab::f0 wei:bf16::blocked:ba::f0 dst:f32::blocked:ab::f0",
                      "8x16:16x24") +
          "onednn_verbose,v1,graph,exec,cpu,100002,matmul_post_ops,a,b,c,d,e,f,1\n"
          "onednn_verbose,exec,cpu,reorder,jit,undef,src_f32::blocked:a:f0,,,2,1\n"),
      ElementsAre("8x24x16:NT bf16>f32 *4"));
  EXPECT_THAT(notices_, HasSubstr("took 4 calls of 1 distinct GEMM, skipped 0"));
  EXPECT_THAT(notices_, HasSubstr("reorder (1)"));
  EXPECT_THAT(notices_, Not(HasSubstr("approximated")));
}

TEST_F(Logs, OfOnednnGiveLayoutsAndBatches) {
  EXPECT_THAT(import(matmul_line(f32_tensors("ba", "ab", "ab"), "1x3:3x2") +
                     matmul_line(f32_tensors("ab", "ab", "ba"), "1x3:3x2") +
                     matmul_line(f32_tensors("abcd", "abdc", "abcd"), "2x3x8x16:2x3x16x24") +
                     matmul_line(f32_tensors("abc", "abc", "abc"), "4x8x16:1x16x24") +
                     matmul_line(f32_tensors("abc", "abc", "abc"), "1x8x16:4x16x24")),
              ElementsAre("1x2x3:TN f32>f32 *1", "2x1x3:TT f32>f32 *1", "8x24x16:NT f32>f32 b6 *1",
                          "32x24x16:NN f32>f32 *1", "8x24x16:NN f32>f32 b4 bcastA *1"));
  EXPECT_THAT(notices_, Not(HasSubstr("approximated")));
}

TEST_F(Logs, OfOnednnKeepOperandsAsTheyAre) {
  const auto tensors = [](const char* a, const char* b, const char* c) {
    return fmt::format("src:{}:f0 wei:{}:f0 dst:{}:f0", a, b, c);
  };
  const char* const plain = "f32::blocked:ab:";
  const std::tuple<std::string, const char*, const char*, const char*> cases[] = {
      {tensors("bf16:a:blocked:ab:", "bf16:a:blocked:BA16a32b2a:", "bf16:a:blocked:ab:"), "4x6:6x5",
       "", "4x5x6:NN bf16>bf16 packed *1"},
      {tensors(plain, "f32:a:blocked:ba:", plain), "4x6:6x5", "", "4x5x6:NT f32>f32 packed *1"},
      {tensors("f32::blocked:ab:8x1", "f32::blocked:ba:1x16", "f32::blocked:ab:7x1"), "4x6:6x5", "",
       "4x5x6:NT f32>f32 lda8 ldb16 ldc7 *1"},
      // A column-major result exchanges the operands, with all that belongs to them.
      {tensors("f32::blocked:ab:8x1", "f32::blocked:BA4a:", "f32::blocked:ba:1x9"), "4x6:6x5", "",
       "5x4x6:TT f32>f32 packed wA ldb8 ldc9 *1"},
      {tensors("f32::blocked:ab:8x1", plain, plain), "1x6:6x5", "", "1x5x6:NN f32>f32 *1"},
      {f32_tensors("acb", "abc", "abc"), "3x4x6:1x6x5", "", "4x5x6:TN f32>f32 b3 bcastB *1"},
      {tensors("f32::blocked:abc:32x8x1", "f32::blocked:abc:", "f32::blocked:abc:"), "3x4x6:1x6x5",
       "", "12x5x6:NN f32>f32 lda8 *1"},
      {tensors(plain, plain, plain), "4x6:6x5", "attr-oscale:0:2.5 attr-post-ops:sum:-0.5",
       "4x5x6:NN f32>f32 alpha2.5 beta-0.5 *1"},
      {tensors("u8::blocked:ab:", "s8::blocked:ab:", "s32::blocked:ab:"), "4x6:6x5",
       "attr-post-ops:sum", "4x5x6:NN u8>i32 beta1 *1"},
      {tensors("f8_e5m2::blocked:ab:", "f8_e5m2::blocked:ab:", plain), "4x6:6x5", "",
       "4x5x6:NN f8e5m2>f32 *1"},
  };
  for (const auto& [descriptors, sizes, attributes, problem] : cases) {
    EXPECT_THAT(import(matmul_line(descriptors, sizes, attributes)), ElementsAre(problem));
    EXPECT_THAT(notices_, Not(HasSubstr("approximated"))) << problem;
  }
  // Heads that lie side by side have a leading dimension, but no matrices that follow each other.
  EXPECT_THAT(import(matmul_line(f32_tensors("acbd", "abcd", "abcd"), "2x3x4x6:2x3x6x5")),
              ElementsAre("4x5x6:NN f32>f32 b6 lda18 *1"));
  EXPECT_THAT(notices_, HasSubstr("in 1 call: strides other than"));
  EXPECT_THAT(import(matmul_line(f32_tensors("abcd", "abcd", "abcd"), "2x3x4x6:2x1x6x5")),
              ElementsAre("4x5x6:NN f32>f32 b6 *1"));
  EXPECT_THAT(notices_, HasSubstr("in 1 call: an operand shared by part of the batch"));
}

TEST_F(Logs, OfOnednnHavePackedWeightsWhereAnInnerProductReadsThem) {
  std::string log;
  for (const char* const direction : {"forward_inference", "backward_data", "backward_weights"}) {
    log += fmt::format("onednn_verbose,exec,cpu,inner_product,brg,{},{},,,mb8ic16oc24,1\n",
                       direction, f32_tensors("ab", "AB16b64a", "ab"));
  }
  EXPECT_THAT(import(log), ElementsAre("8x24x16:NT f32>f32 packed *1",
                                       "8x16x24:NN f32>f32 packed *1", "24x16x8:TN f32>f32 *1"));
  EXPECT_THAT(notices_, HasSubstr("in 1 call: an operand other than the weights"));
}

TEST_F(Logs, OfOnednnHoldInnerProductsAndGemmCalls) {
  std::string log;
  for (const char* const direction : {"forward_inference", "backward_data", "backward_weights"}) {
    log += fmt::format(
        "onednn_verbose,exec,cpu,inner_product,gemm,{},{} "
        "bia:undef::undef:::,,,mb8ic4ih2iw2oc24,1\n",
        direction, f32_tensors("abcd", "abcd", "ab"));
  }
  log +=
      "onednn_verbose,primitive,exec,cpu,gemm_api,,undef,src_f32::blocked:ba:f0 "
      "wei_f32::blocked:ba:f0 "
      "dst_f32::blocked:ab:f0,lda:20 attr-scales:src:common:2 attr-post-ops:sum:1 ,,5x7:7x6,1\n";
  EXPECT_THAT(import(log),
              ElementsAre("8x24x16:NT f32>f32 *1", "8x16x24:NN f32>f32 *1", "24x16x8:TN f32>f32 *1",
                          "5x6x7:TT f32>f32 lda20 alpha2 beta1 *1"));
  EXPECT_THAT(notices_, Not(HasSubstr("approximated")));
}

TEST_F(Logs, OfEarlyOnednnHaveOtherFields) {
  const auto line = [](const char* kind, const char* a, const char* b, const char* rest) {
    return fmt::format(
        "dnnl_verbose,exec,cpu,{0},,undef,src_f32::blocked:{1}:f0 wei_f32::blocked:{2}:f0 "
        "dst_f32::blocked:{1}:f0,{3},0.5\n",
        kind, a, b, rest);
  };
  EXPECT_THAT(
      import(line("matmul", "ab", "ab", ",,m1n2k3") + line("matmul", "abc", "acb", ",,b4m1n2k3") +
             line("matmul", "ab", "ab", ",,m*n2k3") +
             line("gemm_api", "ab", "ba", "lda:9 ,5x7:7x6")),
      ElementsAre("1x2x3:NN f32>f32 *1", "1x2x3:NT f32>f32 b4 *1", "5x6x7:NT f32>f32 lda9 *1"));
  EXPECT_THAT(notices_, HasSubstr("skipped 1 call: a size that the log shows only as *"));
}

TEST_F(Logs, OfOnednnHoldMicrokernelsAndSparseOperands) {
  const std::string kernel =
      "onednn_verbose,v1,ukernel,exec,cpu,brgemm,,undef," + f32_tensors("ab", "ab", "ab");
  EXPECT_THAT(
      import(kernel + ",,bs:1 beta:0,1x3:3x2,1\n" + kernel + ",,bs:4 beta:1,1x3:3x2,1\n" +
             "onednn_verbose,v1,ukernel,exec,cpu,transform,pack_B,undef,a,,,3x2,1\n" +
             matmul_line("src:f32::sparse:csr::f0 wei:f32::blocked:ab::f0 dst:f32::blocked:ab::f0",
                         "9x3:3x2")),
      ElementsAre("1x2x3:NN f32>f32 *1", "1x2x12:NN f32>f32 beta1 *1"));
  for (const char* const words : {"transform (1)", "skipped 1 call: a sparse"}) {
    EXPECT_THAT(notices_, HasSubstr(words));
  }
}

TEST_F(Logs, AccountForAllThatIsSkippedOrChanged) {
  const std::string whole = matmul_line(f32_tensors("ab", "ab", "ab"), "8x16:16x24");
  const std::string log =
      matmul_line(
          "src:u8::blocked:ab::f0 wei:s8:p:blocked:BA16a64b4a::f0 bia:f32::blocked:ab::f0 "
          "dst:f32::blocked:ab:9x2:f0",
          "1x3:3x2", "attr-scales:wei:0 attr-zero-points:src:0 attr-post-ops:eltwise_relu") +
      matmul_line("src:f16::blocked:ab::f0 wei:u4::blocked:ab::f0 dst:f16::blocked:ab::f0",
                  "4x6:6x5") +
      matmul_line(f32_tensors("ab", "ab", "ab"), "0x16:16x24") + whole.substr(0, whole.size() - 6);
  EXPECT_THAT(import(log), ElementsAre("1x2x3:NN u8>i32 packed *1"));
  for (const char* const words :
       {"skipped 3", "f16 and u4", "a size of 0", "garbled", "line 4", "strides", "result", "bias",
        "post-ops", "scales", "zero points"}) {
    EXPECT_THAT(notices_, HasSubstr(words));
  }
  EXPECT_THAT(import(log, {"--dtype", "bf16"}),
              ElementsAre("1x2x3:NN bf16>f32 packed *1", "4x5x6:NN bf16>bf16 *1"));
}

TEST_F(Logs, WithSizesThatOverflowLoseOnlyThoseCalls) {
  const std::string plain = f32_tensors("abcd", "abcd", "abcd");
  for (const char* const sizes :
       {"1x1x1x99999999999999999999:1x1x99999999999999999999x1", "99999x99999x1x1:99999x99999x1x1",
        "1x1x2000000000x2000000000:1x1x2000000000x1"}) {
    EXPECT_THAT(
        import("other\n" + matmul_line(plain, sizes) + matmul_line(plain, "1x1x1x3:1x1x3x2") +
               "rocblas-bench -m 3000000000 -n 1 -k 1\n"),
        ElementsAre("1x2x3:NN f32>f32 *1"));
    EXPECT_THAT(notices_, testing::ContainsRegex("skipped 2 calls: too large.*input, line 2"));
  }
}

TEST_F(Logs, LoseNoLineBetweenWindows) {
  std::mt19937 random(1);
  std::string log(1'500'000, '.');  // The first GEMM comes late, and no line ends before it.
  const std::string line = matmul_line(f32_tensors("ab", "ab", "ab"), "8x16:16x24");
  for (int i = 0; i < 20'000; ++i) log += line + std::string(random() % 50, 'o') + '\n';
  EXPECT_THAT(import(log + "onednn_verbose,exec,cpu,matmul"),
              ElementsAre("8x24x16:NN f32>f32 *20000"));
  EXPECT_THAT(notices_, HasSubstr("line 40001"));
}

TEST_F(Logs, MayComeThroughAPipe) {
  replace_file("log", matmul_line(f32_tensors("ab", "ab", "ab"), "8x16:16x24"));
  const Outcome outcome = run_command({"sh", "-c", "cat log | \"$0\" list --problems -", kProgram});
  EXPECT_THAT(outcome.out, HasSubstr("stdin,gemm_8_24_16_f32_f32,"));
}

TEST_F(Logs, OfMklBecomeRowMajor) {
  EXPECT_THAT(
      import(R"(MKL_VERBOSE oneMKL 2025 Product build for Intel(R) 64 architecture
MKL_VERBOSE SGEMM(T,N,24,8,16,0x1,0x2,16,0x3,16,0x4,0x5,24) 5ms CNR:OFF
MKL_VERBOSE SGEMM_64(t,n,24,8,16,0x1,(nil),16,0x3,16,0x4,0x5,24) 5ms CNR:OFF
MKL_VERBOSE DGEMM(N,T,8,24,16,0x1,0x2,10,0x3,24,0x4,0x5,8) 1us
MKL_VERBOSE GEMM_S8U8S32(T,N,F,24,8,16,0x1,0x2,16,0x3,0x4,16,0x5,0x6,0x7,24,0x8) 1us
MKL_VERBOSE SGEMM_BATCH_STRIDED(T,N,24,8,16,0x1,0x2,16,384,0x3,16,128,0x4,0x5,24,192,5) 1us
MKL_VERBOSE SGEMM_BATCH({T,T},{N,N},{24,24},{8,4},{16,16},0x1,0x2,{16,16},0x3,{16,16},0x4,0x5,{24,24},2,{5,2}) 1us
MKL_VERBOSE SGEMV(T,16,8,0x1,0x2,16,0x3,1,0x4,0x5,1) 1us
MKL_VERBOSE CGEMM(T,N,24,8,16,0x1,0x2,16,0x3,16,0x4,0x5,24) 1us
MKL_VERBOSE SGEMM(T,N,24,8,1)"),
      ElementsAre("8x24x16:NT f32>f32 *2", "24x8x16:TN f64>f64 ldb10 *1", "8x24x16:NT u8>i32 *1",
                  "8x24x16:NT f32>f32 b5 *2", "4x24x16:NT f32>f32 b2 *1"));
  for (const char* const words : {"skipped 2", "complex", "SGEMV (1)", "alpha and beta"}) {
    EXPECT_THAT(notices_, HasSubstr(words));
  }
}

TEST_F(Logs, OfMklHavePackedSharedAndGroupedWeights) {
  const std::string log = R"(
MKL_VERBOSE SGEMM_PACK(A,T,24,8,16,0x1,0x2,16,0x3) 1us
MKL_VERBOSE SGEMM_COMPUTE(P,N,24,8,16,0x3,99,0x4,20,0x5,0x6,24) 1us
MKL_VERBOSE SGEMM_COMPUTE(N,P,24,8,16,0x3,24,0x4,99,0x5,0x6,30) 1us
MKL_VERBOSE GEMM_S8U8S32_COMPUTE(P,N,F,24,8,16,0x1,0x2,16,0x3,0x4,16,0x5,0x6,0x7,24,0x8) 1us
MKL_VERBOSE GEMM_E4M3E4M3F32(T,N,24,8,16,0x1,0x2,16,0x3,16,0x4,0x5,24) 1us
MKL_VERBOSE SGEMM_BATCH_STRIDED(T,N,24,8,16,0x1,0x2,16,0,0x3,16,128,0x4,0x5,24,192,3) 1us
MKL_VERBOSE SGEMM_BATCH({T,T,T},{N,N,N},{24,24,24},{5,0,3},{16,16,16},0x1,0x2,{16,16,16},0x3,{20,20,20},0x4,0x5,{24,24,24},3,{1,1,1}) 1us
)";
  EXPECT_THAT(
      import(log),
      ElementsAre("8x24x16:NN f32>f32 packed lda20 *1", "8x24x16:NN f32>f32 packed wA ldc30 *1",
                  "8x24x16:NN u8>i32 packed *1", "8x24x16:NT f8e4m3>f32 *1",
                  "8x24x16:NT f32>f32 b3 bcastB *1", "8x24x16:NT f32>f32 g5+0+3 lda20 *1"));
  EXPECT_THAT(notices_, Not(HasSubstr("approximated")));
  EXPECT_THAT(import(log, {"--weights=none", "--lda=+0", "--ldc=+0", "--broadcast=none",
                           "--groups=none", "--dtype=i8"}),
              ElementsAre("8x24x16:NN i8>i8 *2", "8x24x16:NN i8>i32 *1", "8x24x16:NT i8>i32 *1",
                          "8x24x16:NT i8>i8 b3 *1", "5x24x16:NT i8>i8 *1", "3x24x16:NT i8>i8 *1"));
}

TEST_F(Logs, OfRocmKeepOperandsAsTheyAre) {
  const std::pair<std::string, const char*> cases[] = {
      {"--lda 9 --ldb 8 --ldc 5 --ldd 7 --alpha 2 --beta -0.0",
       "5x4x6:NN f16>f16 lda8 ldb9 ldc7 alpha2 *1"},
      {"--lda 0 --batch_count 3 --stride_a 0 --stride_b 30", "5x4x6:NN f16>f16 b3 bcastB *1"},
      {"--a_type bf8_fnuz_r --b_type bf8_fnuz_r --d_type f32_r --swizzleA",
       "5x4x6:NN f8e5m2fnuz>f32 packed *1"},
      {"-r f8_r", "5x4x6:NN f8e4m3>f8e4m3 *1"},
      {"--grouped_gemm -n 0 -n 3 2", "10x4x6:NN f16>f16 g5+0+3+2 *1"},
  };
  for (const auto& [options, problem] : cases) {
    EXPECT_THAT(import("hipblaslt-bench -m 4 -n 5 -k 6 " + options), ElementsAre(problem));
    EXPECT_THAT(notices_, Not(HasSubstr("approximated"))) << problem;
  }
  EXPECT_THAT(
      import("[0]:transA,transB,grouped_gemm,m,n,k,a_type,hipblaslt-Gflops\n"
             "T,N,2,(4,4),(5,1),(6,6),f16_r,9\nT,N,2,(4,7),(5,1),(6,6),f16_r,9\n"),
      ElementsAre("6x4x6:NT f16>f16 g5+1 *1", "5x4x6:NT f16>f16 *1", "1x7x6:NT f16>f16 *1"));
  EXPECT_THAT(notices_, HasSubstr("in 2 calls: the members of a grouped call"));
}

TEST_F(Logs, LoseNothingToACallThatIsNoValidProblem) {
  std::string log;
  for (const char* const options :
       {"-m 1 --alpha 0", "-m 2 --alpha 1e-30 --beta nan", "-m 3 -r i8_r --alpha 0.5",
        "-m 4 --lda 99999999999", "-m 5 --alpha x", "-m 6 --beta 0.5",
        "-m 7 --batch_count 2 --stride_a 0 --stride_b 0 --stride_c 0"}) {
    log += fmt::format("hipblaslt-bench -n 2 -k 3 {}\n", options);
  }
  EXPECT_THAT(import(log),
              ElementsAre("2x2x3:NN f16>f16 beta1 *1", "2x3x3:NN i8>i8 *1", "2x4x3:NN f16>f16 *1",
                          "2x6x3:NN f16>f16 beta0.5 *1", "2x7x3:NN f16>f16 b2 bcastB *1"));
  for (const char* const words : {"1 call: an alpha of 0", "1 call: cut short",
                                  "2 calls: an alpha or a beta", "2 calls: strides"}) {
    EXPECT_THAT(notices_, HasSubstr(words));
  }
  EXPECT_EQ(import(log, {"--alpha", "1"})[0], "2x1x3:NN f16>f16 *1");
  EXPECT_EQ(import(log, {"--dtype", "i8"})[3], "2x6x3:NN i8>i8 beta1 *1");
  EXPECT_THAT(notices_, HasSubstr("in i8, an alpha or a beta"));
  EXPECT_EQ(import(log, {"--batch_count", "1"})[4], "2x7x3:NN f16>f16 *1");
}

TEST_F(Logs, OfMklCountTheGroupsThatTheyLeaveOut) {
  EXPECT_THAT(
      import("MKL_VERBOSE DGEMM_BATCH({N,N,...},{N,N,...},{1,1,...},{2,3,...},{4,4,...},0x1,"
             "0x2,{1,1,...},0x3,{4,4,...},0x4,0x5,{1,1,...},9,{1,6,...}) 1us\n"),
      ElementsAre("2x1x4:NN f64>f64 *1", "3x1x4:NN f64>f64 b6 *1"));
  EXPECT_THAT(notices_, HasSubstr("skipped 7 calls: missing from the log"));
}

TEST_F(Logs, OfRocmBenchmarksResultsAreColumnMajorWithOrWithoutTheOption) {
  const std::string output = R"(hipBLASLt version: 1
with 1 GB memory, max. SCLK 2 MHz, max. MCLK 3 MHz
[0]:transA,transB,grouped_gemm,batch_count,m,n,k,a_type,b_type,d_type,hipblaslt-Gflops,us
    T,N,0,1,1,2,3,bf16_r,bf16_r,f32_r,9,9
    --Solution index: 7
[1]:transA,transB,grouped_gemm,batch_count,m,n,k,a_type,b_type,d_type,hipblaslt-Gflops,us
    T,N,0,1,1,2,3,bf16_r,bf16_r,f32_r,9,9
[0]transA,transB,batch_count,M,N,K,d_type,hipblaslt-Gflops,us

N,N,2,4,5,6,f16_r, 9, 9
transA,M,N,alpha,rocblas-Gflops,us
N,4,5,1,9,9
function,a_type,transA,transB,M,N,K,rocblas-Gflops,us
gemm,f64_r,N,T,7,8,9,9,9
gemm,f64_r,N,T,7,8,1)";
  for (const Words& options : {Words(), Words{"--column_major"}}) {
    EXPECT_THAT(
        import(output, options),
        ElementsAre("2x1x3:NT bf16>f32 *1", "5x4x6:NN f16>f16 b2 *1", "8x7x9:TN f64>f64 *1"));
    EXPECT_THAT(notices_, HasSubstr("skipped 1 call: cut short"));
    EXPECT_THAT(
        import("transA;transB;m;n;k;a_type;hipblaslt-Gflops\nT;N;1;2;3;f16_r;9,5\n", options),
        ElementsAre("2x1x3:NT f16>f16 *1"));
  }
}

TEST_F(Logs, OfRocmBenchmarksFollowEachToolsDefaults) {
  EXPECT_THAT(import(R"(#!/bin/sh
./rocblas-bench -f gemm --transposeA T -m 1 -n 2 -k 3 --alpha -1.0 --batch_count 9
# ./rocblas-bench -f gemm -m 9 -n 9 -k 9
./rocblas-bench -f gemm_strided_batched_ex -m 4 -n 5 -k 6 \
    --a_type bf16_r --b_type bf16_r --c_type f32_r --d_type f32_r --batch_count=7 | tee out
./rocblas-bench -f axpy -n 5
./rocblas-bench -f gemm -r f32_c -m 1 -n 2 -k 3
hipblaslt-bench --print_kernel_info -m 1 -n 2 -k 3 --transB T --beta 1 --bias_vector --batch_count 2
transA,transB,M,N,K,us
N,T,1,2,3,10
)"),
              ElementsAre("2x1x3:NT f32>f32 alpha-1 *1", "5x4x6:NN bf16>f32 b7 *1",
                          "2x1x3:TN f16>f16 b2 beta1 *1"));
  for (const char* const words : {"bias", "axpy (1)", "complex"}) {
    EXPECT_THAT(notices_, HasSubstr(words));
  }
}

TEST_F(Logs, OfRocmProfilesBringTheirCounts) {
  EXPECT_THAT(
      import(
          R"(- { rocblas_function: "rocblas_dgemm", transA: 'N', transB: 'T', M: 1, N: 2, K: 3, call_count: 10 }
- { call_count: 5, M: 1, N: 2, K: 3, transA: N, transB: T, rocblas_function: rocblas_dgemm }
- { rocblas_function: "rocblas_gemm_batched_ex", a_type: "i8_r", b_type: "i8_r", d_type: "i32_r", M: 4, N: 5, K: 6, batch_count: 2 }
- { function: matmul, M: 7, N: 8, K: 9, transA: T, transB: N, a_type: bf16_r, b_type: bf16_r, d_type: bf16_r, call_count: 3 }
- { rocblas_function: "rocblas_sscal", N: 5, call_count: 4 }
- { rocblas_function: "rocblas_dgemm", M: 1, N: 2, K: 3, call_count: 1)"),
      ElementsAre("2x1x3:TN f64>f64 *15", "5x4x6:NN i8>i32 b2 *1", "8x7x9:NT bf16>bf16 *3"));
  EXPECT_THAT(notices_, HasSubstr("rocblas_sscal (4)"));
  EXPECT_THAT(notices_, HasSubstr("skipped 1 call: cut short"));
}

}  // namespace
}  // namespace kb
