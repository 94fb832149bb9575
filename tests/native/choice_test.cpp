#include "machine/machine.h"
#include "native_test.h"
#include "support/text.h"

namespace kb {
namespace {

class Choice : public NativeTest {
 protected:
  Outcome explain(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), "explain");
    return run(arguments, own_state());
  }

  // The words of the line that is marked as chosen: the kernel, its threads, and so on.
  std::vector<std::string> chosen(const std::string& shape, const std::string& threads = "1",
                                  const std::string& cache = "hot") {
    const Outcome outcome =
        explain({"--dtype", "f32", "--shape", shape, "--threads", threads, "--cache", cache});
    for (const std::string& line : split(outcome.out, "\n")) {
      if (line.ends_with("chosen")) return split(line, " ");
    }
    ADD_FAILURE() << outcome.out << outcome.err;
    return {"", "", ""};
  }

  Path rates_file() const {
    return folder_ / "state/kernel-bench" / ("rates-" + this_machine().fingerprint + ".toml");
  }

  void store_rates(const std::string& text) {
    make_directories(rates_file().parent_path());
    replace_file(rates_file(), text);
  }
};

TEST_F(Choice, FollowsTheShapeAndLayout) {
  EXPECT_THAT(chosen("8000x1x4000:NT")[0], HasSubstr("_dot_"));
  EXPECT_THAT(chosen("1x8000x4000:NT")[0], testing::ContainsRegex("_dot_.*_swapped"));
  EXPECT_THAT(chosen("1x8000x4000:NN")[0], HasSubstr("_axpy_"));
  EXPECT_THAT(chosen("2000x2000x2000:TN")[0], HasSubstr("_interleaved_"));
  EXPECT_THAT(chosen("36x640x200:NN")[0], HasSubstr("_direct_"));
}

TEST_F(Choice, GivesTheThreadsEqualShares) {
  // Cut into blocks first, these 640 columns would leave one thread half as much again.
  for (const char* shape : {"4096x640x2560", "290x269x3582:NN", "1500x659x403:NN"}) {
    const double alone = std::stod(chosen(shape)[4]);
    EXPECT_LT(std::stod(chosen(shape, "2")[4]), 0.56 * alone) << shape;
  }
}

TEST_F(Choice, ExpectsAColdCacheToTakeLonger) {
  const double hot = std::stod(chosen("256x1x256")[4]);
  EXPECT_GT(std::stod(chosen("256x1x256", "1", "cold")[4]), 2 * hot);
}

TEST_F(Choice, UsesThreadsOnlyWhereTheyPayAndSplitsKWhereItMust) {
  EXPECT_EQ(chosen("8x8x8", "4")[1], "1");
  EXPECT_EQ(chosen("2000x2000x2000", "4")[1], "4");
  const std::vector<std::string> deep = chosen("2x2x1000000", "4");
  EXPECT_NE(deep[1], "1");
  EXPECT_THAT(deep[2], Not(HasSubstr("x1000000")));
}

TEST_F(Choice, IsTheKernelThatRunsEveryTime) {
  const std::vector<std::string> problem = {"--dtype",   "f32",       "--shape",
                                            "300x9x500", "--threads", "1"};
  CsvRecord first = checked_rows(problem).at(0);
  CsvRecord second = checked_rows(problem).at(0);
  EXPECT_EQ(first["kernel"], chosen("300x9x500")[0]);
  EXPECT_EQ(first["kernel"], second["kernel"]);
  EXPECT_EQ(first["vmfb_hash"], second["vmfb_hash"]);
  EXPECT_FALSE(std::filesystem::exists(rates_file())) << "only calibrate may store rates";
}

TEST_F(Choice, IsShownBesideMeasurements) {
  const Outcome outcome =
      explain({"--dtype", "i8", "--shape", "90x90x90", "--measure", "--iterations", "1"});
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("measured"));
  EXPECT_THAT(outcome.out, HasSubstr("Over 1 problem, the chosen kernel took"));
}

