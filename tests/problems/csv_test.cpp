#include "support/csv.h"
#include "support/utf8.h"

#include <random>

#include "program.h"

namespace kb {
namespace {

TEST(Csv, GuardsFormulasButNotNumbers) {
  EXPECT_EQ(csv_line({"=1+1", "-O3", "@a", "+x", "-1.5", "a,b", "a\"b", "'plain", ""}),
            "'=1+1,'-O3,'@a,'+x,-1.5,\"a,b\",\"a\"\"b\",'plain,\n");
}

TEST(Csv, ReadsBackWhateverWasWritten) {
  std::mt19937 random(1);
  const std::string alphabet = "a1,;\t\"' =+-@#\r\n.\xC3\xA9\xFE\xFF";
  std::vector<std::string> cells(6000);
  std::string text = "left,key,right\n";
  for (size_t i = 0; i < cells.size(); ++i) {
    for (size_t size = random() % 6; size > 0; --size) {
      cells[i] += alphabet[random() % alphabet.size()];
    }
    if (i % 2 == 1) text += csv_line({cells[i - 1], "row", cells[i]});
  }
  CsvReader reader(text, "file", {"key"});
  for (size_t i = 0; i < cells.size(); i += 2) {
    ASSERT_TRUE(reader.next());
    ASSERT_EQ(reader.text(reader.column("left")), as_utf8(cells[i]));
    ASSERT_EQ(reader.text(reader.column("RIGHT")), as_utf8(cells[i + 1]));
  }
  EXPECT_FALSE(reader.next());
}

TEST(Csv, TakesTheDecimalMarkFromTheFile) {
  const auto first_number = [](std::string_view text) {
    CsvReader reader(text, "file", {"a", "b"});
    reader.next();
    return reader.real(reader.column("a"));
  };
  EXPECT_EQ(first_number("a;b\n1,5;\n"), 1.5);
  EXPECT_EQ(first_number("a;b\n1.234,5;\n"), 1234.5);
  EXPECT_EQ(first_number("a,b\n\"1,234.5\",\n"), 1234.5);
  EXPECT_EQ(first_number("a,b\n1.234,\n"), 1.234);
  EXPECT_EQ(first_number("a;b\n1,234;\n;0,5\n"), 1.234);
  EXPECT_EQ(first_number("a;b\n1,234;\n;0.5\n"), 1234);
  EXPECT_EQ(first_number("a;b\n1.234;\n;0,5\n"), 1234);
  EXPECT_EQ(first_number("a;b\n0,234;\n"), 0.234);
  EXPECT_EQ(first_number("a;b\n;1\n"), std::nullopt);
  EXPECT_THROW(first_number("a;b\n1,234;\n"), Error);
  EXPECT_THROW(first_number("a;b\n1,2,3;\n"), Error);
}

TEST(Csv, CountsLinesInsideQuotes) {
  CsvReader reader("title\na,b\n\"1\r\n2\",3\r\n\r\n4,5\r\n", "file", {"a", "b"});
  reader.next();
  EXPECT_EQ(reader.line(), 3);
  reader.next();
  EXPECT_STREQ(reader.error("why").what(), "file, line 6: why");
}

}  // namespace
}  // namespace kb
