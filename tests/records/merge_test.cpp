#include "records/provenance.h"
#include "sample_rows.h"

namespace kb {
namespace {

// Five rows in three shards, each from its own host.
class MergeTest : public ProgramTest {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    write_shard("1.csv", 1, {0, 3});
    write_shard("2.csv", 2, {1, 2});
    write_shard("3.csv", 3, {4});
  }

  static void write_shard(const Path& path, int part, const std::vector<int>& indices,
                          double microseconds = 100, const std::string& selection = "s") {
    const std::string host = "host" + std::to_string(part);
    std::vector<ResultRow> rows;
    for (const int index : indices) {
      rows.push_back(sample_row(8 + index, microseconds));
      rows.back().index = index;
      rows.back().host = host;
    }
    write_results(path, rows);
    write_provenance(path, {.machine = {.fingerprint = host},
                            .backends = {{"native", {}}},
                            .shard = {part, 3, 5, selection}});
  }

  std::string refusal(std::vector<std::string> files) {
    files.insert(files.begin(), {"merge", "-o", "all.csv"});
    const Outcome outcome = run(files);
    EXPECT_EQ(outcome.exit_code, 2);
    EXPECT_FALSE(std::filesystem::exists("all.csv"));
    return outcome.err;
  }
};

TEST_F(MergeTest, RestoresTheOrderAndKeepsEachHost) {
  ASSERT_EQ(run({"merge", "3.csv", "1.csv", "2.csv", "1.csv", "-o", "all.csv"}).exit_code, 0);
  std::string found;
  for (CsvRecord& row : parse_records(read_file("all.csv"))) {
    found += row["index"] + row["host"] + ' ';
  }
  EXPECT_EQ(found, "0host1 1host2 2host2 3host1 4host3 ");
  EXPECT_EQ(read_provenance("all.csv").value().hosts.size(), 3);
  EXPECT_EQ(run({"merge", "1.csv", "2.csv", "3.csv", "-o", "-"}).out, read_file("all.csv"));
}

TEST_F(MergeTest, RefusesGaps) {
  EXPECT_THAT(refusal({"1.csv", "2.csv"}), HasSubstr("of 3 shards, these are missing: 3"));
  write_shard("3.csv", 3, {});
  EXPECT_THAT(refusal({"1.csv", "2.csv", "3.csv"}), HasSubstr("indices are missing: 4"));
  std::filesystem::remove("1.csv.json");
  EXPECT_THAT(refusal({"1.csv"}), HasSubstr("indices are missing: 1 to 2"));
}

TEST_F(MergeTest, RefusesConflicts) {
  write_shard("again.csv", 3, {4}, 120);
  EXPECT_THAT(refusal({"1.csv", "2.csv", "3.csv", "again.csv"}),
              HasSubstr("3.csv and again.csv hold conflicting rows"));
  write_shard("3.csv", 3, {4}, 100, "other");
  EXPECT_THAT(refusal({"1.csv", "2.csv", "3.csv"}), HasSubstr("differ in the selection"));
}

}  // namespace
}  // namespace kb
