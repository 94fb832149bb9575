#include <fmt/core.h>

#include "analysis/report/charts.h"
#include "analysis/report/text_width.h"
#include "history/history.h"
#include "program.h"
#include "records/result_csv.h"

namespace kb {
namespace {

using testing::ElementsAre;

// Markup for a page, a command and a macro for gnuplot, an entity for SVG, a format for printf.
const std::string kAwkward = "<i id=x>\"'`touch ran`@GNUTERM&#x41;%s\\";

ResultRow cube_row(int64_t size, const std::string& backend, double gigaops,
                   Dtype dtype = Dtype::f32) {
  const Problem cube{.m = size, .n = size, .k = size, .b = {.transposed = true}};
  ResultRow row{.entry = {cube.in_dtype(dtype), "square"},
                .target = "host_cpu",
                .backend = backend,
                .threads = 2,
                .cache = "hot",
                .host = "abc"};
  row.mean_microseconds = row.median_microseconds = row.entry.problem.operations() / gigaops / 1e3;
  row.noise_percent = 1;
  row.processes = 5;
  return row;
}

ResultRow faster(ResultRow row, double speedup) {
  std::tie(row.speedup, row.speedup_low, row.speedup_high) =
      std::tuple(speedup, speedup - 0.1, speedup + 0.1);
  return row;
}

ResultRow failed(ResultRow row, const std::string& note) {
  row.status = Status::wrong;
  row.note = note;
  return row;
}

size_t occurrences(const std::string& text, const std::string& piece) {
  size_t count = 0;
  for (size_t at = 0; (at = text.find(piece, at)) != std::string::npos; ++at) ++count;
  return count;
}

std::vector<std::string> legends(const Chart& chart) {
  std::vector<std::string> entries;
  for (const Layer& layer : chart.layers) {
    if (!layer.legend.empty()) entries.push_back(layer.legend);
  }
  return entries;
}

class Report : public ProgramTest {
 protected:
  static void write_run(const Path& path, const std::vector<ResultRow>& rows) {
    write_results(path, rows);
    write_provenance(path,
                     {.command = {"kernel-bench", kAwkward},
                      .machine = {.cpu_name = "Test CPU", .fingerprint = "abc"},
                      .peaks = Peaks{{{Dtype::f32, 200e9}}, {{1 << 20, 100e9}, {1 << 30, 20e9}}}});
  }

  static void write_foreign(const Path& path) {
    replace_file(
        path,
        "index,tag,name,vmfb_hash,M,N,K,dtype,tA,tB,mean_microseconds,arithmetic_intensity,tflops,"
        "ok\n"
        "0,square,gemm_128_128_128_f16_f32_tB,0,128,128,128,f16,N,T,50.0,42.6667,0.0839,True\n"
        "1,unet,gemm_128_1280_2048_i8_i32_tB,0,128,1280,2048,i8,N,T,900,220.2151,0.7457,True\n");
  }

  static void write_history(int runs, int slower_from) {
    for (int day = 1; day <= runs; ++day) {
      write_run(
          fmt::format("history/runs/202503{:02}T020000Z/a.csv", day),
          {cube_row(64, "native", 100), cube_row(128, "native", day >= slower_from ? 80 : 100)});
    }
    History("history").set_baseline_runs({});
  }

  std::string page_of(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"report", "-o", "page.html"});
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_THAT(outcome.err, Not(HasSubstr("no charts")));
    return read_file("page.html");
  }

  std::string refusal(const std::vector<std::string>& arguments) {
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.exit_code, 2);
    return outcome.err;
  }
};

ResultRow with_setting(ResultRow row, std::string_view key, std::string_view value) {
  field_named(key).parse(value, row.entry.problem);
  return row;
}

TEST_F(Report, ASettingThatIsComparedGetsASeriesOfItsOwn) {
  std::vector<ResultRow> rows;
  for (const int64_t size : {64, 128}) {
    const ResultRow plain = cube_row(size, "native", 100);
    rows.insert(rows.end(), {plain, with_setting(plain, "weights", "packed"),
                             with_setting(plain, "lda", "+16")});
    rows.insert(rows.end(), with_setting(rows.back(), "weights", "packed"));
  }
  write_run("compared.csv", rows);
  EXPECT_THAT(legends(throughput_charts(Results({"compared.csv"}, 1)).at(0)),
              ElementsAre("native", "native, weights packed", "native, lda set",
                          "native, weights packed, lda set"));

  // In a workload, settings belong to the problems, whose times add up.
  write_run("workload.csv", {rows[0], rows[7]});
  const Results workload({"workload.csv"}, 1);
  EXPECT_THAT(workload.series, ElementsAre("native"));
  EXPECT_EQ(shape_label(workload.rows[1].problem()), "128×128×128 NT packed lda144");
}

