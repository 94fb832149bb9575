#include <random>

#include "program.h"
#include "support/escape.h"
#include "support/utf8.h"

namespace kb {
namespace {

using ShownText = ProgramTest;

TEST_F(ShownText, OfLabelsAndTagsNeverControlsTheTerminal) {
  const std::string awkward = "a\033[2J\r\u009b\u202e\nforged";
  replace_file("table.csv", "tag,M,N,K,dtype\n\"" + awkward + "\",4,4,4,f32\n");
  const std::vector<std::string> commands[] = {
      {"--problems", "table.csv", "--threads", "1", "--iterations", "1", "-o", "run.csv",
       "--backend", "native:label=" + awkward, "--backend", "native"},
      {"diff", "run.csv", "run.csv"},
      {"diff", "run.csv", "run.csv", "--format", "markdown"},
      {"diff", "run.csv", "run.csv", "--format", "json"},
      {"list", "--problems", "table.csv", "--tag", "absent"},
      {"--roofline", "run.csv", "--plot", "a.svg", "--tag", "absent"}};
  for (const std::vector<std::string>& command : commands) {
    const Outcome outcome = run(command);
    const std::string shown = outcome.out + outcome.err;
    EXPECT_THAT(shown, HasSubstr("forged"));
    for (const char* const control : {"\033", "\r", "\u009b", "\u202e", "\nforged"}) {
      EXPECT_THAT(shown, Not(HasSubstr(control)));
    }
  }
  EXPECT_EQ(parse_records(run({"list", "--problems", "table.csv"}).out).at(0)["tag"], awkward);
}

TEST_F(ShownText, FromAFilesNameIsWrittenAsUtf8) {
  replace_file("gr\xF6\xDF.txt", "4x4x4\n");
  for (const char* const format : {"csv", "toml"}) {
    EXPECT_THAT(run({"list", "--problems", "gr\xF6\xDF.txt", "--format", format}).out,
                HasSubstr("gr\uFFFD\uFFFD"));
  }
}

TEST(Escaping, LeavesOrdinaryTextAndNoControlInAnyBytes) {
  EXPECT_EQ(printable("größe\t行列\n\033"), "größe\t行列\n\\u001b");
  EXPECT_EQ(markdown_text("a_b *c* @d http://e"), "a_b \\*c\\* @&#8203;d http:&#8203;//e");
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    std::string bytes(random() % 12, 0);
    for (char& byte : bytes) byte = static_cast<char>(random());
    const std::string line = printable_line(bytes);
    EXPECT_NO_THROW(require_utf8(line, "line"));
    EXPECT_EQ(printable_line(line), line);
    for (const char byte : line) ASSERT_FALSE(std::iscntrl(static_cast<unsigned char>(byte)));
  }
}

}  // namespace
}  // namespace kb
