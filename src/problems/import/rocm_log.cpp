#include <algorithm>
#include <map>

#include "problems/import/blas_call.h"
#include "problems/import/formats.h"
#include "problems/import/scan.h"
#include "support/text.h"

namespace kb {
namespace {

constexpr std::string_view kListMarks = "(), ";

std::string_view take_item(std::string_view& list) {
  list.remove_prefix(std::min(list.find_first_not_of(kListMarks), list.size()));
  const std::string_view item = list.substr(0, list.find_first_of(kListMarks));
  list.remove_prefix(item.size());
  return item;
}

// What a benchmark's command line and output, and a profile line, all say, under nearly the same
// names.
struct RocmCall : BlasArguments {
  std::string_view function, precision, count;
  std::string_view a_type, b_type, c_type, d_type, compute_type;
  std::string_view ldd, stride_d, activation;
  bool has_bias = false;
  bool has_scales = false;
  bool is_grouped = false;

  void set(std::string_view key, std::string_view value) {
    using Field = std::string_view RocmCall::*;
    static constexpr std::pair<std::string_view, Field> kFields[] = {
        {"m", &RocmCall::m},
        {"n", &RocmCall::n},
        {"k", &RocmCall::k},
        {"M", &RocmCall::m},
        {"N", &RocmCall::n},
        {"K", &RocmCall::k},
        {"f", &RocmCall::function},
        {"r", &RocmCall::precision},
        {"lda", &RocmCall::lda},
        {"ldb", &RocmCall::ldb},
        {"ldc", &RocmCall::ldc},
        {"ldd", &RocmCall::ldd},
        {"stride_d", &RocmCall::stride_d},
        {"transA", &RocmCall::trans_a},
        {"transB", &RocmCall::trans_b},
        {"transposeA", &RocmCall::trans_a},
        {"transposeB", &RocmCall::trans_b},
        {"alpha", &RocmCall::alpha},
        {"beta", &RocmCall::beta},
        {"stride_a", &RocmCall::stride_a},
        {"stride_b", &RocmCall::stride_b},
        {"stride_c", &RocmCall::stride_c},
        {"batch_count", &RocmCall::batch},
        {"batch", &RocmCall::batch},
        {"call_count", &RocmCall::count},
        {"a_type", &RocmCall::a_type},
        {"b_type", &RocmCall::b_type},
        {"c_type", &RocmCall::c_type},
        {"d_type", &RocmCall::d_type},
        {"compute_type", &RocmCall::compute_type},
        {"activation_type", &RocmCall::activation},
        {"sizem", &RocmCall::m},
        {"sizen", &RocmCall::n},
        {"sizek", &RocmCall::k},
        {"function", &RocmCall::function},
        {"rocblas_function", &RocmCall::function},
        {"precision", &RocmCall::precision},
        {"dtype", &RocmCall::precision},
        {"Batch_Count", &RocmCall::batch},
        {"count", &RocmCall::count},
    };
    if (key.empty()) return;
    for (const auto& [name, field] : kFields) {
      if (name.size() != key.size() || name.back() != key.back() || name != key) continue;
      this->*field = value;
      return;
    }
    const bool is_on = value != "0" && value != "false";
    has_bias |= key == "bias_vector" && is_on;
    has_scales |= key.starts_with("scale") && key != "scale_type" && is_on;
    is_grouped |= key == "grouped_gemm" && is_on;
    is_a_packed |= (key == "swizzleA" || key == "swizzle_a") && is_on;
    is_b_packed |= (key == "swizzleB" || key == "swizzle_b") && is_on;
  }

