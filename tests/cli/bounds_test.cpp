#include "backends/common/build_cache.h"
#include "program.h"
#include "support/process.h"

namespace kb {
namespace {

using Bounds = ProgramTest;

TEST_F(Bounds, OfEndlessOutputTheStartAndTheEndAreKept) {
  const Finished finished = run_program(
      {{"sh", "-c", "echo first; yes | head -c 50000000; echo last >/dev/stderr; exit 7"}}, 600);
  EXPECT_EQ(finished.status, 7);
  EXPECT_LE(finished.output.size(), 3 * CapturedOutput::kKeptBytes);
  EXPECT_TRUE(finished.output.starts_with("first\ny\n"));
  EXPECT_TRUE(finished.output.ends_with("y\nlast\n"));
}

TEST_F(Bounds, AKernelStuckPrintingTimesOutInLittleMemory) {
  replace_file("stuck.c", R"(#include <kernel_bench/plugin.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
static const char* supports(const kb_problem* p) { return 0; }
static void run(const kb_problem* p, const kb_operands* o, void* state) {
  struct stat kept;
  while (fstat(1, &kept) == 0 && kept.st_size < 4 << 20) printf("%9999s\n", "again");
  abort();
}
const kb_plugin* kb_get_plugin(void) {
  static const kb_plugin plugin = {KB_PLUGIN_VERSION, "stuck", supports, 0, run, 0};
  return &plugin;
}
)");
  const Outcome outcome = run({"--dtype", "f32", "--shape", "4x4x4", "--timeout", "0.3", "-o", "-",
                               "--backend", "compiled:source=stuck.c"});
  EXPECT_EQ(outcome.exit_code, 3) << outcome.err;
  EXPECT_EQ(parse_records(outcome.out).at(0)["status"], "timeout");
}

TEST_F(Bounds, EveryTomlFileHasALimitOnDottedKeys) {
  std::string key = "a";
  for (int i = 0; i < 100'000; ++i) key += ".'b'.c";
  // Neither quotes in a comment nor those that end a long string may hide the key.
  for (const std::string& text : {"# it's\n" + key + " = 1", "x = '''a''''\n[" + key + "]",
                                  "x = \"\\\"\"\ny = {" + key + " = 1}"}) {
    replace_file("deep.toml", text);
    for (const std::vector<std::string>& words :
         std::vector<std::vector<std::string>>{{"list", "--problems", "deep.toml"},
                                               {"sweep", "deep.toml"},
                                               {"--backend", "compiled:flag_file=deep.toml"}}) {
      const Outcome outcome = run(words);
      EXPECT_EQ(outcome.exit_code, 2);
      EXPECT_THAT(outcome.err,
                  HasSubstr("deep.toml, line 2: a dotted key has more than the limit"));
    }
  }
  const std::string dots(40, '.');
  replace_file("dots.toml", "shapes = [\"1x2x3\"] # " + dots + "\ndescription = \"\"\"\n\"" + dots +
                                "\"\"\"\ntag = '" + dots + "'");
  EXPECT_THAT(run({"list", "--problems", "dots.toml"}).out, HasSubstr(dots));
}

TEST_F(Bounds, TheBuildCacheDropsWhatIsOldOrDoesNotFit) {
  setenv("XDG_CACHE_HOME", folder_.c_str(), 1);
  const Path root = cache_directory() / "builds-1";
  const auto plant = [&](const char* name, int idle_hours, uintmax_t mebibytes) {
    replace_file(root / name / "kernel.so", "");
    std::filesystem::resize_file(root / name / "kernel.so", mebibytes << 20);  // Sparse.
    std::filesystem::last_write_time(root / name, std::filesystem::file_time_type::clock::now() -
                                                      std::chrono::hours(idle_hours));
  };
  const auto build = [](const char* recipe) {
    return cached_build(recipe, "", [](const Path&) { return std::vector<Path>(); }).folder;
  };
  // Each process prunes once, so each case has its own.
  const auto build_elsewhere = [&](const char* recipe) {
    EXPECT_EXIT((build(recipe), _exit(0)), testing::ExitedWithCode(0), "");
  };
  plant("recent", 29 * 24, 1);
  plant("draft-killed", 31 * 24, 1);
  build_elsewhere("first");
  EXPECT_TRUE(exists(root / "recent"));
  EXPECT_FALSE(exists(root / "draft-killed"));

  const Path first = build("first");
  std::filesystem::last_write_time(first, std::filesystem::last_write_time(root / "recent"));
  EXPECT_EQ(build("first"), first);  // Which counts as a use.
  plant("in_use", 0, 2000);
  build_elsewhere("second");
  EXPECT_TRUE(exists(root / "in_use") && exists(first));
  EXPECT_FALSE(exists(root / "recent"));
}

}  // namespace
}  // namespace kb