TEST_F(Report, ALaterFileBringsThePeaksOfItsOwnTypes) {
  write_run("old.csv", {cube_row(64, "native", 100)});
  ResultRow row = cube_row(64, "native", 300, Dtype::f8e4m3);
  row.cache = "weights";
  write_results("new.csv", std::vector{row});
  write_provenance("new.csv", {.machine = {.fingerprint = "abc"},
                               .peaks = Peaks{{{Dtype::f8e4m3, 400e9}}, {{1 << 30, 20e9}}}});
  EXPECT_THAT(
      legends(roofline_charts(Results({"old.csv", "new.csv"}, 1)).at(1)),
      ElementsAre("roof: 400 Gop/s, 20.0 GB/s", "from cache: 100 GB/s", "native, cold weights"));
}

TEST_F(Report, DrawsTheMeasuredRoofOverItsOwnRowsOnly) {
  write_run("ours.csv", {cube_row(60, "native", 150)});
  write_foreign("old.csv");
  const Results results({"ours.csv", "old.csv"}, 1);
  const std::vector<Chart> charts = roofline_charts(results);
  ASSERT_EQ(charts.size(), 3U);
  EXPECT_THAT(legends(charts[0]),
              ElementsAre("roof: 200 Gop/s, 20.0 GB/s", "from cache: 100 GB/s", "native"));
  EXPECT_DOUBLE_EQ(charts[0].layers[0].marks[1].x, 10);  // The ridge.
  EXPECT_DOUBLE_EQ(charts[0].layers[2].marks[0].x, 10);
  EXPECT_NEAR(charts[0].layers[2].marks[0].y, 150, 0.01);
  EXPECT_THAT(legends(charts[1]), ElementsAre("old"));
}

TEST_F(Report, NamesSeriesByWhatTellsThemApart) {
  ResultRow one_thread = cube_row(64, "native", 50);
  one_thread.threads = 1;
  write_run("a/run.csv", {cube_row(64, "native", 100)});
  write_run("b/run.csv", {cube_row(64, "native", 110)});
  write_run("more.csv", {cube_row(128, "native", 100), one_thread});
  EXPECT_THAT(Results({"a", "b"}, 1).series, ElementsAre("native, a/run", "native, b/run"));
  EXPECT_THAT(Results({"a", "more.csv"}, 1).series,
              ElementsAre("native, 2 threads", "native, 1 thread"));
}

TEST_F(Report, HasEverySectionAndNeedsNoOtherFile) {
  std::vector<ResultRow> rows;
  for (int size = 1; size <= 150; ++size) {  // Enough to rank the speed-ups, and to hide rows.
    rows.push_back(cube_row(size, "native", 100));
    rows.push_back(faster(cube_row(size, "onednn", 200), 2));
  }
  rows.push_back(cube_row(8, "native", 100, Dtype::i8));
  rows.push_back(faster(cube_row(8, "onednn", 200, Dtype::i8), 2));
  rows.push_back(failed(cube_row(999, "native", 1), "C[1,2] is wrong"));
  write_run("run.csv", rows);
  const std::string page = page_of({"run.csv"});
  EXPECT_EQ(occurrences(page, "<svg"), 6U);
  for (const char* const words : {"1 row failed", "2.00×", "2.000 (1.90–2.10)", "Test CPU"}) {
    EXPECT_THAT(page, HasSubstr(words));
  }
  EXPECT_LT(page.find("gemm_999_"), page.find("gemm_1_1_1_"));
  for (const char* const link : {"src=", "<link", "url(", "@import"}) {
    EXPECT_THAT(page, Not(HasSubstr(link)));
  }
}

