#include "backend_test.h"

namespace kb {
namespace {

class PluginTest : public BackendTest {
 protected:
  // The example, with `from` replaced by `to`, built as its comment says.
  void build(const std::string& library, const std::string& from = "", const std::string& to = "") {
    std::string source = read_file(SOURCE_DIR "/examples/plugin.c");
    compile(library, source.replace(source.find(from), from.size(), to),
            {"-std=c99", "-Wall", "-pedantic", "-Werror"});
  }
};

TEST_F(PluginTest, TheExampleIsRightAndDeclinesWhatItCannotDo) {
  build("mine.so");
  const std::string backend = " --backend plugin:lib=mine.so";
  const Rows right = measure(
      "--dtype f32 --shape 9x70x5:NN --shape 9x70x5:NT --shape 9x70x5:TN --shape 9x130x5:TT" +
      backend);
  expect_ok(right, 4);
  EXPECT_EQ(right.rows.at(0).at("kernel"), "example");

  const Rows mixed = measure("--dtype i8 f32 --shape 4x4x4" + backend);
  EXPECT_EQ(mixed.exit_code, 0);
  EXPECT_EQ(mixed.rows.at(0).at("status"), "unsupported");
  EXPECT_EQ(mixed.rows.at(0).at("note"), "f32 only");
}

TEST_F(PluginTest, TheExampleHandlesTheFeaturesThatItLists) {
  build("mine.so");
  const std::string words =
      "--dtype f32 --shape 9x70x5:NN --shape 9x130x5:TT --lda +3 --ldb +1 --ldc +2 --alpha 2 "
      "--beta -0.5 --weights packed --backend plugin:lib=./mine.so";
  const Rows packed = measure(words + " --cache weights");
  expect_ok(packed, 2);
  EXPECT_THAT(packed.rows.at(0).at("note"), Not(HasSubstr("does not pack")));
  const Rows plain = measure(words + " --weights_in a");
  expect_ok(plain, 2);
  EXPECT_THAT(plain.rows.at(0).at("note"), HasSubstr("does not pack these weights"));
}

TEST_F(PluginTest, APackingThatCannotWorkIsAnErrorRow) {
  build("negative.so", "packed_bytes = sizeof(float)", "packed_bytes = -4");
  build("none.so", "= pack,", "= 0 ? pack : NULL,");
  const Rows result = measure(
      "--dtype f32 --shape 4x4x4 --weights packed --backend plugin:lib=./negative.so "
      "--backend plugin:lib=./none.so");
  EXPECT_EQ(result.exit_code, 3);
  EXPECT_THAT(result.rows.at(0).at("note"), HasSubstr("set packed_bytes to -1024"));
  EXPECT_THAT(result.rows.at(1).at("note"), HasSubstr("has no pack()"));
}

TEST_F(PluginTest, OneWrittenForVersion1GetsOnlyPlainProblems) {
  const Path then = SOURCE_DIR "/tests/backends/plugin_0.2.0";
  compile("built_then.so", read_file(then / "plugin.c"),
          {"-include", then / "kernel_bench/plugin.h"});
  compile("built_now.so", read_file(then / "plugin.c"), {"-Wall", "-Werror"});
  const std::string backends =
      " --backend plugin:lib=./built_then.so --backend plugin:lib=./built_now.so";
  expect_ok(measure("--dtype f32 --shape 9x70x5 --cache weights" + backends), 2);
  for (const auto& [feature, words] : kOneProblemForEachFeature) {
    const Rows result = measure(words + backends);
    ASSERT_EQ(result.rows.size(), 2) << result.err;
    for (const CsvRecord& row : result.rows) EXPECT_EQ(row.at("status"), "unsupported");
    const std::string hint = feature == "packed weights" ? "; try --weights none" : "";
    EXPECT_EQ(result.rows[0].at("note"),
              fmt::format("version 1 of the plug-in interface has no {}{}", feature, hint));
    EXPECT_EQ(result.rows[1].at("note"),
              fmt::format("the plug-in does not list {} in its features{}", feature, hint));
  }
}

TEST_F(PluginTest, AnEdgeBugIsWrongAndHasAnotherHash) {
  build("right.so");
  build("edge.so", "j < width; ++j) c[", "j < width / 4 * 4; ++j) c[");
  const Rows result = measure(
      "--dtype f32 --shape 9x70x5 --backend plugin:lib=./right.so --backend plugin:lib=./edge.so");
  EXPECT_EQ(result.exit_code, 3);
  EXPECT_EQ(result.rows.at(1).at("status"), "wrong");
  EXPECT_NE(result.rows.at(0).at("vmfb_hash"), result.rows.at(1).at("vmfb_hash"));
}

TEST_F(PluginTest, OptionsReachItAndItsFailureIsAnErrorRow) {
  build("mine.so", "  prepared->state = malloc",
        "  if (*p->options) return p->options;\n  prepared->state = malloc");
  const Rows result =
      measure("--dtype f32 --shape 4x4x4 --backend plugin:lib=./mine.so,options=tile=7");
  EXPECT_EQ(result.exit_code, 3);
  EXPECT_THAT(result.rows.at(0).at("note"), HasSubstr("could not prepare: tile=7"));
}

TEST_F(PluginTest, OnceReplacedItIsNotMeasuredUnderItsOldHash) {
  const auto measure_replacing_with = [&](const std::string& next) {
    build("mine.so", "  prepared->state = malloc", R"(
      int rename(const char*, const char*);
      if (p->m == 2) rename("next.so", "mine.so");
      prepared->state = malloc)");
    std::filesystem::copy_file(next, "next.so");
    return measure(
        "--dtype f32 --shape 1x9x9 --shape 2x9x9 --shape 3x9x9 --backend plugin:lib=./mine.so");
  };
  expect_ok(measure_replacing_with("mine.so"), 3);  // The same contents are the same code.

  build("other.so");
  const Rows result = measure_replacing_with("other.so");
  EXPECT_EQ(result.exit_code, 3);
  EXPECT_EQ(result.rows.at(0).at("status"), "ok");
  for (const int row : {1, 2}) {
    EXPECT_EQ(result.rows.at(row).at("status"), "error");
    EXPECT_THAT(result.rows.at(row).at("note"), HasSubstr("mine.so was replaced during the run"));
  }
}

TEST_F(PluginTest, GetsTheThreadsThatItsOwnSettingsAskFor) {
  build("mine.so", "  prepared->state = malloc",
        "  prepared->name = p->threads == 1 ? \"one\" : \"more\";\n  prepared->state = malloc");
  std::string words = "--dtype f32 --shape 4x4x4";
  for (const std::string setting : {"threads=1", "env=OMP_NUM_THREADS=1", "env=OMP_THREAD_LIMIT=1",
                                    "env=OPENBLAS_NUM_THREADS=1"}) {
    words += " --backend plugin:lib=./mine.so," + setting;
  }
  const Rows result = measure(words);
  expect_ok(result, 4);
  for (const int row : {0, 1, 2, 3}) {
    EXPECT_EQ(result.rows.at(row).at("kernel"), row < 3 ? "one" : "more");
    EXPECT_EQ(result.rows.at(row).at("threads"), row < 3 ? "1" : "2");
  }
}

TEST_F(PluginTest, SaysWhenTwoAreTheSameCodeAndSettings) {
  build("mine.so");
  build("other.so", "example\"", "other\"");
  std::filesystem::copy_file("mine.so", "copy.so");
  const Rows result = measure(
      "--dtype f32 --shape 4x4x4 --backend plugin:lib=./mine.so,label=a "
      "--backend plugin:lib=./copy.so,label=b,env=BLIS_X=1,threads=2 "
      "--backend plugin:lib=./other.so,label=c --backend plugin:lib=./mine.so,label=d,options=x "
      "--backend plugin:lib=./mine.so,label=e,env=BLIS_X=2",
      {"BLIS_X=1"});
  EXPECT_THAT(result.err, HasSubstr("a and b are the same code and settings"));
  EXPECT_THAT(result.err, Not(testing::ContainsRegex("[cde] are the same")));
}

TEST_F(PluginTest, AnExceptionOfItsOwnCxxRuntimeIsAnErrorRow) {
  replace_file("thrower.cpp", R"(#include <stdexcept>
    extern "C" void fail() { throw std::runtime_error("no tile fits"); })");
  std::string source = read_file(SOURCE_DIR "/examples/plugin.c");
  compile("mine.so", source.insert(source.find("  job work ="), "void fail(void); fail();"),
          {"thrower.cpp", "-fexceptions", "-lstdc++"});
  const Rows result = measure("--dtype f32 --shape 4x4x4 --backend plugin:lib=./mine.so");
  EXPECT_EQ(result.rows.at(0).at("status"), "error");
  EXPECT_THAT(result.rows.at(0).at("note"), HasSubstr("no tile fits"));
}

TEST_F(PluginTest, RefusesWhatIsNoPluginOfThisVersion) {
  build("future.so", "KB_PLUGIN_VERSION,", "99,");
  expect_refusal("--backend plugin:lib=./future.so", "plug-in version 99");
  expect_refusal("--backend plugin:lib=libm.so.6", "does not export kb_get_plugin");
  expect_refusal("--backend plugin:lib=./absent.so", "cannot find the plug-in");
  expect_refusal("--backend plugin", "plugin:lib=");
}

}  // namespace
}  // namespace kb
