#include "sample_rows.h"

namespace kb {
namespace {

class DiffTest : public ProgramTest {
 protected:
  using Rows = std::vector<ResultRow>;

  Outcome diff(const Rows& before, const Rows& after, std::vector<std::string> options = {}) {
    write_results("old.csv", before);
    write_results("new.csv", after);
    options.insert(options.begin(), {"diff", "old.csv", "new.csv"});
    return run(options);
  }
};

ResultRow with_control(ResultRow row, double ratio, const std::string& control = "c1") {
  row.control = control;
  row.control_ratio = ratio;
  row.control_noise_percent = 1;
  return row;
}

TEST_F(DiffTest, GivesEveryVerdictWorstFirst) {
  ResultRow changed = sample_row(3, 130);
  changed.code_hash = std::string(32, 'b');
  const Outcome outcome = diff(
      {sample_row(1), sample_row(2), sample_row(3), sample_row(4), sample_row(5), sample_row(6),
       with_status(sample_row(7), Status::crashed), sample_row(9)},
      {sample_row(1, 101), sample_row(2, 80), changed, sample_row(4, 105),
       with_status(sample_row(5), Status::wrong), sample_row(7), sample_row(8), sample_row(9, 120)},
      {"--format", "csv"});
  EXPECT_EQ(outcome.exit_code, 3);
  std::vector<std::string> verdicts;
  for (CsvRecord& row : parse_records(outcome.out)) {
    verdicts.push_back(row["name"].substr(5, 1) + ' ' + row["verdict"] + ' ' + row["code_changed"]);
  }
  EXPECT_THAT(verdicts,
              testing::ElementsAre("5 newly failing false", "6 missing ", "3 slower true",
                                   "9 slower false", "4 inconclusive false", "2 faster false",
                                   "7 fixed false", "8 added ", "1 same false"));
}

TEST_F(DiffTest, ExitCodes) {
  const Rows before = {sample_row(8)};
  EXPECT_EQ(diff(before, {sample_row(8, 105)}).exit_code, 0);
  EXPECT_EQ(diff(before, {sample_row(8, 120)}).exit_code, 1);
  EXPECT_EQ(diff(before, {sample_row(8, 120)}, {"--threshold", "25"}).exit_code, 0);
  EXPECT_EQ(diff(before, before, {"--threshold=-1"}).exit_code, 2);
  EXPECT_EQ(diff(before, {sample_row(16)}).exit_code, 2);
  EXPECT_EQ(diff(before, {}).exit_code, 2);
  const Rows unsupported = {with_status(sample_row(8), Status::unsupported)};
  EXPECT_EQ(diff(before, unsupported).exit_code, 3);
  EXPECT_EQ(diff(unsupported, unsupported).exit_code, 2);
}

TEST_F(DiffTest, TheControlCancelsDriftInBothDirections) {
  const Rows before = {with_control(sample_row(8), 2)};
  const Rows drifted = {with_control(sample_row(8, 130), 2)};
  const Outcome outcome = diff(before, drifted, {"--format", "csv"});
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_EQ(parse_records(outcome.out).at(0)["raw_change_percent"], "30");
  EXPECT_EQ(parse_records(outcome.out).at(0)["corrected_change_percent"], "0");
  EXPECT_EQ(diff(before, drifted, {"--no_correction"}).exit_code, 1);
  EXPECT_EQ(diff(before, {with_control(sample_row(8, 110), 2.4)}).exit_code, 1);
  EXPECT_THAT(diff(before, {with_control(sample_row(8), 9, "c2")}).out,
              HasSubstr("share no control"));
}

TEST_F(DiffTest, ACorrectionAloneRaisesNoAlarm) {
  const Rows before = {with_control(sample_row(8), 2)};
  for (const double ratio : {2.274, 4.0, 1.0}) {
    EXPECT_THAT(diff(before, {with_control(sample_row(8, 100.2), ratio)}).out,
                HasSubstr("Overall: inconclusive"));
  }
  EXPECT_EQ(diff(before, {with_control(sample_row(8, 130), 5.2)}).exit_code, 1);
}

ResultRow quiet_row(double microseconds, double gigahertz) {
  ResultRow row = with_control(sample_row(8, microseconds), microseconds * gigahertz / 200);
  row.quiet_samples = 100;
  row.issue_width = 7.8;
  row.cycles = 1e3 * microseconds * gigahertz;
  row.cycles_noise_percent = 1;
  return row;
}

TEST_F(DiffTest, QuietRowsAreJudgedInCycles) {
  EXPECT_THAT(diff({quiet_row(100, 4)}, {quiet_row(111, 3.6)}).out, HasSubstr("Overall: same"));
  EXPECT_EQ(diff({quiet_row(100, 4)}, {quiet_row(106, 4.23)}).exit_code, 1);
}

TEST_F(DiffTest, ARowWithoutQuietSamplesMustChangeByMore) {
  const auto busy_row = [](double microseconds) {
    ResultRow row = quiet_row(microseconds, 4 / 1.1);  // The control lost a tenth.
    row.quiet_samples = 0;
    row.issue_width = 4.8;
    row.cycles.reset();
    return row;
  };
  EXPECT_THAT(diff({quiet_row(100, 4)}, {busy_row(140)}).out,
              testing::AllOf(HasSubstr("Overall: inconclusive"), HasSubstr("no quiet samples")));
  EXPECT_EQ(diff({quiet_row(100, 4)}, {busy_row(200)}).exit_code, 1);
}

TEST_F(DiffTest, TheChangeOfMethodNeitherRaisesAnAlarmNorHidesOne) {
  for (const char* control : {"c1", "another"}) {
    ResultRow old = with_control(sample_row(8, 230), 2.02, control);
    old.min_microseconds = 97;
    EXPECT_THAT(diff({old}, {quiet_row(100, 4)}).out,
                testing::AllOf(HasSubstr("change of method"), Not(HasSubstr("faster")),
                               Not(HasSubstr("slower"))));
    EXPECT_EQ(diff({quiet_row(100, 4)}, {old}).exit_code, 0);
    EXPECT_EQ(diff({old}, {quiet_row(130, 4)}).exit_code, 1) << control;
  }
}

TEST_F(DiffTest, TheSummaryNamesTheSlowerRows) {
  EXPECT_THAT(
      diff({sample_row(8), sample_row(9)}, {sample_row(8, 120), sample_row(9, 50)}).out,
      testing::ContainsRegex("Overall: slower .* Slower: gemm_8_8_8_i8_i32_tB .20.0%.* -22.5%"));
}

TEST_F(DiffTest, WhatMovedCoresCanExplainIsInconclusive) {
  const auto placed = [](double microseconds, double latency) {
    Rows rows = {sample_row(256, microseconds)};
    rows[0].core_latency_nanoseconds = latency;
    return rows;
  };
  const Outcome moved = diff(placed(10, 85), placed(13, 390));
  EXPECT_THAT(moved.out,
              testing::AllOf(HasSubstr("nearer cores"), HasSubstr("Overall: inconclusive")));
  EXPECT_THAT(diff(placed(10, 390), placed(10, 85)).out, HasSubstr("Overall: inconclusive"))
      << "nearer cores may hide a slowdown";
  EXPECT_EQ(diff(placed(10, 85), placed(20, 390)).exit_code, 1);
  EXPECT_EQ(diff(placed(10, 85), placed(11.2, 95)).exit_code, 1);
  EXPECT_EQ(diff(placed(1000, 85), placed(1250, 390)).exit_code, 1);
}

TEST_F(DiffTest, ModesArePairedOnlyOnPurpose) {
  const Rows before = {with_control(sample_row(8), 2)};
  std::map<std::string, ResultRow> others;
  const auto other = [&](const char* column) -> ResultRow& {
    return others[column] = with_control(sample_row(8, 200), 2, "c2");
  };
  other("result_dtype").entry.problem.c.format = Dtype::i32;
  other("threads").threads = 1;
  other("cache").cache = "cold";
  other("backend").backend = "onednn";
  for (const auto& [column, row] : others) {
    const Outcome refused = diff(before, {row});
    EXPECT_EQ(refused.exit_code, 2);
    EXPECT_THAT(refused.err, HasSubstr("--across " + column));
    EXPECT_EQ(diff(before, {row}, {"--across", column}).exit_code, 1) << column;
  }
  EXPECT_THAT(diff(before, before, {"--across", "colour"}).err, HasSubstr("the choices are"));
}

TEST_F(DiffTest, SettingsArePairedOnlyOnPurpose) {
  const std::pair<std::string, std::string> settings[] = {
      {"groups", "5+0+3"}, {"weights", "packed"}, {"lda", "24"}, {"ldb", "24"},
      {"ldc", "24"},       {"alpha", "-2"},       {"beta", "1"}};
  for (const auto& [key, value] : settings) {
    ResultRow row = sample_row(8, 200);
    field_named(key).parse(value, row.entry.problem);
    const Outcome refused = diff({sample_row(8)}, {row});
    EXPECT_EQ(refused.exit_code, 2);
    EXPECT_THAT(refused.err, HasSubstr(fmt::format("differ in {0}: default against {1}. Rows that "
                                                   "differ so are paired only with --across {0}.",
                                                   key, value)));
    EXPECT_THAT(diff({sample_row(8)}, {row}, {"--across", key}).out,
                testing::AllOf(HasSubstr("Overall: slower"),
                               HasSubstr(fmt::format("{} default -> {}", key, value))));
    const Rows both = {sample_row(8), row};
    const std::vector<CsvRecord> records = parse_records(diff(both, both, {"--format", "csv"}).out);
    EXPECT_EQ(records.at(1).at("verdict"), "same");
    EXPECT_EQ(records.at(1).at(key), value);
  }
}

TEST_F(DiffTest, NamesEveryColumnThatKeepsRowsApart) {
  ResultRow row = sample_row(8);
  row.cache = "weights";
  row.entry.problem.weights_in = Input::a;
  row.entry.problem.a.constant = true;
  EXPECT_THAT(diff({sample_row(8)}, {row}).err, HasSubstr("only with --across cache,weights."));
  EXPECT_THAT(
      diff({sample_row(8)}, {row}, {"--across", "cache,weights", "--format", "json"}).out,
      testing::AllOf(
          HasSubstr(R"("verdict": "same")"), Not(HasSubstr("only with")),
          HasSubstr(R"("groups": null, "weights": "packed", "weights_in": "a", "lda": 8)")));
}

TEST_F(DiffTest, SaysWhenAnotherOperandWasCold) {
  Rows rows = {sample_row(8), sample_row(8)};
  rows[0].cache = rows[1].cache = "weights";
  rows[1].entry.problem.weights_in = Input::a;
  EXPECT_THAT(diff({rows[0]}, {rows[1]}).out, HasSubstr("another operand came from memory"));
}

TEST_F(DiffTest, TwoBackendsOfOneFile) {
  Rows rows = {sample_row(8), sample_row(8, 150)};
  rows[1].backend = "onednn";
  EXPECT_THAT(diff(rows, rows, {"--across", "backend"}).err, HasSubstr("--old_backend"));
  const Outcome outcome = diff(rows, rows, {"--old_backend", "native", "--new_backend", "onednn"});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.out, HasSubstr("native -> onednn"));
}

TEST_F(DiffTest, SaysWhenHostsDiffer) {
  ResultRow elsewhere = sample_row(8);
  elsewhere.host = "ffff0000";
  EXPECT_THAT(diff({sample_row(8)}, {elsewhere}).out, HasSubstr("0123abcd against ffff0000"));
}

TEST_F(DiffTest, ARepeatedRowCannotHideAFailure) {
  EXPECT_EQ(diff({sample_row(8), sample_row(8)}, {sample_row(8)}).exit_code, 0);
  EXPECT_EQ(
      diff({sample_row(8)}, {sample_row(8), with_status(sample_row(8), Status::wrong)}).exit_code,
      3);
}

TEST_F(DiffTest, AForeignFileIsJudgedOnTheThresholdAlone) {
  replace_file("iree.csv",
               "index,tag,name,vmfb_hash,M,N,K,dtype,tA,tB,mean_microseconds,arithmetic_intensity,"
               "tflops,ok\n"
               "0,square,gemm_96_96_96_i8_i32_tB,ab,96,96,96,i8,N,T,100.0,64.0,0.0177,True\n");
  for (const auto& [time, exit_code] : {std::pair(105.0, 0), std::pair(105.1, 1)}) {
    write_results("new.csv", Rows{sample_row(96, time)});
    const Outcome outcome = run({"diff", "iree.csv", "new.csv"});
    EXPECT_EQ(outcome.exit_code, exit_code);
    EXPECT_THAT(outcome.out, HasSubstr("threshold alone"));
  }
}

TEST_F(DiffTest, LabelsStayTextInEveryFormat) {
  ResultRow row = sample_row(8);
  row.backend = "=a|<b>\"_x_";
  const auto shown = [&](const char* format) {
    return diff({row}, {row}, {"--format", format}).out;
  };
  EXPECT_THAT(shown("markdown"), HasSubstr(R"(| gemm_8_8_8_i8_i32_tB | =a\|\<b\>"\_x\_ |)"));
  EXPECT_THAT(shown("json"), HasSubstr(R"("backend": "=a|<b>\"_x_", "threads": 2,)"));
  EXPECT_EQ(parse_records(shown("csv")).at(0)["backend"], "'" + row.backend);
}

}  // namespace
}  // namespace kb
