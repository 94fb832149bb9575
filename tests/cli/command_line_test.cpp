#include "program.h"
#include "support/text.h"

namespace kb {
namespace {

using CommandLine = ProgramTest;

TEST_F(CommandLine, AMistakeIsNamedWithTheChoicesBeforeAnythingRuns) {
  const std::pair<const char*, const char*> mistakes[] = {
      {"--dtype i9", "bf16"},
      {"--tag squre", "square"},
      {"--backend onednnn", "native, onednn"},
      {"--backend native:isaa=avx2", "isa, kernel"},
      {"--backend native:env=X", "env=NAME=VALUE"},
      {"--backend native:exe=./absent", "No such file"},
      {"--backend native:exe=/bin/true", "exited with code 0"},
      {"--backend cblas:lib=./absent.so", "absent.so"},
      {"--target gpu", "host_cpu"},
      {"--cache warm", "hot, cold"},
      {"--threads 0", "from 1 to"},
      {"--threads two", "'two' is not a whole number"},
      {"--timeout 1,5", "'1,5' is not a number"},
      {"--fail_if_slower 2%", "give --backend twice"},
      {"--resume", "needs -o FILE"},
      {"--no-such-option", "no_such_option"},
      {"lst", "list, diff"},
      {"--shape 2x2x2 -o /proc/absent/out.csv", "/proc/absent"},
  };
  for (const auto& [words, message] : mistakes) {
    const Outcome outcome = run(split(words, " "));
    EXPECT_EQ(outcome.exit_code, 2) << words;
    EXPECT_THAT(outcome.err, HasSubstr(message)) << words;
    EXPECT_EQ(outcome.out, "") << words;
    EXPECT_FALSE(exists(Path("results"))) << words;
  }
}

TEST_F(CommandLine, DashesAndUnderscoresAreAlike) {
  const Outcome dashes = run({"list", "--raw-accumulators", "--max-kernels=3"});
  EXPECT_EQ(parse_records(dashes.out).size(), 3U);
  EXPECT_EQ(run({"list", "--raw_accumulators", "--max_kernels", "3"}).out, dashes.out);
}

TEST_F(CommandLine, HelpHasCommandsAndExamples) {
  const Outcome help = run({"--help"});
  EXPECT_EQ(help.exit_code, 0);
  for (const char* part : {"--backend", "  sweep ", "kernel-bench --dtype i8 --tag square"}) {
    EXPECT_THAT(help.out, HasSubstr(part));
  }
  EXPECT_THAT(run({"diff", "--help"}).out, HasSubstr("--threshold"));
  EXPECT_THAT(run({"--version"}).out, testing::MatchesRegex("kernel-bench [0-9.]+\n"));
  EXPECT_THAT(run({"--build-info"}).out, HasSubstr("compiler: "));
}

TEST_F(CommandLine, TheManualDescribesEveryCommand) {
  const Outcome manual = run({"manual"});
  for (const char* part :
       {".TH KERNEL-BENCH 1", ".SS kernel-bench diff", R"(\-\-fail_if_slower)"}) {
    EXPECT_THAT(manual.out, HasSubstr(part));
  }
}

TEST_F(CommandLine, BashCompletesCommandsOptionsAndValues) {
  replace_file("completion", run({"completion"}).out);
  const auto complete = [&](const std::string& line) {
    std::vector<std::string> command = {
        "bash", "-c",
        R"(. ./completion; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _kernel_bench; echo "${COMPREPLY[*]}")",
        "bash", kProgram};
    for (const std::string& word : split(line, " ")) command.push_back(word);
    return run_command(command).out;
  };
  EXPECT_EQ(complete("sw"), "sweep\n");
  EXPECT_EQ(complete("diff --thr"), "--threshold\n");
  EXPECT_EQ(complete("--cache c"), "cold\n");
  EXPECT_EQ(complete("--dtype b"), "bf16\n");
  EXPECT_EQ(complete("list --tag sq"), "square\n");
  EXPECT_EQ(complete("--backend one"), "onednn\n");
}

}  // namespace
}  // namespace kb
