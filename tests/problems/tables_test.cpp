#include "listing.h"

namespace kb {
namespace {

using Sets = Listing;
using Tables = Listing;

TEST_F(Sets, InheritTheKeysAtTheTop) {
  EXPECT_THAT(
      import(R"(
    dtypes = ["bf16", "i8"]
    layouts = ["NN", "TT"]
    [[problems]]
    shapes = ["1x2x3", "4x5x6:TN"]
    dtype = "f32"
    batch = 2
    [[problems]]
    shapes = "7x8x9"
    layout = "nt"
    raw_accumulators = true
    epilogue = "relu"
    count = 5)"),
      ElementsAre("1x2x3:NN f32>f32 b2 *1", "4x5x6:TN f32>f32 b2 *1", "1x2x3:TT f32>f32 b2 *1",
                  "7x8x9:NT bf16>f32 relu *5", "7x8x9:NT i8>i32 relu *5"));
  EXPECT_THAT(problems({"--problems", "input", "--dtype", "f16", "--config_regex", "gemm_7"}),
              ElementsAre("7x8x9:NT f16>f32 relu *5"));
}

TEST_F(Sets, AreRefusedWithTheLine) {
  EXPECT_THAT(refusal_of("shapes = [\"1x2x3\"]\nlayots = \"NN\""),
              HasSubstr("line 2: unknown key 'layots'"));
  EXPECT_THAT(refusal_of("shapes = [\n\"1x2x3\",\n\"1x2\"]"),
              HasSubstr("line 3: '1x2' is not a shape"));
  EXPECT_THAT(refusal_of("shapes = [\"1x2x3\"]\ncount = 0"), HasSubstr("line 2: a count of 0"));
  EXPECT_THAT(refusal_of("version = 2\nshapes = [\"1x2x3\"]"), HasSubstr("newer kernel-bench"));
  EXPECT_THAT(refusal_of("tag = \"a\"\nshapes = [1x2x3]", "set.toml"),
              HasSubstr("set.toml, line 2"));
}

TEST_F(Sets, WrittenByListReadBackTheSame) {
  replace_file("table",
               "tag,M,N,K,tA,tB,dtype,result_dtype,batch,epilogue,count\n"
               "\"=a \"\"b\"\", \\c é\",1,2,3,T,N,bf16,f32,4,bias+pow=0.5,7\n"
               "plain,4,5,6,N,N,i8,i8,1,requantize,1\n");
  for (const Words& selection : {Words{"--problems", "table"}, Words{"--tag", "all"}}) {
    for (const std::string file : {"set.toml", "set.csv"}) {
      Words writing = selection;
      writing.insert(writing.end(), {"-o", file});
      list(writing);
      EXPECT_EQ(list({"--problems", file}), list(selection)) << file;
    }
  }
}

TEST_F(Sets, HaveEverySettingAsAKey) {
  EXPECT_THAT(import(R"(
    dtype = "f8E4M3FN"
    weights = "packed"
    [[problems]]
    shapes = ["1+2x4x5"]
    lda = [7, "+3", "+2"]
    beta = -0.5
    count = 2
    [[problems]]
    shapes = ["3x4x5"]
    dtype = "u8"
    weights_in = "a"
    batch = 2
    broadcast = "a"
    alpha = 3)"),
              ElementsAre("3x4x5:NT f8e4m3>f8e4m3 g1+2 packed lda7 beta-0.5 *2",
                          "3x4x5:NT f8e4m3>f8e4m3 g1+2 packed lda8 beta-0.5 *2",
                          "3x4x5:NT u8>i8 b2 packed wA alpha3 bcastA *1"));
  const std::pair<std::string, std::string> cases[] = {
      {"lda = +16", "line 2: lda must be plain digits, or in quotes"},
      {"ldb = 2", "line 1: 1x2x3:NT: ldb is 2, but a stored row has 3"},
      {"weights = true", "line 2: weights must be"},
      {"beta = nan", "line 2: beta is 'nan'"},
      {"groups = [1, 2]", "line 2: groups is '2', but must be counts of rows joined by +"},
  };
  for (const auto& [key, cause] : cases) {
    EXPECT_THAT(refusal_of("shapes = [\"1x2x3\"]\n" + key), HasSubstr(cause));
  }
}

TEST_F(Tables, HaveEverySettingAsAColumn) {
  EXPECT_THAT(import("M;N;K;dtype;LDA;ldb;alpha;beta;weights;groups\n"
                     "4;5;6;fp8;1.024;+2;0,5;-1;Packed;1+3\n4;5;6;torch.uint8;0;6;;;;\n"),
              ElementsAre("4x5x6:NT f8e4m3>f8e4m3 g1+3 packed lda1024 ldb8 alpha0.5 beta-1 *1",
                          "4x5x6:NT u8>i8 *1"));
  EXPECT_THAT(notices_, Not(HasSubstr("not used")));
  // These titles have other meanings too.
  EXPECT_THAT(import("M,N,K,dtype,weights,groups,layers\n4,5,6,i8,30,1,all\n"),
              ElementsAre("4x5x6:NT i8>i8 *1"));
  EXPECT_THAT(notices_, HasSubstr("numbers in the column weights are not used"));
}

TEST_F(Tables, ThatAreColumnMajorExchangeTheSettingsOfAAndB) {
  const std::string table =
      "m,n,k,transA,transB,dtype,lda,ldb,ldc,batch,broadcast,weights,weights_in\n"
      "4,5,6,N,N,f32,4,7,9,2,a,packed,b\n";
  EXPECT_THAT(import(table, {"--column_major"}),
              ElementsAre("5x4x6:NN f32>f32 b2 packed wA lda7 ldc9 bcastB *1"));
  EXPECT_THAT(refusal_of(table), testing::ContainsRegex("line 2: lda is 4, but .*--column_major"));
  EXPECT_EQ(column("lda", {"--problems", "input", "--lda", "+0"}), Words{"6"});
}

TEST_F(Tables, AreReadAsPeopleSaveThem) {
  const char* const files[] = {
      "M,N,K,tA,tB,dtype,count\n4096,16,512,N,T,bf16,3\n",
      "\xEF\xBB\xBFm;n;k;transA;transB;Data Type;Calls\r\n4.096;16;512;n;t;BF16;3\r\n;;;;;;\r\n",
      "sep=;\nMy \"shapes\n\nK; N; M; layout; precision; count\n512; 16; 4096,0; NT; bfloat16; 3",
      ("M\tN\tK\ta_t\tb_t\tdtype\r4096\t16\t512\tfalse\ttrue\tbf16\r4 096\t16\t512\t0\t1\tbf16\r"
       "M\tN\tK\ta_t\tb_t\tdtype\r4096\t16\t512\t\tyes\ttorch.bfloat16\r"),
      ",M,N,K,dtype,count,\n,\"4,096\",16.0,5.12E2,bf16,3,\n# a remark\n,Total,,,,3,\n",
  };
  for (const char* const file : files) {
    EXPECT_THAT(import(file), ElementsAre("4096x16x512:NT bf16>bf16 *3")) << file;
  }
}

TEST_F(Tables, MayGroupDigitsAndEndWithATotal) {
  EXPECT_THAT(import("layer;M;N;K;dtype\na;7.000;2;3;i8\nb;16;2;3;i8\nTotal;7.016;4;6;\n"),
              ElementsAre("7000x2x3:NT i8>i8 *1", "16x2x3:NT i8>i8 *1"));
  EXPECT_THAT(notices_, HasSubstr("a heading or a total (first at input, line 4)"));
}

TEST_F(Tables, MayBeInAnotherLanguage) {
  const std::string rows = "Name;M;N;K;tA;tB;dtype\na;1;2;3;FAUX;VRAI;i8\nb;4;5;6;WAHR;FALSCH;i8\n";
  for (const char* const total : {"Summe;5;;;;;", "Somme:;5;7;9;0;0;", "Yhteensä;5;7;9;;;"}) {
    EXPECT_THAT(import(rows + total), ElementsAre("1x2x3:NT i8>i8 *1", "4x5x6:TN i8>i8 *1"))
        << total;
  }
  // Sizes may well be the sums of those before.
  EXPECT_EQ(import(rows + "c;5;7;9;N;N;i8").size(), 3U);
  EXPECT_EQ(import("M,N,K\n1,1,1\n2,2,2\n3,3,3\n", {"--dtype", "i8"}).size(), 3U);
}

TEST_F(Tables, OfCutlassGiveEachMatrixsOrder) {
  EXPECT_THAT(import("OperationKind,Operation,m,n,k,A,B,C,D,batch_count,accum\n"
                     "gemm,one,1,2,3,f16:row,f16:row,f16:row,f16:row,1,f32\n"
                     "gemm,two,1,2,3,f16:row,f16:row,f16:row,f16:row,1,f16\n"
                     "gemm,three,1,2,3,bf16:column,bf16:row,void:row,f32:row,4,f32\n"
                     "gemm,four,1,2,3,s8:row,s8:column,s32:column,s32:column,1,s32\n"
                     "spgemm,five,7,8,9,f16:row,f16:row,f16:row,f16:row,1,f32\n"),
              ElementsAre("1x2x3:NN f16>f16 *1", "1x2x3:TN bf16>f32 b4 *1", "2x1x3:NT i8>i32 *1"));
  EXPECT_THAT(notices_, HasSubstr("skipped 1 call: a sparse"));
  EXPECT_THAT(notices_, HasSubstr("in 1 call: a reduced compute type"));
}

TEST_F(Tables, WithCublasNamesAreColumnMajorWithOrWithoutTheOption) {
  for (const Words& options : {Words(), Words{"--column_major"}}) {
    EXPECT_THAT(import("Op(A), Op(B), M, N, K, A, B, C\n"
                       "CUBLAS_OP_T, CUBLAS_OP_N, 1, 2, 3, CUDA_R_16BF, CUDA_R_16BF, CUDA_R_32F\n"
                       "HIPBLAS_OP_N, HIPBLAS_OP_N, 4, 5, 6, HIP_R_8I, HIP_R_8I, HIP_R_32I\n",
                       options),
                ElementsAre("2x1x3:NT bf16>f32 *1", "5x4x6:NN i8>i32 *1"));
  }
  EXPECT_THAT(import("B,M,N,K,dtype\n4,1,2,3,i8\n"), ElementsAre("1x2x3:NT i8>i8 b4 *1"));
}

TEST_F(Tables, OfATunerHaveABiasAndAResultType) {
  EXPECT_THAT(import("gfx,M,N,K,bias,dtype,outdtype,epilogue\n"
                     "x,1,2,3,True,torch.float16,torch.float32,relu\n"
                     "y,1,2,3,True,torch.float16,torch.float32,relu\n"
                     "x,1,2,3,False,torch.float16,torch.float16,\n"),
              ElementsAre("1x2x3:NT f16>f32 bias+relu *1", "1x2x3:NT f16>f16 *1"));
}

TEST_F(Tables, SayWhatTheyAssumeAndMayBeColumnMajor) {
  EXPECT_EQ(import("M,N,K,colour\n1,2,3,red\n").size(), 4U);
  EXPECT_THAT(notices_, HasSubstr("columns not used: colour"));
  EXPECT_THAT(notices_, HasSubstr("so it is NT"));
  EXPECT_THAT(import("m,n,k,transA,transB\n1,2,3,T,N\n", {"--column_major", "--dtype", "f32"}),
              ElementsAre("2x1x3:NT f32>f32 *1"));
}

TEST_F(Tables, OfResultsKeepEachCountOnce) {
  const std::string results =
      "tag,name,M,N,K,dtype,tA,tB,arithmetic_intensity,backend,result_dtype,batch,epilogue,count\n"
      "t,x,1,2,3,bf16,N,T,1,native,f32,4,relu,7\n"
      "t,x,1,2,3,bf16,N,T,1,onednn,f32,4,relu,7\n"
      "t,x,1,2,3,f16,N,T,1,native,f32,4,relu,7\n";
  EXPECT_THAT(import(results),
              ElementsAre("1x2x3:NT bf16>f32 b4 relu *7", "1x2x3:NT f16>f32 b4 relu *7"));
  EXPECT_THAT(import(results, {"--dtype", "i8"}), ElementsAre("1x2x3:NT i8>i32 b4 relu *7"));
}

TEST_F(Tables, OfIreeKernelBenchmarkShowResultTypesAndDynamicSizes) {
  EXPECT_THAT(
      import("tag,name,M,N,K,dtype,tA,tB,arithmetic_intensity\n"
             "a,x,128,128,128,f16,N,T,32.0\n"
             "a,x,128,128,128,i8,N,T,85.3333\n"
             "a,x,128,128,128,f8E4M3FNUZ,N,T,42.6667\n"
             "a,gemm_D_128_128_bf16_f32_D=128,-9223372036854775808,128,128,bf16,N,N,42.6667\n"),
      ElementsAre("128x128x128:NT f16>f32 *1", "128x128x128:NT i8>i8 *1",
                  "128x128x128:NT f8e4m3fnuz>f32 *1", "128x128x128:NN bf16>bf16 *1"));
}

TEST_F(Tables, AreNarrowedByTheirOwnTagsAndJoinedByTheCatalogues) {
  const std::string table = "set,M,N,K,dtype\ntrain,1,2,3,i8\nserve,1,2,3,i8\nserve,4,5,6,i8\n";
  EXPECT_THAT(import(table), ElementsAre("1x2x3:NT i8>i8 *2", "4x5x6:NT i8>i8 *1"));
  EXPECT_THAT(import(table, {"--tag", "train"}), ElementsAre("1x2x3:NT i8>i8 *1"));
  EXPECT_EQ(import(table, {"--tag", "square"}).size(), 30U);
}

TEST_F(Tables, AreRefusedWithTheLine) {
  const std::pair<std::string, std::string> cases[] = {
      {"M,N,K\n1,2,3\n\n1,two,3\n", "line 4: N is 'two'"},
      {"M,N,K\n1,2.5,3\n", "line 2: N is '2.5', which is not a whole number"},
      {"M,N,K\n1,,3\n", "line 2: N is empty"},
      {"M,N,K\n-1,2,3\n", "line 2: M is -1"},
      {"M,N,K\n4,096,2,3\n", "line 2: 4 cells under a header of 3"},
      {"M,N,K\n1,2,3\n1,2", "line 3: the file is cut short"},
      {"M,N,K\n1,2,\"3\n4,5,6\n", "line 2: a quote is never closed"},
      {"M;N;K\n1.000;2;3\n", "may mean 1 or 1000"},
      {"M,N,K,tA\n1,2,3,maybe\n", "line 2: 'maybe' is no transpose flag"},
      {"M,N,K,count\n1,2,3,-4\n", "line 2: a count of -4"},
      {"M,N,K\n1,2,99999999999999999999999\n", "too large"},
      {"M,N,K,m\n1,2,3,4\n", "2 columns named M"},
      {"M,N,depth\n1,2,3\n", "lacks the column K"},
      {"M,N,K\n", "holds no GEMM"},
      {std::string("\xFF\xFEM\0,\0", 6), "UTF-16"},
      {"tag,M,N,K\ngr\xF6\xDF,1,2,3\n", "line 2: the byte 0xF6 is not UTF-8"},
      {"\n", "is empty"},
  };
  for (const auto& [file, cause] : cases) EXPECT_THAT(refusal_of(file, "a.csv"), HasSubstr(cause));
  EXPECT_THAT(refusal_of("Dear reader,\n"), HasSubstr("none of the known formats"));
  EXPECT_THAT(refusal({"--problems", "/dev/zero"}), HasSubstr("not text"));
}

TEST_F(Tables, MayBeAPlainListOfShapes) {
  EXPECT_THAT(
      import("# mine\n1x2x3\n\n4x5x6:TN  # second\n1x2x3\n1+2x3x4", {"--dtype", "f32"}),
      ElementsAre("1x2x3:NT f32>f32 *2", "4x5x6:TN f32>f32 *1", "3x3x4:NT f32>f32 g1+2 *1"));
}

}  // namespace
}  // namespace kb
