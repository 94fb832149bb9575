#include <algorithm>
#include <tuple>

#include "problems/import/formats.h"
#include "problems/import/scan.h"
#include "problems/import/setting_columns.h"
#include "problems/import/totals.h"
#include "problems/iree_results.h"
#include "problems/shape.h"
#include "problems/spelling.h"
#include "support/csv.h"
#include "support/text.h"
#include "support/utf8.h"

namespace kb {
namespace {

// A cell under the title A, B, C or D: a type, and in CUTLASS's tables its order, as "f16:column".
struct MatrixCell {
  std::string type;
  std::string order;

  explicit MatrixCell(std::string_view text) {
    if (text.empty() || is_digit(text[0])) return;
    type = take_until(text, ':');
    order = text;
  }
  bool is_column_major() const { return order == "column" || order == "col" || order == "n"; }
  bool is_interleaved() const { return order.starts_with("nk") || order.starts_with("tk"); }
};

class TableReader {
 public:
  TableReader(std::string_view text, Workload& workload)
      : workload_(workload), text_(text), csv_(text, workload.file_name, {"M", "N", "K"}) {}

  void read() {
    // Result files have a row for each backend, not for each call; CUTLASS's profiler, AITER's
    // tuner and the ROCm benchmarks, for each kernel.
    workload_.repeats_are_calls =
        !is_results_ && !operation_ && !is_rocm_ && !csv_.column({"gfx", "cu_num"});
    if (is_results_ && workload_.options.column_major) {
      throw Error("{} is a result file, which is row-major: leave out --column_major",
                  workload_.file_name);
    }
    if (!is_results_) {
      require_utf8(text_, workload_.file_name);
      name_unused_columns();
    }
    while (csv_.next()) {
      workload_.line = csv_.line();
      read_row();
    }
  }

 private:
  using Column = CsvReader::Column;

  bool has(std::string_view key) const { return std::ranges::count(csv_.header(), key) > 0; }

  Column use(std::initializer_list<std::string_view> names) {
    used_.push_back(csv_.column(names));
    return used_.back();
  }

  void name_unused_columns() {
    std::vector<std::string> unused;
    for (size_t i = 0; i < csv_.header().size(); ++i) {
      const std::string& title = csv_.header()[i];
      if (!title.empty() && std::ranges::count(used_, i) == 0) unused.push_back(title);
    }
    if (!unused.empty()) workload_.remark("columns not used: " + join(unused, ", "));
  }

  std::string word(Column column) const { return lower_case(trim(csv_.text(column))); }

  int64_t size(Column column, std::string_view name) const {
    if (csv_.text(column).starts_with('-')) {
      if (const auto dynamic = dynamic_size_in(csv_.text(name_))) return *dynamic;
    }
    if (const std::optional<int64_t> value = csv_.integer(column)) return *value;
    throw csv_.error(fmt::format("{} is empty", name));
  }

  SpelledTranspose transpose(Column column) const {
    if (const auto flag = find_spelled_transpose(word(column))) return *flag;
    throw csv_.error(fmt::format("'{}' is no transpose flag: write N or T", csv_.text(column)));
  }

  // A row that cannot tell follows the last one that could, or else the file's name.
  std::string result_type(Problem problem) {
    const std::optional<Dtype> operand = find_spelled_dtype(word(dtype_));
    if (result_ || !intensity_ || !operand || problem.m == 0 || problem.n == 0 || problem.k == 0) {
      return word(result_);
    }
    problem = Problem{.m = problem.m, .n = problem.n, .k = problem.k}.in_dtype(*operand, true);
    placed([&] { problem.validate(); });
    is_raw_ = shows_raw_accumulators(problem, csv_.real(intensity_)).value_or(is_raw_);
    return is_raw_ ? std::string(name_of(problem.result())) : "";
  }

  void placed(const auto& action) const {
    try {
      action();
    } catch (const Error& failure) {
      throw csv_.error(failure.what());
    }
  }

  bool is_total_or_heading() const {
    if (is_results_ && word(name_).starts_with("gemm_")) return false;  // Whatever its tag.
    size_t first = 0;
    while (first + 1 < csv_.header().size() && csv_.text(first).empty()) ++first;
    return says_total(word(first)) || says_total(word(tag_)) ||
           (word(n_).empty() && word(k_).empty() && !parse_real(word(m_)));
  }

  // Returns whether A and B changed places.
  bool read_layout(Call& call, const MatrixCell& a, const MatrixCell& b, const MatrixCell& c) {
    const auto remark = [&](std::string_view text) {
      if (!is_results_) workload_.remark(text);
    };
    Problem& problem = call.problem;
    if (!a.order.empty()) {
      problem.a.transposed = a.is_column_major();
      problem.b.transposed = b.is_column_major();
      problem.a.constant = a.is_interleaved();
      problem.b.constant |= b.is_interleaved();
      if (!c.is_column_major()) return false;
      remark("a column-major result became the equal row-major problem");
      call.transpose_result();
      return true;
    }
    const SpelledTranspose flags[] = {transpose(trans_a_), transpose(trans_b_)};
    problem.a.transposed = flags[0].is_transposed;
    problem.b.transposed = flags[1].is_transposed;
    const std::string layout = word(layout_);
    if (!layout.empty()) placed([&] { set_layout(problem, layout); });
    const bool is_column_major = workload_.options.column_major || is_rocm_ ||
                                 flags[0].is_column_major || flags[1].is_column_major;
    if (is_column_major) {
      remark("column-major sizes became the equal row-major problems");
      call.swap_operands();
    } else {
      remark("taken as row-major; --column_major reads Fortran BLAS arguments");
    }
    if (!trans_a_ && !trans_b_ && layout.empty()) {
      remark("no column gives the layout (tA and tB, or layout), so it is NT");
      set_layout(problem, kDefaultLayout);
    }
    return is_column_major;
  }

