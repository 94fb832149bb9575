#include <random>

#include "sample_rows.h"

namespace kb {
namespace {

const std::string kIreeHeader =
    "index,tag,name,vmfb_hash,M,N,K,dtype,tA,tB,mean_microseconds,arithmetic_intensity,tflops,ok";

CsvRecord written(const ResultRow& row) { return parse_records(result_text({&row, 1})).at(0); }

TEST(ResultCsv, StartsWithTheColumnsOfIreeKernelBenchmark) {
  EXPECT_THAT(result_header(), testing::StartsWith(kIreeHeader + ','));
  CsvRecord record = written(sample_row(128, 51));
  EXPECT_EQ(record["name"], "gemm_128_128_128_i8_i32_tB");
  EXPECT_EQ(record["mean_microseconds"], "51.0000");
  EXPECT_EQ(record["arithmetic_intensity"], "85.3333");
  EXPECT_EQ(record["tflops"], "0.08224");
  EXPECT_EQ(record["gb_per_second"], "0.9638");
  EXPECT_EQ(record["ok"], "True");
  EXPECT_EQ(record["speedup"], "");
  EXPECT_EQ(written(sample_row(1024, 952))["tflops"], "2.2558");
}

TEST(ResultCsv, ARowThatIsNotOkHasNoTime) {
  CsvRecord record = written(with_status(sample_row(8), Status::wrong));
  EXPECT_EQ(record["ok"], "False");
  EXPECT_EQ(record["status"], "wrong");
  EXPECT_EQ(record["mean_microseconds"], "nan");
  EXPECT_EQ(record["tflops"], "nan");
}

TEST(ResultCsv, TextStaysTextOnOneLine) {
  ResultRow row = sample_row(8);
  row.backend = "=cmd|' /c calc'!A1";
  row.note = "error: \"x\",\nline 2";
  EXPECT_EQ(written(row)["backend"], "'" + row.backend);
  EXPECT_EQ(written(row)["note"], "error: \"x\", line 2");
  EXPECT_EQ(parse_results(result_text({&row, 1}), "f").at(0).backend, row.backend);
}

TEST(ResultCsv, RandomRowsSurviveWritingAndReading) {
  std::mt19937 random(1);
  const auto amount = [&] { return std::exp(std::uniform_real_distribution(-5.0, 15.0)(random)); };
  const auto text = [&] {
    std::string letters = "x";
    while (random() % 8 != 0) letters.insert(0, 1, "a,;\"'=#-@+"[random() % 10]);
    return letters;
  };
  std::vector<ResultRow> rows;
  for (int i = 0; i < 300; ++i) {
    ResultRow& row = rows.emplace_back(sample_row(1 + random() % 9000, amount()));
    Problem& problem = row.entry.problem;
    problem.set_dtype(kOperandDtypes[random() % 5]);
    problem.c.format = random() % 2 == 0 ? problem.dtype() : problem.accumulator();
    problem.batch = 1 + random() % 3;
    problem.a.transposed = random() % 2 == 0;
    if (random() % 2 == 0) problem.epilogue = parse_epilogue("bias+relu");
    row.status = static_cast<Status>(random() % 2 == 0 ? 0 : random() % 6);
    row.entry.tag = text();
    row.backend = text();
    row.note = text();
    row.control_ratio = amount();
    row.rms_error = amount() * 1e-12;
  }
  const std::vector<ResultRow> back = parse_results(result_text(rows), "f");
  EXPECT_EQ(result_text(back), result_text(rows));
  for (size_t i = 0; i < rows.size(); ++i) {
    EXPECT_EQ(back.at(i).entry.problem, rows[i].entry.problem);
  }
}

TEST(ResultCsv, OnlyTheIntensityTellsAForeignRowsResultType) {
  const auto rows =
      parse_results(kIreeHeader +
                        "\n0,a,gemm_96_96_96_f16_f32_tB,ab,96,96,96,f16,N,T,9.0,32.0,0.1966,True"
                        "\n1,a,gemm_96_96_96_f16_f32_tB,ab,96,96,96,f16,N,T,9.0,24.0,0.1966,True"
                        "\n2,a,gemm_1_1_9000_i8_i32_tB,ab,1,1,9000,i8,N,T,9.0,0.9999,0.002,True"
                        "\n3,a,gemm_1_1_9000_i8_i32_tB,ab,1,1,9000,i8,N,T,0.0,0.9998,0.0,False\n",
                    "f");
  EXPECT_EQ(rows.at(0).entry.problem.result(), Dtype::f16);
  EXPECT_EQ(rows.at(1).entry.problem.result(), Dtype::f32);
  EXPECT_EQ(rows.at(2).entry.problem.result(), Dtype::i8);
  EXPECT_EQ(rows.at(3).entry.problem.result(), Dtype::i32);
  EXPECT_EQ(rows.at(3).status, Status::error);
}

TEST(ResultCsv, ARowWhoseIntensityCannotTellFollowsItsFile) {
  const std::string unclear = "8192,1,28672,f16,N,T,900,0.9998\n";
  const auto result_with = [&](const std::string& more, const std::string& name) {
    const std::string header = "M,N,K,dtype,tA,tB,mean_microseconds,arithmetic_intensity\n";
    return parse_results(header + unclear + more, name).at(0).entry.problem.result();
  };
  EXPECT_EQ(result_with("96,96,96,f16,N,T,9,24.0\n", "f.csv"), Dtype::f32);
  EXPECT_EQ(result_with("96,96,96,f16,N,T,9,32.0\n", "f.csv"), Dtype::f16);
  EXPECT_EQ(result_with("", "iree_gemm.csv"), Dtype::f16);
  EXPECT_EQ(result_with("", "iree_gemm_raw_accumulators.csv"), Dtype::f32);
}

TEST(ResultCsv, ADynamicSizeIsTheRuntimeOneButNotTheStaticProblem) {
  const std::string text =
      kIreeHeader +
      ",runtime_dim\n"
      "0,a,gemm_D_96_96_i8_i32_tB_D=96,ab,SIZE,96,96,i8,N,T,9.0,32.0,0.1966,True,96\n"
      "1,a,gemm_96_96_96_i8_i32_tB,ab,96,96,96,i8,N,T,9.0,32.0,0.1966,True,\n";
  for (const char* size : {"-9223372036854775808", "-9.22337E+18"}) {
    const auto rows = parse_results(replaced(text, "SIZE", size), "f");
    EXPECT_EQ(rows.at(0).entry.problem, rows.at(1).entry.problem);
    EXPECT_EQ(rows.at(0).entry.problem.result(), Dtype::i32);
    EXPECT_NE(identity_of(rows.at(0)), identity_of(rows.at(1)));
  }
}

TEST(ResultCsv, ReadsWhatASpreadsheetSaved) {
  const std::vector rows = {sample_row(64, 1.234), sample_row(512, 1234.5),
                            with_status(sample_row(8), Status::crashed)};
  const std::string clean = result_text(rows);
  std::string saved = replaced(replaced(replaced(clean, ",", ";"), ".", ","), "\n", "\r\n;;\r\n");
  saved = "\xEF\xBB\xBFTuesday's run;;\r\n\r\n" +
          replaced(replaced(saved, "True", "WAHR"), "False", "FALSE");
  EXPECT_EQ(result_text(parse_results(saved, "f")), clean);

  const auto reordered =
      parse_results("OK,Mean_Microseconds,tb,ta,DType,K,N,M\nTRUE,2.5,t,n,I8,3,2,1\n", "f");
  EXPECT_EQ(reordered.at(0).name(), "gemm_1_2_3_i8_i32_tB");
  EXPECT_EQ(reordered.at(0).mean_microseconds, 2.5);
}

TEST(ResultCsv, SettingsSurviveASpreadsheet) {
  const std::vector<ResultRow> rows = parse_results(
      "M;N;K;dtype;tA;tB;mean_microseconds;groups;lda;ldb;alpha;beta\n"
      "8;16;1100;f32;N;T;2,5;5+0+3;1.116;+16;0,5;-1,25\n",
      "f.csv");
  EXPECT_EQ(rows.at(0).name(),
            "gemm_8_16_1100_f32_f32_tB_g5+0+3_lda1116_ldb1116_alpha0.5_beta-1.25");
}

TEST(ResultCsv, BadCellsAreNamedWithTheirLine) {
  const std::string clean = result_text(std::vector{sample_row(64)});
  const auto error_with = [&](const std::string& from, const std::string& to) {
    return error_from([&] { parse_results(replaced(clean, from, to), "f.csv"); });
  };
  EXPECT_THAT(error_with(",True,", ",maybe,"), HasSubstr("f.csv, line 2: ok is 'maybe'"));
  EXPECT_THAT(error_with(",i8,N", ",f8,N"), HasSubstr("line 2: dtype is 'f8'"));
  EXPECT_THAT(error_with(",64,64,64,i8", ",0,64,64,i8"), HasSubstr("line 2: M is 0"));
  EXPECT_THAT(error_with("T,100.0000", "T,-1"), HasSubstr("line 2: mean_microseconds is '-1'"));
  EXPECT_THAT(error_with("T,100.0000", "T,"), HasSubstr("line 2: the row is ok, but"));
}

TEST(ResultCsv, AFileCutAnywhereInARowIsRefused) {
  const std::string clean = result_text(std::vector{sample_row(64)});
  for (size_t size = result_header().size() + 1; size + 1 < clean.size(); ++size) {
    EXPECT_THAT(error_from([&] { parse_results(clean.substr(0, size), "f"); }),
                HasSubstr("cut short"));
  }
}

}  // namespace
}  // namespace kb
