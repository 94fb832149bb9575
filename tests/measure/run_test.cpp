#include <fmt/core.h>

#include <csignal>
#include <thread>

#include "check/faulty.h"
#include "machine/machine.h"
#include "program.h"
#include "support/process.h"

namespace kb {
namespace {

bool soon(const std::function<bool()>& condition) {
  for (int i = 0; i < 3000 && !condition(); ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return condition();
}

class Running : public ProgramTest {
 protected:
  static std::vector<std::string> quick(std::vector<std::string> more) {
    more.insert(more.end(), {"--dtype", "f32", "--iterations", "1"});
    return more;
  }

  std::vector<CsvRecord> rows_of(const std::vector<std::string>& arguments,
                                 const std::vector<std::string>& environment = {}) {
    const Outcome outcome = run(arguments, environment);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return parse_records(outcome.out);
  }
};

TEST_F(Running, PeaksAreKeptUnlessTheyComeFromAnotherPlacementOfTheCores) {
  const auto provenance = [&] {
    run(quick({"--shape", "8x8x8", "--threads", "1", "-o", "rows.csv"}),
        {"XDG_CACHE_HOME=" + folder_.string()});
    return read_file("rows.csv.json");
  };
  // Peaks from a busy moment are not kept, so this may take several runs.
  for (int attempt = 0; attempt < 30 && !exists(Path("kernel-bench/peaks")); ++attempt) {
    provenance();
  }
  const auto keep_peaks = [](const std::string& latency) {
    replace_file(*std::filesystem::directory_iterator("kernel-bench/quiet"), "latencies 1e-7\n");
    replace_file(
        *std::filesystem::directory_iterator("kernel-bench/peaks"),
        R"({"operations_per_second": {"i8": 123456789012, "bf16": 2e11}, "bandwidths": [], "core_latency_seconds": )" +
            latency + "}");
  };
  keep_peaks("1.1e-7");
  EXPECT_THAT(provenance(), HasSubstr("123456789012"));
  EXPECT_THAT(provenance(), testing::AllOf(HasSubstr(R"("u8": 123456789012)"),
                                           HasSubstr(R"("f8e5m2": 200000000000)")))
      << "types without a stored peak take a related one";
  run_command(quick({"taskset", "-c", std::to_string(this_machine().cpus[0]), kProgram, "--shape",
                     "8x8x8", "--threads", "3", "-o", "rows.csv"}),
              {"XDG_CACHE_HOME=" + folder_.string()});
  EXPECT_THAT(read_file("rows.csv.json"), HasSubstr("123456789012")) << "3 threads on 1 CPU";
  keep_peaks("4e-7");
  EXPECT_THAT(provenance(), Not(HasSubstr("123456789012")));
}

TEST_F(Running, ResumingMeasuresAgainWhereAnotherOperandWasCold) {
  for (const char* operand : {"b", "a"}) {
    run(quick({"--shape", "8x64x64", "--cache", "weights", "--weights_in", operand, "--resume",
               "-o", "rows.csv"}));
    EXPECT_THAT(parse_records(read_file("rows.csv")),
                testing::ElementsAre(testing::Contains(testing::Pair("weights_in", operand))));
  }
}

TEST_F(Running, APauseIsNeitherTimeNorATimeOut) {
  const auto rows = rows_of({"--dtype", "f32", "--shape", "200x200x200", "--backend",
                             faulty("paused"), "--iterations", "1", "--timeout", "0.7", "-o", "-"});
  EXPECT_EQ(rows.at(0).at("status"), "ok");
  EXPECT_LT(std::stod(rows.at(0).at("median_microseconds")), 0.7e6);
}

TEST_F(Running, AnInterruptedRunWithOtherColumnsIsResumedUnderTodaysHeader) {
  const auto arguments = quick({"--shape", "4x4x4", "5x5x5", "6x6x6", "--backend", kFaultyLibrary,
                                "-o", "out.csv", "--resume"});
  run(arguments);
  std::filesystem::rename("out.csv.json", "out.csv.partial.json");
  std::filesystem::remove("out.csv");
  replace_file("out.csv.partial",
               "index,tag,name,M,N,K,dtype,tA,tB,mean_microseconds,target,backend,threads,cache\n" +
                   fmt::format("0,custom,,4,4,4,f32,N,T,7.0,host_cpu,{},{},hot\n", kFaultyLibrary,
                               this_machine().cores));
  Launch launch{{kProgram}, {"FAULT=hang", "FAULT_M=6"}};
  launch.arguments.insert(launch.arguments.end(), arguments.begin(), arguments.end());
  const Child program(launch);
  ASSERT_TRUE(soon([] { return exists(Path("hanging")); })) << program.output();
  const auto rows = parse_records(read_file("out.csv.partial"));
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_EQ(rows[0].at("mean_microseconds"), "7.0000");
  EXPECT_EQ(rows[1].at("M"), "5");
}

TEST_F(Running, TheMainJobWritesCheckedRowsAndProvenance) {
  const Outcome outcome =
      run({"--dtype", "i8", "--config-regex", "gemm_(128_128_128|256_256_256)"});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("2 problems on 1 backend"));
  EXPECT_THAT(outcome.out, HasSubstr("2 rows checked and ok"));
  const auto rows = parse_records(read_file("results/latest.csv"));
  ASSERT_EQ(rows.size(), 2U);
  const CsvRecord& row = rows[0];
  EXPECT_EQ(row.at("name"), "gemm_128_128_128_i8_i32_tB");
  EXPECT_EQ(row.at("backend"), "native");
  EXPECT_EQ(row.at("ok"), "True");
  EXPECT_EQ(row.at("rms_error"), "0");
  EXPECT_THAT(row.at("vmfb_hash"), testing::MatchesRegex("[0-9a-f]{32}"));
  EXPECT_NE(row.at("quiet_samples"), "");
  for (const char* column : {"median_microseconds", "tail_microseconds", "noise_percent",
                             "processes", "roofline_percent", "control_ratio"}) {
    EXPECT_GT(std::stod(row.at(column)), 0) << column;
  }
  const Path csv = canonical(Path("results/latest.csv"));
  EXPECT_THAT(outcome.out, HasSubstr(csv.filename().string()));
  EXPECT_THAT(read_file(csv.string() + ".json"), HasSubstr(row.at("host")));
}

TEST_F(Running, RepeatedBackendsAreNumberedAndPairedAlsoThroughAnotherBuild) {
  std::filesystem::copy_file(kProgram, "other build");
  const auto rows = rows_of({"--dtype", "f32", "--shape", "16x16x16", "--backend", "native",
                             "--backend", "native", "--backend",
                             "native:exe=./other build,label=old", "--iterations", "9", "-o", "-"});
  ASSERT_EQ(rows.size(), 3U);
  EXPECT_EQ(rows[1].at("backend"), "native#2");
  EXPECT_EQ(rows[2].at("backend"), "old");
  EXPECT_EQ(rows[0].at("speedup"), "");
  EXPECT_EQ(rows[2].at("vmfb_hash"), rows[0].at("vmfb_hash"));
  EXPECT_EQ(rows[2].at("samples"), "9");
  EXPECT_NEAR(
      std::stod(rows[2].at("speedup")),
      std::stod(rows[0].at("median_microseconds")) / std::stod(rows[2].at("median_microseconds")),
      0.01);
  EXPECT_LT(std::stod(rows[2].at("speedup_low")), std::stod(rows[2].at("speedup")));
  EXPECT_GT(std::stod(rows[2].at("speedup_high")), std::stod(rows[2].at("speedup")));
}

TEST_F(Running, TheGateFailsOnlyTheSlowerBackend) {
  const auto gate = [&](const std::string& first, const std::string& second) {
    return run(quick({"--shape", "4x4x4", "--threads", "1", "--backend", faulty(first), "--backend",
                      faulty(second), "--fail_if_slower", "5"}));
  };
  const Outcome slower = gate("none", "slow");
  EXPECT_EQ(slower.exit_code, 1) << slower.err;
  EXPECT_THAT(slower.out, HasSubstr("SLOWER gemm_4_4_4_f32_f32_tB on slow"));
  EXPECT_EQ(parse_records(read_file("results/latest.csv")).at(1).at("verdict"), "slower");
  EXPECT_EQ(gate("slow", "none").exit_code, 0);
}

TEST_F(Running, TheGateFailsACandidateThatDeclinesWhatTheBaselineRuns) {
  const Outcome outcome = run({"--dtype", "i8,f32", "--shape", "4x4x4", "--iterations", "1",
                               "--backend", "native", faulty("none"), "--fail_if_slower", "1e6"});
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_THAT(outcome.out, HasSubstr("MISSING gemm_4_4_4_i8_i32_tB on none: the baseline runs it"));
}

TEST_F(Running, AGateThatComparedNothingDoesNotPass) {
  const Outcome outcome = run({"--dtype", "i8", "--shape", "4x4x4", "--iterations", "1",
                               "--backend", faulty("none"), "native", "--fail_if_slower", "5"});
  EXPECT_EQ(outcome.exit_code, 2);
  EXPECT_THAT(outcome.err, HasSubstr("nothing to judge"));
}

TEST_F(Running, AProblemTooLargeForMemoryIsSkippedWithBothSizes) {
  const auto rows = rows_of(quick({"--shape", "4000000x4000000x8", "--shape", "4x4x4", "-o", "-"}));
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_EQ(rows[0].at("status"), "unsupported");
  EXPECT_THAT(rows[0].at("note"),
              testing::MatchesRegex("needs .* TiB of memory; .*iB is available"));
  EXPECT_EQ(rows[1].at("status"), "ok");
  EXPECT_EQ(run(quick({"--shape", "4000000x4000000x8"})).exit_code, 2);
}

TEST_F(Running, TheUsersOpenMpSettingsChangeNothing) {
  const auto arguments = quick({"--shape", "300x300x300", "-o", "-"});
  const auto plain = rows_of(arguments);
  const auto set =
      rows_of(arguments, {"OMP_PROC_BIND=true", "OMP_NUM_THREADS=1", "OMP_THREAD_LIMIT=1"});
  for (const char* column : {"threads", "kernel", "host", "ok"}) {
    EXPECT_EQ(set.at(0).at(column), plain.at(0).at(column));
  }
}

TEST_F(Running, AWorkloadEndsWithItsTotals) {
  replace_file("model.csv", "M,N,K,dtype,count\n8,8,8,f32,1000000\n9,9,9,f32,1\n");
  const Outcome outcome = run({"--problems", "model.csv", "--iterations", "1"});
  EXPECT_THAT(outcome.out,
              testing::ContainsRegex("native +gemm_8_8_8_f32_f32[_tB]* +1000000 .* 100.0%"));
  EXPECT_THAT(outcome.out, HasSubstr("workload time"));
}

class Interrupting : public Running, public testing::WithParamInterface<int> {};

TEST_P(Interrupting, KeepsFinishedRowsAndLeavesNoWorker) {
  const auto arguments = quick({"--shape", "4x4x4", "--shape", "5x5x5", "--shape", "6x6x6",
                                "--backend", kFaultyLibrary, "-o", "out.csv"});
  replace_file("out.csv", "an earlier run");
  Launch launch{{kProgram}, {"FAULT=hang", "FAULT_M=5"}};
  launch.arguments.insert(launch.arguments.end(), arguments.begin(), arguments.end());
  Child program(launch);
  ASSERT_TRUE(soon([] { return exists(Path("hanging")) && !read_file("hanging").empty(); }))
      << program.output();
  program.send_signal(GetParam());
  EXPECT_EQ(program.wait(30), GetParam() == SIGKILL ? -SIGKILL : 128 + GetParam());
  const Path worker = "/proc/" + read_file("hanging");
  std::error_code gone;
  EXPECT_TRUE(soon([&] { return read_symlink(worker / "exe", gone).empty(); }));
  EXPECT_EQ(read_file("out.csv"), "an earlier run");
  const auto kept = parse_records(read_file("out.csv.partial"));
  ASSERT_EQ(kept.size(), 1U);

  auto resume = arguments;
  resume.emplace_back("--resume");
  const Outcome resumed = run(resume);
  ASSERT_EQ(resumed.exit_code, 0) << resumed.err;
  const auto rows = parse_records(read_file("out.csv"));
  ASSERT_EQ(rows.size(), 3U);
  EXPECT_EQ(rows[0].at("mean_microseconds"), kept[0].at("mean_microseconds"));
  EXPECT_EQ(rows[2].at("M"), "6");
}

INSTANTIATE_TEST_SUITE_P(Signals, Interrupting, testing::Values(SIGINT, SIGTERM, SIGKILL));

}  // namespace
}  // namespace kb