TEST_F(Report, WeighsAWorkloadByItsCounts) {
  std::vector<ResultRow> rows = {cube_row(100, "native", 2),
                                 cube_row(200, "native", 16)};  // 1 ms each.
  rows[0].entry.count = 3;
  write_run("run.csv", rows);
  const std::string page = page_of({"run.csv"});
  EXPECT_THAT(page, HasSubstr(">4 ms<"));
  EXPECT_THAT(page, HasSubstr(">75.0<"));
}

TEST_F(Report, TotalsAWorkloadForEachDtypeThatIsCompared) {
  std::vector<ResultRow> rows = {cube_row(100, "native", 2),
                                 cube_row(100, "native", 4, Dtype::bf16)};
  rows[0].entry.count = rows[1].entry.count = 4;
  write_run("run.csv", rows);
  EXPECT_THAT(page_of({"run.csv"}), HasSubstr(">2 ms in bf16, 4 ms in f32<"));

  rows[1].entry.problem.m = 200;  // One workload in two dtypes.
  write_run("run.csv", rows);
  EXPECT_THAT(page_of({"run.csv"}), HasSubstr(">6 ms<"));
}

TEST_F(Report, MarksTheRunWhereAHistoryChanged) {
  write_history(7, 4);
  const std::string page = page_of({"history"});
  EXPECT_THAT(page, HasSubstr("7 runs from 2025-03-01 02:00 to 2025-03-07 02:00"));
  EXPECT_THAT(page, HasSubstr("▲ +25.0% since 2025-03-04 02:00"));
  EXPECT_EQ(occurrences(page, ">steady<"), 1U);
  EXPECT_LT(page.find("<code>gemm_128_"), page.find("<code>gemm_64_"));
  EXPECT_THAT(page_of({"history", "--max_runs", "3"}), HasSubstr("the latest 3 of 7 runs"));

  replace_file("history/runs/20250302T020000Z/a.csv", "damaged");
  EXPECT_THAT(page_of({"history"}), HasSubstr("the run 20250302T020000Z is left out"));
}

TEST_F(Report, TakesAFolderOfRepeatedRunsAsATrend) {
  for (int i = 10; i < 20; ++i) {
    write_run(fmt::format("results/{}.csv", i), {cube_row(64, "native", 10.0 * i)});
  }
  std::filesystem::create_symlink("19.csv", "results/latest.csv");
  replace_file("results/notes.csv", "a,b\n");
  const Results results({"results"}, 365);
  ASSERT_EQ(results.rows.size(), 1U);
  EXPECT_NEAR(results.rows[0].gigaops().value_or(0), 190, 0.1);
  EXPECT_EQ(results.timelines[0].trends.at(0).points.size(), 10U);
  EXPECT_THAT(results.notices[0], HasSubstr("notes.csv"));
}

TEST_F(Report, KeepsTextFromFilesAsText) {
  ResultRow row = faster(cube_row(64, kAwkward, 100), 2);
  row.entry.tag = row.kernel = row.note = kAwkward;
  write_run("run.csv", {cube_row(64, kAwkward + "2", 50), row});
  const std::string page = page_of({"run.csv", "--title", kAwkward});
  ASSERT_EQ(run({"--roofline", "run.csv", "--plot", "plot.svg"}).exit_code, 0);
  EXPECT_FALSE(std::filesystem::exists("ran"));
  for (const std::string& markup : {page, read_file("plot.svg")}) {
    EXPECT_THAT(markup, Not(HasSubstr("<i id=x>")));
    EXPECT_THAT(markup, Not(HasSubstr("&#x41;")));
    EXPECT_THAT(markup, HasSubstr("`touch ran`@GNUTERM"));
  }
}

TEST_F(Report, DoesWithoutADamagedProvenance) {
  write_history(3, 9);
  const std::string file = "history/runs/20250303T020000Z/a.csv";
  const std::string deep = std::string(200'000, '[') + std::string(200'000, ']');
  for (const std::string& damage : {std::string(), std::string("{\"format_version\": 1, \"comm"),
                                    "{\"format_version\": 1, \"peaks\": " + deep + '}'}) {
    replace_file(file + ".json", damage);
    for (const std::string& input : {file, std::string("history")}) {
      const std::string page = page_of({input});
      EXPECT_THAT(page, HasSubstr("a.csv.json is damaged"));
      EXPECT_THAT(page, HasSubstr("gemm_128_128_128"));
    }
  }
}

TEST_F(Report, KeepsItsTablesWithoutGnuplot) {
  write_run("run.csv", {cube_row(64, "native", 100)});
  const Outcome outcome = run({"report", "run.csv"}, {"PATH=/nonexistent"});
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.err, HasSubstr("apt install gnuplot-nox"));
  EXPECT_THAT(read_file("report.html"), HasSubstr("gemm_64_64_64_f32_f32_tB"));
  EXPECT_EQ(run({"--roofline", "run.csv", "--plot", "a.png"}, {"PATH=/nonexistent"}).exit_code, 2);
}

