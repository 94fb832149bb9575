#include <algorithm>

#include "problems/import/blas_call.h"
#include "problems/import/formats.h"
#include "problems/import/scan.h"
#include "support/text.h"

namespace kb {
namespace {

struct MklRoutine {
  std::string_view name;
  std::string_view a, b, c;
};

constexpr MklRoutine kMklRoutines[] = {
    {"SGEMM", "f32", "f32", "f32"},
    {"DGEMM", "f64", "f64", "f64"},
    {"HGEMM", "f16", "f16", "f16"},
    {"GEMM_BF16BF16F32", "bf16", "bf16", "f32"},
    {"GEMM_F16F16F32", "f16", "f16", "f32"},
    {"GEMM_S8U8S32", "s8", "u8", "s32"},
    {"GEMM_S16S16S32", "s16", "s16", "s32"},
    {"GEMM_E5M2E5M2F32", "e5m2", "e5m2", "f32"},
    {"GEMM_E4M3E4M3F32", "e4m3", "e4m3", "f32"},
};

// The arguments that are not pointers. In a grouped batch each is a list: "{8,4}".
struct MklValues {
  std::string_view values[16];
  std::string_view pointers[16];  // The last one before each value: a matrix, before its stride.
  size_t size = 0;

  explicit MklValues(std::string_view text) {
    while (!text.empty() && size < std::size(values)) {
      const bool is_list = take_prefix(text, "{");
      const std::string_view value = take_until(text, is_list ? '}' : ',');
      if (is_list) take_prefix(text, ",");
      // Windows prints pointers as 16 digits.
      const bool is_pointer =
          value.starts_with("0x") || value.starts_with('(') || value.size() == 16;
      (is_list || !is_pointer ? values[size++] : pointers[size]) = value;
    }
  }
};

void add_mkl_call(const MklRoutine& routine, std::string_view form, std::string_view text,
                  Workload& workload) {
  MklValues list(text);
  std::string_view* value = list.values;
  const bool has_offset_flag = routine.c == "s32";
  const size_t expected = (form == "_BATCH_STRIDED" ? 12
                           : form == "_BATCH"       ? 10
                                                    : 8) +
                          has_offset_flag;
  if (list.size != expected) return workload.skip_unreadable();
  if (has_offset_flag) std::copy(value + 3, value + list.size, value + 2);

  Call call{.a_type = routine.a, .b_type = routine.b, .c_type = routine.c};
  const auto next_arguments = [&] {
    size_t next = 0;
    const auto take = [&] { return take_until(value[next++], ','); };
    BlasArguments arguments{take(), take(), take(), take(), take()};
    const bool is_strided = form == "_BATCH_STRIDED";
    arguments.lda = take();
    if (is_strided) arguments.stride_a = take();
    arguments.ldb = take();
    if (is_strided) arguments.stride_b = take();
    arguments.ldc = take();
    if (is_strided) arguments.stride_c = take();
    if (form == "_BATCH") take();  // The number of groups.
    if (form.starts_with("_BATCH")) arguments.batch = take();
    return arguments;
  };
  if (form != "_BATCH") {
    const size_t lda = 5 + has_offset_flag;
    call.weights_address = list.pointers[lda];
    return add_blas_call(next_arguments(), std::move(call), workload);
  }

  // The log ends the lists of a grouped batch with "..." after the first few.
  const int64_t groups = parse_integer(value[8]).value_or(0);
  std::vector<BlasArguments> members;
  while (!value[0].empty() && value[0] != "...") members.push_back(next_arguments());
  if (value[0].empty()) return add_blas_group(members, call, workload);
  for (const BlasArguments& member : members) add_blas_call(member, call, workload);
  workload.skip("missing from the log, as MKL prints only the first groups of a batch",
                std::max(groups, std::ssize(members) + 1) - std::ssize(members));
}

}  // namespace

// "SGEMM(T,N,1024,384,4096,alpha,a,lda,b,ldb,beta,c,ldc) 52.03ms CNR:OFF ..."
bool read_mkl_line(std::string_view rest, Workload& workload) {
  const size_t open = rest.find('(');
  std::string_view name = rest.substr(0, open);
  if (name.starts_with("Intel") || contains(name, " ")) return contains(rest, "MKL");  // A banner.
  if (name.ends_with("_64")) name.remove_suffix(3);
  const bool is_gemm =
      (contains(name, "GEMM") && !contains(name, "GEMMT") && !contains(name, "PACK")) ||
      contains(name, "::gemm");
  const size_t close = rest.rfind(')');
  if (open == std::string_view::npos || close == std::string_view::npos || close < open) {
    workload.skip_unreadable();
    return is_gemm;
  }
  if (!is_gemm) return workload.skip_other_operation(name), true;

  for (const MklRoutine& routine : kMklRoutines) {
    std::string_view form = name;
    if (take_prefix(form, routine.name) &&
        (form.empty() || form == "_BATCH" || form == "_BATCH_STRIDED" || form == "_COMPUTE")) {
      workload.remark("MKL's log does not show alpha and beta; they are taken as 1 and 0");
      add_mkl_call(routine, form, rest.substr(open + 1, close - open - 1), workload);
      return true;
    }
  }
  const bool is_complex = name.starts_with('C') || name.starts_with('Z') ||
                          name.starts_with("SC") || name.starts_with("DZ");
  workload.skip(is_complex ? "complex numbers" : "a form of GEMM whose arguments are not known");
  return true;
}

}  // namespace kb