  void read_epilogue(Call& call) const {
    Epilogue& epilogue = call.problem.epilogue;
    const std::string bias = word(bias_);
    const std::optional<bool> has_bias = bias.empty() || bias == "none" ? false : parse_truth(bias);
    const std::string steps = word(epilogue_);
    call.approximate(Approximation::bias, !has_bias);
    placed([&] { epilogue = parse_epilogue(steps); });
    if (has_bias.value_or(false) && !contains(steps, "bias")) {
      epilogue.insert(epilogue.begin(), {EpilogueStep::Kind::bias});
    }
  }

  // A result file has no layers, but shows if its weights were few enough to stay in the cache.
  std::optional<int64_t> layers() const {
    if (is_results_ && word(cache_) == "hot") return 1;
    const std::optional<int64_t> stated = parse_integer(word(layers_));
    return stated >= 1 ? stated : std::nullopt;
  }

  void read_row() {
    if (is_total_or_heading()) return workload_.skip("a heading or a total", 0);
    if (const std::string kind = word(operation_); !kind.empty() && kind != "gemm") {
      return contains(kind, "gemm") ? workload_.skip("a sparse, grouped or block-scaled GEMM")
                                    : workload_.skip_other_operation(kind);
    }
    Call call{{.m = size(m_, "M"), .n = size(n_, "N"), .k = size(k_, "K")}};
    const bool is_bare = (word(trans_a_) + word(trans_b_) + word(layout_) + word(dtype_)).empty();
    if (total_.is_reached_by(call.problem, is_bare)) {
      return workload_.skip("a heading or a total", 0);
    }
    const MatrixCell a(word(a_)), b(word(b_)), c(word(c_));
    // A column B is the batch only if it holds no type.
    if (batch_ != b_ || b.type.empty()) call.problem.batch = csv_.integer(batch_).value_or(1);
    call.count = csv_.integer(count_).value_or(1);
    call.tag = trim(csv_.text(tag_));
    call.layers = layers();
    call.problem.b.constant = parse_truth(word(packed_)).value_or(false);
    call.approximate(Approximation::scales, parse_truth(word(scales_)).value_or(false));
    const std::string compute = word(compute_);
    call.approximate(Approximation::compute_type, contains(compute, "16") ||
                                                      contains(compute, "tf32") ||
                                                      contains(compute, "xf32"));

    const std::string types[] = {dtype_ ? word(dtype_) : a.type,
                                 dtype_ || b_type_ ? word(b_type_) : b.type,
                                 dtype_ || result_ ? result_type(call.problem) : c.type};
    std::tie(call.a_type, call.b_type, call.c_type) = std::tie(types[0], types[1], types[2]);
    const bool is_swapped = read_layout(call, a, b, c);
    settings_.read(call.problem, is_swapped, workload_);
    read_epilogue(call);
    placed([&] { workload_.add(std::move(call)); });
  }

  Workload& workload_;
  std::string_view text_;
  CsvReader csv_;
  RunningTotal total_;
  const bool is_rocm_ =
      csv_.column({"hipblaslt-Gflops", "rocblas-Gflops", "hipblas-Gflops"}).has_value();
  bool is_raw_ = workload_.file_name.ends_with("_raw_accumulators.csv");
  std::vector<Column> used_;
  Column m_ = use({"M"});
  Column n_ = use({"N"});
  Column k_ = use({"K"});
  Column trans_a_ = use({"tA", "transA", "trans_a", "t_a", "a_t", "transposeA", "transpose_a",
                         "opA", "op_a", "op(A)"});
  Column trans_b_ = use({"tB", "transB", "trans_b", "t_b", "b_t", "transposeB", "transpose_b",
                         "opB", "op_b", "op(B)"});
  Column layout_ = trans_a_ && trans_b_ ? Column() : use({"layout", "variant", "trans"});
  Column dtype_ = use({"dtype", "data_type", "datatype", "precision", "a_type", "a_dtype",
                       "in_dtype", "indtype", "input_dtype", "type"});
  Column b_type_ = use({"b_type", "b_dtype"});
  Column result_ = use({"result_dtype", "out_dtype", "outdtype", "out_type", "output_dtype",
                        "d_type", "c_type", "c_dtype"});
  Column a_ = has("a") && has("b") ? use({"A"}) : Column();
  Column b_ = a_ ? use({"B"}) : Column();
  Column c_ = a_ ? use({"D", "C"}) : Column();
  Column batch_ = use({"batch", "batch_count", "batch_size", "batches", "B"});
  Column count_ = use({"count", "calls", "call_count"});
  Column tag_ = use({"tag", "set", "layer", "label", "name", "model"});
  Column epilogue_ = use({"epilogue"});
  Column bias_ = use({"bias", "has_bias", "use_bias", "with_bias"});
  Column compute_ = use({"compute_type", "ComputeType", "accum"});
  Column packed_ = use({"bpreshuffle"});
  Column scales_ = use({"scaleAB"});
  Column operation_ = use({"OperationKind"});
  Column layers_ = use({"layers"});
  Column cache_ = csv_.column("cache");
  SettingColumns settings_{csv_, used_};
  Column intensity_ = use({"arithmetic_intensity"});
  Column name_ = csv_.column("name");
  const bool is_results_ = name_ && intensity_;  // Ours, or iree-kernel-benchmark's.
};

}  // namespace

void read_csv_table(std::string_view text, Workload& workload) {
  TableReader(text, workload).read();
}

}  // namespace kb