TEST_F(Report, OfFailuresAloneHasNoCharts) {
  write_run("run.csv", {failed(cube_row(64, "native", 100), "why")});
  EXPECT_THAT(page_of({"run.csv"}), Not(HasSubstr("<svg")));
  EXPECT_THAT(refusal({"--roofline", "run.csv", "--plot", "a.png"}), HasSubstr("no row is ok"));
}

TEST_F(Report, RefusesWhatItCannotUse) {
  write_run("run.csv", {cube_row(64, "native", 100)});
  std::filesystem::create_directory("empty");
  EXPECT_THAT(refusal({"report", "absent.csv"}), HasSubstr("absent.csv"));
  EXPECT_THAT(refusal({"report", "empty"}), HasSubstr("holds no .csv file"));
  EXPECT_THAT(refusal({"report", "run.csv", "-o", "run.csv"}), HasSubstr("FILE.html"));
  EXPECT_THAT(refusal({"--roofline", "run.csv", "--plot", "a.pdf"}), HasSubstr(".png or"));
  EXPECT_THAT(refusal({"--plot", "a.png"}), HasSubstr("need --roofline"));
  EXPECT_THAT(refusal({"--roofline", "run.csv", "--plot", "a.png", "--shard", "1/2"}),
              HasSubstr("filters its rows by"));
  EXPECT_THAT(refusal({"--roofline", "run.csv", "--plot", "a.png", "--model", "unet"}),
              HasSubstr("the tags square"));
}

TEST_F(Report, PlotsHonourDtypesAndModel) {
  write_foreign("a.csv");
  write_foreign("b.csv");
  const auto plot = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), {"--roofline", "a.csv,b.csv", "--plot", "plot.svg"});
    EXPECT_EQ(run(arguments).exit_code, 0);
    const std::string svg = read_file("plot.svg");
    return std::pair(occurrences(svg, "(square)"), occurrences(svg, "(unet)"));
  };
  EXPECT_THAT(plot({}), testing::Pair(2, 2));
  EXPECT_THAT(plot({"--dtypes", "f16"}), testing::Pair(2, 0));
  EXPECT_THAT(plot({"--model", "net"}), testing::Pair(0, 2));
  EXPECT_THAT(plot({"--model", "tk"}), testing::Pair(0, 2));  // That shape's other tag.
  ASSERT_EQ(run({"--roofline", "a.csv", "--plot", "plot.PNG"}).exit_code, 0);
  EXPECT_TRUE(read_file("plot.PNG").starts_with("\x89PNG"));
}

TEST(Labels, GiveWayInTheMiddleAndKeepCharactersWhole) {
  EXPECT_EQ(shortened("1024x16x1024", text_width("1024x16x1024")), "1024x16x1024");
  EXPECT_EQ(shortened("0123456789", 55), "01…6789");
  EXPECT_EQ(shortened("一二三四五六七八九十", 65), "一…八九十");
  EXPECT_EQ(shortened("abc", -5), "…");
  EXPECT_EQ(shortened("", -5), "");
}

TEST(Axes, HaveAFewTicksInsideAnyRange) {
  for (double low = 1e-6; low < 1e7; low *= 3.7) {
    for (double ratio = 1.1; ratio < 1e12; ratio *= 1.9) {
      for (const Axis& axis :
           {log_axis("", low, low * ratio, 8), linear_axis("", low, low * ratio, 8)}) {
        ASSERT_GE(axis.ticks.size(), 2U) << low << ' ' << ratio;
        ASSERT_LE(axis.ticks.size(), 10U) << low << ' ' << ratio;
        ASSERT_GE(axis.ticks.front().at, low * 0.999999);
        ASSERT_LE(axis.ticks.back().at, low * ratio);
      }
    }
  }
}

