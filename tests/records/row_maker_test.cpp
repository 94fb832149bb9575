#include "session/row_maker.h"

#include "sample_rows.h"

namespace kb {
namespace {

TEST(RowMaker, NoRowIsFasterOrSlowerThanABaselineBeyondTheSpeedLimit) {
  const Session session{.selected = {.entries = {sample_row(4096).entry}, .positions = {0}},
                        .backends = {{.label = "cheat"}, {.label = "honest"}}};
  const Provenance provenance{.settings = {{"threads", "1"}},
                              .peaks = Peaks{{{Dtype::i8, 1e12}}, {{1 << 30, 20e9}}}};
  const auto rows_after = [&](double baseline_seconds) {
    Measurement baseline{.outcome = {.code_hash = "a"}, .taken = {1}};
    Measurement later = baseline;
    baseline.seconds = {std::log(baseline_seconds)};
    later.speedup = baseline.seconds - later.seconds;
    later.verdict = Verdict::slower;
    return measured_rows(session, 0, {baseline, later}, provenance);
  };
  EXPECT_EQ(rows_after(0.5).at(1).speedup, 0.5);

  const std::vector<ResultRow> rows = rows_after(1e-6);
  EXPECT_EQ(rows[0].status, Status::wrong);
  EXPECT_EQ(rows[1].status, Status::ok);
  EXPECT_FALSE(rows[1].speedup || rows[1].speedup_low || rows[1].verdict);
}

}  // namespace
}  // namespace kb