TEST_F(Choice, IsShownAsCsv) {
  const Outcome outcome = explain(
      {"--dtype", "f32", "--shape", "9+0+20x640x640", "--weights", "packed", "--format", "csv"});
  auto rows = parse_records(outcome.out);
  ASSERT_GT(rows.size(), 1) << outcome.err;
  EXPECT_EQ(rows[0]["name"], "gemm_29_640_640_f32_f32_tB_g9+0+20_packed");
  EXPECT_THAT(rows[0]["kernel"], HasSubstr("_prepacked_"));
  EXPECT_EQ(rows[0]["chosen"], "True");
  EXPECT_EQ(rows[1]["chosen"], "False");
  EXPECT_LE(std::stod(rows[0]["cycles"]), std::stod(rows[1]["cycles"]));
}

TEST_F(Choice, ReadsRatesUnderTheirFormerNames) {
  const auto estimates = [&](const std::string& rates) {
    store_rates("version = 1\n[kernels]\nportable_f32 = { " + rates + " }\n");
    return explain({"--dtype", "f32", "--shape", "9x900x900", "--isa", "portable"}).out;
  };
  EXPECT_EQ(estimates("turn = 0.01, interlace = 0.02"),
            estimates("transpose = 0.01, interleave = 0.02"));
  EXPECT_NE(estimates("turn = 0.01"), estimates(""));
}

TEST_F(Choice, FollowsStoredRatesEvenIfTheyAreIncomplete) {
  store_rates("version = 1\n[kernels]\nportable_f32 = { wide = 1000, added_later = 1 }\n");
  EXPECT_THAT(chosen("900x900x900")[0], HasSubstr("portable_"));
  EXPECT_EQ(run({"calibrate", "--reset"}, own_state()).exit_code, 0);
  EXPECT_FALSE(std::filesystem::exists(rates_file()));
}

TEST_F(Choice, TheHashFollowsThePlanAndTheBackendsHashTheRates) {
  const auto measure = [&](const std::string& fork_cycles) {
    store_rates("version = 1\n[machine]\nfork_cycles = " + fork_cycles);
    const Outcome outcome =
        run({"--dtype", "f32", "--shape", "96x96x96", "--threads", "2", "--iterations", "1",
             "--backend", "native:kernel=" + chosen("96x96x96")[0], "-o", "rows.csv"},
            own_state());
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    const std::string provenance = read_file("rows.csv.json");
    return std::pair(parse_records(read_file("rows.csv")).at(0).at("vmfb_hash"),
                     provenance.substr(provenance.find("code_hash"), 50));
  };
  const auto threaded = measure("1"), alone = measure("1e9"), also_alone = measure("2e9");
  EXPECT_NE(threaded.first, alone.first);
  EXPECT_EQ(alone.first, also_alone.first);
  EXPECT_NE(alone.second, also_alone.second);
}

TEST_F(Choice, BadRatesAreNamedWithTheirPlace) {
  for (const auto& [text, cause] : std::map<std::string, std::string>{
           {"version = 1\n[machine]\nl2 = -3\n", "line 3: l2 must be a positive number"},
           {"version = 1\n[machine]\nl2 = nan\n", "line 3: l2 must be a positive number"},
           {"version = 1\nkernels = 4\n", "line 2: kernels must be a table"},
           {"version = 1\n[machine\n", "line 2"},
           {"version = 2\n", "needs a newer kernel-bench"},
           {"", "version = 1"}}) {
    store_rates(text);
    const Outcome outcome = explain({});
    EXPECT_EQ(outcome.exit_code, 2);
    EXPECT_THAT(outcome.err, HasSubstr(rates_file().string()));
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
}

TEST_F(Choice, CalibrateReplacesUnreadableRatesAndKeepsThem) {
  store_rates("not TOML");
  const Outcome outcome = run({"calibrate", "--threads", "1"}, own_state());
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("i8 peak"));
  EXPECT_THAT(read_file(rates_file()), HasSubstr("portable_f32 = { wide = "));
  EXPECT_EQ(read_file(rates_file().string() + ".unreadable"), "not TOML");
  const Outcome explained = explain({"--shape", "9x9x9"});
  EXPECT_EQ(explained.exit_code, 0);
  EXPECT_THAT(explained.err, HasSubstr(rates_file().string()));
}

}  // namespace
}  // namespace kb