  // In a grouped call, each size and leading dimension may be a list: "(5,0,3)" or "5 0 3". The
  // last value of a shorter list holds for the rest.
  std::vector<BlasArguments> members() const {
    using Field = std::string_view BlasArguments::*;
    std::vector<BlasArguments> all;
    BlasArguments rest = *this;
    for (bool goes_on = true; goes_on;) {
      BlasArguments member = all.empty() ? rest : all.back();
      goes_on = false;
      for (const Field field :
           {&RocmCall::m, &RocmCall::n, &RocmCall::k, &RocmCall::lda, &RocmCall::ldb,
            &RocmCall::ldc, &RocmCall::stride_a, &RocmCall::stride_b, &RocmCall::stride_c}) {
        if (const std::string_view item = take_item(rest.*field); !item.empty()) {
          member.*field = item;
        }
        goes_on |= (rest.*field).find_first_not_of(kListMarks) != std::string_view::npos;
      }
      all.push_back(member);
    }
    return all;
  }
};

std::string_view first_given(std::string_view a, std::string_view b) { return a.empty() ? b : a; }

void add_rocm_call(RocmCall& read, Workload& workload) {
  const std::optional<int64_t> count = read.count.empty() ? 1 : parse_integer(read.count);
  if (!count || *count < 0) return workload.skip_unreadable();
  std::string_view form = read.function;
  if (take_prefix(form, "rocblas_") &&
      form.substr(std::min<size_t>(1, form.size())).starts_with("gemm")) {
    read.precision = form.substr(0, 1);
    form.remove_prefix(1);
  }
  if (form != "matmul" && (!take_prefix(form, "gemm") || form.starts_with('t'))) {
    return workload.skip_other_operation(read.function, *count);
  }
  if (form != "matmul" && !contains(form, "batched")) read.batch = {};  // rocBLAS ignores it too.

  Call call{.a_type = first_given(read.a_type, read.precision),
            .b_type = first_given(read.b_type, read.precision),
            .c_type = first_given(read.d_type, first_given(read.c_type, read.precision)),
            .count = *count};
  if (call.a_type == "c" || call.a_type == "z" || call.a_type.ends_with("_c")) {
    return workload.skip("complex numbers", *count);
  }
  using enum Approximation;
  const bool accumulates_in_f16 = read.compute_type.empty() && call.a_type == "h";
  call.approximate(compute_type, accumulates_in_f16 || contains(read.compute_type, "f16") ||
                                     contains(read.compute_type, "xf32"));
  call.approximate(bias, read.has_bias);
  call.approximate(scales, read.has_scales);
  call.approximate(post_ops, !read.activation.empty() && read.activation != "none");
  read.ldc = first_given(read.ldd, read.ldc);  // D is the result, where it is apart from C.
  read.stride_c = first_given(read.stride_d, read.stride_c);
  if (read.is_grouped) return add_blas_group(read.members(), call, workload);
  add_blas_call(read, std::move(call), workload);
}

std::string_view unquoted(std::string_view text) {
  const auto is_wrapping = [](char c) { return is_space(c) || c == '"' || c == '\''; };
  while (!text.empty() && is_wrapping(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_wrapping(text.back())) text.remove_suffix(1);
  return text;
}

bool is_option(std::string_view word) {
  return word.size() > 1 && word[0] == '-' && !is_digit(word[1]) && word[1] != '.';
}

// `read` holds the benchmark's defaults.
bool read_command(std::string_view arguments, RocmCall read, Workload& workload) {
  take_prefix(arguments, ".exe");
  const auto next_word = [&] {
    std::string_view word = take_word(arguments);
    while (word == "\\") word = take_word(arguments);
    return word;
  };
  std::string_view word = next_word();
  if (!is_option(word)) return false;
  const bool is_grouped = contains(arguments, "grouped_gemm") || contains(word, "grouped_gemm");
  std::map<std::string_view, std::string> lists;  // Of a grouped call, whose options may repeat.
  while (is_option(word)) {
    std::string_view value = word.substr(word[1] == '-' ? 2 : 1);
    const std::string_view key = take_until(value, '=');
    word = next_word();
    if (value.empty() && !is_option(word)) value = std::exchange(word, next_word());
    if (value.ends_with(';')) value.remove_suffix(1);
    value = unquoted(value);
    const bool is_list = is_grouped &&
                         (key.size() == 1 || key.starts_with("size") || key.starts_with("ld") ||
                          key.starts_with("stride")) &&
                         !value.empty() && is_digit(value[0]);
    if (is_list) value = lists[key].append(" ").append(value);
    for (; !word.empty() && !is_option(word) && word[0] != '#' && word[0] != '|';
         word = next_word()) {
      if (is_list && is_digit(word[0])) value = lists[key].append(" ").append(word);
    }
    read.set(key, is_list ? value.substr(1) : value);
  }
  add_rocm_call(read, workload);
  return true;
}

bool is_result_header(std::string_view line) {
  return contains(line, "blaslt-Gflops") || contains(line, "blas-Gflops");
}

std::vector<std::string_view> result_cells(std::string_view line) {
  std::vector<std::string_view> cells;
  while (!trim(line).empty()) {
    const bool is_list = trim(line).starts_with('(');
    cells.push_back(unquoted(take_until(line, is_list ? ')' : ',')));
    if (is_list) take_until(line, ',');
  }
  return cells;
}

}  // namespace

bool read_rocblas_command(std::string_view arguments, Workload& workload) {
  return read_command(arguments, {.function = "gemm", .precision = "f32_r"}, workload);
}

bool read_hipblaslt_command(std::string_view arguments, Workload& workload) {
  return read_command(arguments, {.function = "matmul", .precision = "f16_r"}, workload);
}

// What follows the brace in "- { rocblas_function: "rocblas_sgemm", transA: 'N', M: 64, ... }".
bool read_rocm_profile_line(std::string_view fields, Workload& workload) {
  const size_t end = fields.find('}');
  RocmCall read;
  for (fields = fields.substr(0, end); !fields.empty();) {
    std::string_view field = take_until(fields, ',');
    const std::string_view key = unquoted(take_until(field, ':'));
    read.set(key, unquoted(field));
  }
  if (!read.function.starts_with("rocblas_") && read.function != "matmul") return false;
  if (end == std::string_view::npos) return workload.skip_unreadable(), true;
  add_rocm_call(read, workload);
  return true;
}

bool looks_like_rocm_results(std::string_view text) {
  while (!text.empty()) {
    const std::string_view line = take_until(text, '\n');
    if (is_result_header(line) && contains(line, "transA,transB,")) return true;
  }
  return false;
}

// Each run prints a header of its own, then its values, among other lines.
void read_rocm_results(std::string_view text, Workload& workload) {
  workload.repeats_are_calls = false;  // Each solution that was tried has a row.
  std::vector<std::string_view> titles;
  for (workload.line = 1; !text.empty(); ++workload.line) {
    const std::string_view line = take_until(text, '\n');
    const std::vector<std::string_view> cells = result_cells(line);
    if (is_result_header(line)) {
      titles = cells;
      titles[0].remove_prefix(titles[0].find_last_of("]: ") + 1);  // "[0]:transA"
      continue;
    }
    RocmCall read{.function = "matmul"};
    for (size_t i = 0; i < std::min(cells.size(), titles.size()); ++i) {
      read.set(titles[i], cells[i]);
    }
    if (read.trans_a.size() != 1 || !contains("NTC", read.trans_a)) continue;
    const auto rate = std::ranges::find_if(titles, is_result_header) - titles.begin();
    if (std::ssize(cells) <= rate || cells.size() > titles.size()) {
      workload.skip_unreadable();
    } else if (read.trans_b.empty() || read.k.empty()) {
      workload.skip_other_operation("other BLAS routines");
    } else {
      read.precision = first_given(read.precision, read.d_type);  // Once the only type shown.
      add_rocm_call(read, workload);
    }
  }
}

}  // namespace kb
