#include "problems/import/import.h"

#include <algorithm>

#include "problems/import/formats.h"
#include "problems/import/log.h"
#include "problems/import/scan.h"
#include "problems/shape.h"
#include "problems/toml_set.h"
#include "support/csv.h"
#include "support/text.h"

namespace kb {
namespace {

std::string_view without_comment(std::string_view line) { return trim(take_until(line, '#')); }

bool looks_like_toml_set(std::string_view text) {
  while (!text.empty()) {
    std::string_view line = without_comment(take_until(text, '\n'));
    if (line == "[[problems]]") return true;
    const std::string_view key = trim(take_until(line, '='));
    if ((key == "shapes" || key == "shape") && contains(line, "\"")) return true;
    if ((key == "shapes" || key == "problems") && trim(line) == "[") return true;
  }
  return false;
}

bool looks_like_shape_list(std::string_view text) {
  std::string_view line;
  while (line.empty() && !text.empty()) line = without_comment(take_until(text, '\n'));
  const std::string_view sizes = take_until(line, ':');
  return std::ranges::count(lower_case(sizes), 'x') == 2 && !contains(line, "x") &&
         sizes.find_first_not_of("0123456789xX{},+ ") == std::string_view::npos;
}

void read_shape_list(std::string_view text, Workload& workload) {
  while (!text.empty()) {
    ++workload.line;
    const std::string_view line = without_comment(take_until(text, '\n'));
    if (line.empty()) continue;
    for (const Problem& shape : parse_shapes(line)) workload.add({shape});
  }
}

ImportFormat recognise(std::string_view head, const Path& file) {
  using enum ImportFormat;
  if (CsvReader::has_header(head, {"M", "N", "K", "name", "arithmetic_intensity"})) return csv;
  if (looks_like_log(head)) return log;
  if (looks_like_rocm_results(head)) return rocm_results;
  if (contains(head, std::string_view("\0", 1))) {
    throw Error("{} is not text; unpack it, or save it as CSV", file.string());
  }
  if (trim(head).starts_with('{') && contains(head, "\"model_type\"")) return model_config;
  if (looks_like_toml_set(head)) return toml_set;
  if (CsvReader::has_header(head, {"M", "N", "K"})) return csv;
  if (looks_like_benchdnn(head)) return benchdnn;
  if (looks_like_shape_list(head)) return shape_list;
  // Not recognised. The reader that the name suggests can best say why.
  const std::string extension = lower_case(file.extension().string());
  if (extension == ".toml") return toml_set;
  if (extension == ".json") return model_config;
  if (extension == ".csv" || extension == ".tsv") return csv;
  return log;  // Its first GEMM may come much later.
}

// Returns the name of the format.
std::string read_calls(ImportFormat format, InputFile& input, Workload& workload) {
  const std::string_view text = format == ImportFormat::log ? "" : input.whole();
  if (format == ImportFormat::csv) return read_csv_table(text, workload), "CSV";
  try {
    switch (format) {
      case ImportFormat::model_config:
        return read_model_config(text, workload), "model configuration";
      case ImportFormat::rocm_results:
        return read_rocm_results(text, workload), "ROCm benchmark output";
      case ImportFormat::benchdnn:
        return read_benchdnn(text, workload), "benchdnn batch file";
      case ImportFormat::shape_list:
        return read_shape_list(text, workload), "list of shapes";
      default:
        return read_log(input, workload);
    }
  } catch (const Error& failure) {
    throw Error("{}: {}", workload.place(), failure.what());
  }
}

}  // namespace

Imported import_problems(const Path& file, const ImportOptions& options) {
  InputFile input(file);
  const Path name = file == "-" ? "stdin" : file;
  if (input.at_end() && trim(input.window()).empty()) throw Error("{} is empty", name.string());
  const ImportFormat format = recognise(input.window(), name);
  if (format == ImportFormat::toml_set) {
    return {read_toml_set(input.whole(), name, options.dtype_is_replaced), format};
  }
  Workload workload(name, options);
  const std::string format_name = read_calls(format, input, workload);
  if (format_name.empty()) {
    throw Error(
        "{} is in none of the known formats: a TOML set, a CSV with the columns M, N and K, a "
        "list of MxNxK, a oneDNN or MKL verbose log, a benchdnn batch file, rocblas-bench or "
        "hipblaslt-bench commands or output, a rocBLAS profile, or a Hugging Face config.json",
        name.string());
  }
  return {std::move(workload).finish(format_name), format};
}

}  // namespace kb
