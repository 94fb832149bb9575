#include "backend_test.h"

namespace kb {
namespace {

class PluginTest : public BackendTest {
 protected:
  // The example, with `from` replaced by `to`, built as its comment says.
  void build(const std::string& library, const std::string& from = "", const std::string& to = "") {
    std::string source = read_file(SOURCE_DIR "/examples/plugin.c");
    replace_file(folder_ / "plugin.c", source.replace(source.find(from), from.size(), to));
    const Outcome outcome =
        run_command({"cc", "-std=c99", "-Wall", "-pedantic", "-Werror", "-shared", "-fPIC",
                     "-I" + std::string(SOURCE_DIR) + "/include", "plugin.c", "-o", library});
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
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

TEST_F(PluginTest, RefusesWhatIsNoPluginOfThisVersion) {
  build("future.so", "{KB_PLUGIN_VERSION,", "{99,");
  expect_refusal("--backend plugin:lib=./future.so", "plug-in version 99");
  expect_refusal("--backend plugin:lib=libm.so.6", "does not export kb_get_plugin");
  expect_refusal("--backend plugin:lib=./absent.so", "cannot find the plug-in");
  expect_refusal("--backend plugin", "plugin:lib=");
}

}  // namespace
}  // namespace kb
