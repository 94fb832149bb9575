#include "program.h"
#include "support/text.h"

namespace kb {
namespace {

class LostFiles : public ProgramTest {
 protected:
  static constexpr char kTiny[] = "--dtype f32 --shape 4x4x4 --threads 1 --iterations 1 ";

  static std::map<Path, std::string> files() {
    std::map<Path, std::string> contents;
    for (const auto& entry : std::filesystem::directory_iterator(".")) {
      if (entry.is_regular_file()) contents[entry] = read_file(entry);
    }
    return contents;
  }

  void expect_refusal(const std::string& words, const std::string& cause) {
    const auto before = files();
    const Outcome outcome = run(split(words, " "));
    EXPECT_EQ(outcome.exit_code, 2) << words;
    EXPECT_THAT(outcome.err, HasSubstr(cause)) << words;
    EXPECT_EQ(files(), before) << words;
  }

  void measure(const std::string& words) {
    const Outcome outcome = run(split(kTiny + words, " "));
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  }
};

TEST_F(LostFiles, NoOutputReplacesAnInput) {
  replace_file("x.csv", "M,N,K\n4,4,4\n");
  std::filesystem::create_symlink("x.csv", "link.csv");
  replace_file("outer", "--batch=inner\n");
  replace_file("inner", "4x4:4x4\n");
  std::filesystem::copy(SOURCE_DIR "/examples/plugin.c", "kernel.c");
  measure("-o run.svg");
  for (const char* const words : {
           "--problems x.csv -o x.csv",
           "--problems x.csv -o link.csv",
           "--problems link.csv -o new/../x.csv",
           "list --problems x.csv -o ./x.csv",
           "list --problems outer -o inner",
           "ablate --flags=-O3 --problems x.csv --dtype f32 -o x.csv",
           "--dtype f32 --backend compiled:source=kernel.c -o kernel.c",
           "merge run.svg -o run.svg",
           "report run.svg -o run.svg",
           "--roofline run.svg --plot run.svg",
       }) {
    expect_refusal(words, "would replace the input");
  }
  const Outcome piped =
      run_command({"sh", "-c", "\"$0\" list --problems - -o x.csv < x.csv", kProgram});
  EXPECT_THAT(piped.err, HasSubstr("would replace the input"));
}

TEST_F(LostFiles, NothingBesideTheOutputIsReplacedUnlessItIsOurs) {
  for (const std::string name : {"model.json", "model.partial", "model.partial.json"}) {
    replace_file(name, R"({"format_version": 1, "model_type": "llama"})");
    expect_refusal(kTiny + std::string("-o model"), "would replace " + name);
    std::filesystem::remove(name);
  }
  replace_file("model.json", "");
  measure("-o model");
  measure("-o model");
}

TEST_F(LostFiles, ResultsOfUnknownOriginAreNotResumed) {
  measure("--shape 8x8x8 -o done.csv");
  replace_file("done.csv.json", "");
  expect_refusal(kTiny + std::string("--resume -o done.csv"), "done.csv.json is damaged");
  std::filesystem::remove("done.csv.json");
  expect_refusal(kTiny + std::string("--resume -o done.csv"), "without done.csv.json");
}

}  // namespace
}  // namespace kb
