#include <algorithm>
#include <tuple>

#include "problems/import/formats.h"
#include "problems/iree_results.h"
#include "problems/shape.h"
#include "problems/spelling.h"
#include "support/csv.h"
#include "support/text.h"

namespace kb {
namespace {

class TableReader {
 public:
  TableReader(std::string_view text, Workload& workload)
      : workload_(workload), csv_(text, workload.file_name, {"M", "N", "K"}) {}

  void read() {
    // Our own files and iree-kernel-benchmark's have a row for each backend, not for each call.
    const bool is_results = csv_.column("name") && intensity_;
    workload_.repeats_are_calls = !is_results;
    if (is_results && workload_.options.column_major) {
      throw Error("{} is a result file, which is row-major: leave out --column_major",
                  workload_.file_name);
    }
    if (!is_results) describe_columns();
    while (csv_.next()) {
      workload_.line = csv_.line();
      read_row();
    }
  }

 private:
  using Column = CsvReader::Column;

  Column use(std::initializer_list<std::string_view> names) {
    used_.push_back(csv_.column(names));
    return used_.back();
  }

  void describe_columns() {
    std::vector<std::string> unused;
    for (size_t i = 0; i < csv_.header().size(); ++i) {
      const std::string& title = csv_.header()[i];
      if (!title.empty() && std::ranges::count(used_, i) == 0) unused.push_back(title);
    }
    if (!unused.empty()) workload_.remark("columns not used: " + join(unused, ", "));
    if (!trans_a_ && !trans_b_ && !layout_) {
      workload_.remark("no column gives the layout (tA and tB, or layout), so it is NT");
    }
    workload_.remark(workload_.options.column_major
                         ? "column-major sizes became the equal row-major problems"
                         : "taken as row-major; --column_major reads Fortran BLAS arguments");
  }

  std::string word(Column column) const { return lower_case(trim(csv_.text(column))); }

  int64_t size(Column column, std::string_view name) const {
    if (csv_.text(column).starts_with('-')) {
      if (const auto dynamic = dynamic_size_in(csv_.text(csv_.column("name")))) return *dynamic;
    }
    if (const std::optional<int64_t> value = csv_.integer(column)) return *value;
    throw csv_.error(fmt::format("{} is empty", name));
  }

  bool is_transposed(Column column) const {
    constexpr std::string_view kNo[] = {"n", "false", "0", "no", "", "notrans", "0.0"};
    constexpr std::string_view kYes[] = {"t", "true", "1", "yes", "y", "c", "trans", "1.0"};
    const std::string flag = word(column);
    if (std::ranges::count(kNo, flag) > 0) return false;
    if (std::ranges::count(kYes, flag) > 0) return true;
    throw csv_.error(fmt::format("'{}' is no transpose flag: write N or T", csv_.text(column)));
  }

  // A row that cannot tell follows the last one that could, or else the file's name.
  std::string result_type(Problem problem) {
    const std::optional<SpelledDtype> operand = find_spelled_dtype(word(dtype_));
    if (result_ || !intensity_ || !operand || problem.m == 0 || problem.n == 0 || problem.k == 0) {
      return word(result_);
    }
    problem = {problem.m, problem.n, problem.k, operand->dtype, accumulator_of(operand->dtype)};
    placed([&] { problem.validate(); });
    is_raw_ = shows_raw_accumulators(problem, csv_.real(intensity_)).value_or(is_raw_);
    return is_raw_ ? std::string(name_of(problem.result)) : "";
  }

  void placed(const auto& action) const {
    try {
      action();
    } catch (const Error& failure) {
      throw csv_.error(failure.what());
    }
  }

  // A spreadsheet's total has the sums of M, N and K, which make no problem.
  bool is_total_or_heading() const {
    constexpr std::string_view kTotals[] = {"total", "totals", "total:", "subtotal", "grand total"};
    size_t first = 0;
    while (first + 1 < csv_.header().size() && csv_.text(first).empty()) ++first;
    return std::ranges::count(kTotals, word(first)) + std::ranges::count(kTotals, word(tag_)) > 0 ||
           (word(n_).empty() && word(k_).empty() && !parse_real(word(m_)));
  }

  void read_row() {
    if (is_total_or_heading()) return workload_.skip("a heading or a total", 0);
    Call call{{.m = size(m_, "M"), .n = size(n_, "N"), .k = size(k_, "K")}};
    call.problem.trans_a = is_transposed(trans_a_);
    call.problem.trans_b = is_transposed(trans_b_);
    call.problem.batch = csv_.integer(batch_).value_or(1);
    call.count = csv_.integer(count_).value_or(1);
    call.tag = trim(csv_.text(tag_));
    call.approximate(Approximation::alpha, csv_.real(alpha_).value_or(1) != 1);
    call.approximate(Approximation::beta, csv_.real(beta_).value_or(0) != 0);
    const std::string types[] = {word(dtype_), word(b_type_), result_type(call.problem)};
    std::tie(call.a_type, call.b_type, call.c_type) = std::tie(types[0], types[1], types[2]);
    placed([&] {
      const std::string layout = word(layout_);
      const bool has_layout = trans_a_ || trans_b_ || !layout.empty();
      if (!layout.empty()) set_layout(call.problem, layout);
      if (workload_.options.column_major) call.swap_operands();
      if (!has_layout) set_layout(call.problem, kDefaultLayout);
      call.problem.epilogue = parse_epilogue(csv_.text(epilogue_));
      workload_.add(std::move(call));
    });
  }

  Workload& workload_;
  CsvReader csv_;
  bool is_raw_ = workload_.file_name.ends_with("_raw_accumulators.csv");
  std::vector<Column> used_;
  Column m_ = use({"M"});
  Column n_ = use({"N"});
  Column k_ = use({"K"});
  Column trans_a_ = use({"tA", "transA", "trans_a", "a_t", "transposeA", "transpose_a", "opA"});
  Column trans_b_ = use({"tB", "transB", "trans_b", "b_t", "transposeB", "transpose_b", "opB"});
  Column layout_ = trans_a_ && trans_b_ ? Column() : use({"layout", "variant", "trans"});
  Column dtype_ = use({"dtype", "data_type", "datatype", "precision", "a_type", "type"});
  Column b_type_ = use({"b_type"});
  Column result_ = use({"result_dtype", "out_dtype", "output_dtype", "d_type", "c_type"});
  Column batch_ = use({"batch", "batch_count", "batch_size", "batches", "B"});
  Column count_ = use({"count", "calls", "call_count"});
  Column tag_ = use({"tag", "set", "layer", "label", "name", "model"});
  Column epilogue_ = use({"epilogue"});
  Column alpha_ = use({"alpha"});
  Column beta_ = use({"beta"});
  Column intensity_ = use({"arithmetic_intensity"});
};

}  // namespace

void read_csv_table(std::string_view text, Workload& workload) {
  TableReader(text, workload).read();
}

}  // namespace kb