// Uses the page as a reader would, and leaves what it saw in the title.
constexpr const char* kReader = R"(<script>
  const seen = [];
  const table = document.getElementById('rows');
  const sizes = () => seen.push(Array.from(table.tBodies[0].rows).filter(row => row.offsetHeight)
      .slice(0, 3).map(row => row.cells[1].textContent.split('_')[1]).join());
  const title = Array.from(table.tHead.rows[0].cells).find(cell => cell.textContent === 'Gop/s');
  sizes();
  title.click(); sizes();
  title.click(); sizes();
  const filter = document.querySelector('#all-rows input');
  filter.value = 'ONEDNN gemm_12 -_129_';
  filter.dispatchEvent(new Event('input')); sizes();
  const clashes = [];
  const widths = new Set();
  const sample = document.body.appendChild(document.createElement('span'));
  sample.textContent = '1024x16x1024';
  const style = document.head.appendChild(document.createElement('style'));
  for (const font of ['12px Arial', '12px serif', '12px monospace', 'bold 12px DejaVu Sans',
                      'bold 12px DejaVu Serif', '12px Liberation Sans Narrow', '12px Comic Neue']) {
    style.textContent = `text, span { font: ${font} }`;
    widths.add(sample.offsetWidth);
    for (const svg of document.querySelectorAll('figure:not([hidden]) svg')) {
      const frame = svg.getBoundingClientRect();
      const labels = Array.from(svg.querySelectorAll('text'),
                                text => [text.textContent, text.getBoundingClientRect()]);
      labels.forEach(([words, a], i) => {
        if (a.left < frame.left || a.right > frame.right || a.top < frame.top || a.bottom > frame.bottom) {
          clashes.push(`${font}: ${words} is clipped`);
        }
        for (const [other, b] of labels.slice(i + 1)) {
          if (a.left < b.right && b.left < a.right && a.top + 1 < b.bottom && b.top + 1 < a.bottom) {
            clashes.push(`${font}: ${words} touches ${other}`);
          }
        }
      });
    }
  }
  if (widths.size < 4) clashes.push('too few fonts are installed');
  document.title = `${seen.join(' | ')} | clashes: ${clashes.join('; ') || 'none'}`;
</script>)";

TEST_F(Report, SortsFiltersAndKeepsLabelsApartUnderAnyFontInChromium) {
  if (run_command({"sh", "-c", "command -v chromium"}).exit_code != 0) {
    GTEST_SKIP() << "no chromium";
  }
  const std::string long_label =
      "onednn:exe=/a/rather/long/path/to/another/build/of/kernel-bench,env=A=WWWWWWWW";
  std::vector<ResultRow> rows;
  for (int size = 1; size <= 150; ++size) {
    const Dtype dtype = size > 130 ? Dtype::i8 : Dtype::f32;
    rows.push_back(cube_row(size, "native", 2.0 + size, dtype));
    rows.push_back(faster(cube_row(size, long_label, 0.01 * size, dtype), 0.2 + 0.01 * size));
  }
  for (const int size : {1024, 8888, 100'000}) {  // Few enough to be named, under wide labels.
    rows.push_back(cube_row(size, "native", 50, Dtype::bf16));
    for (const char* const label : {"WWWWWWWWWW", "行列積ライブラリ", "iii"}) {
      rows.push_back(faster(cube_row(size, label, 50, Dtype::bf16), 0.11 + size * 1e-5));
    }
  }
  rows.push_back(failed(cube_row(999, "native", 1), "why"));
  write_run("run.csv", rows);
  write_history(20, 9);
  for (const bool is_history : {false, true}) {
    replace_file("used.html", page_of({is_history ? "history" : "run.csv"}) + kReader);
    const Outcome outcome = run_command(
        {"chromium", "--headless", "--no-sandbox", "--disable-background-networking",
         "--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir=profile",
         "--window-size=1280,900", "--dump-dom", "file://" + (folder_ / "used.html").string()});
    const std::string head = outcome.out.substr(0, outcome.out.find("</title>"));
    EXPECT_THAT(head, HasSubstr("| clashes: none"));
    if (!is_history) {
      EXPECT_THAT(head, HasSubstr("999,1,1 | 999,1,2 | 999,150,149 | 128,127,126 |"));
    }
  }
}

}  // namespace
}  // namespace kb
