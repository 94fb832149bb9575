#include "problems/import/setting_columns.h"

#include "support/text.h"

namespace kb {

SettingColumns::SettingColumns(const CsvReader& csv, std::vector<CsvReader::Column>& used)
    : csv_(csv), stride_a_(csv.column("stride_a")), stride_b_(csv.column("stride_b")) {
  for (const Field& setting : problem_settings()) {
    // D is the result, where a library has it apart from C.
    columns_.push_back(setting.key == "ldc" ? csv.column({"ldd", "ldc"}) : csv.column(setting.key));
  }
  used.insert(used.end(), columns_.begin(), columns_.end());
  used.insert(used.end(), {stride_a_, stride_b_});
}

CsvReader::Column SettingColumns::column_of(std::string_view key) const {
  return columns_[find_setting(key) - problem_settings().data()];
}

// As Field::parse takes it; empty if the cell says nothing.
std::string SettingColumns::text_of(std::string_view key, bool is_swapped,
                                    Workload& workload) const {
  const CsvReader::Column column = column_of(is_swapped && key == "lda"   ? "ldb"
                                             : is_swapped && key == "ldb" ? "lda"
                                                                          : key);
  std::string text = lower_case(trim(csv_.text(column)));
  if (text.empty()) return text;
  if (key == "alpha" || key == "beta") return fmt::format("{}", csv_.real(column).value());
  if (key.starts_with("ld") && text[0] != '+') {
    const int64_t leading = csv_.integer(column).value();
    return leading == 0 ? "" : std::to_string(leading);  // Benchmarks take 0 for dense.
  }
  if (parse_real(text) && (key == "weights" || key == "groups")) {
    workload.remark(fmt::format("plain numbers in the column {} are not used", key));
    return "";
  }
  if (is_swapped && (text == "a" || text == "b")) return text == "a" ? "b" : "a";
  return text;
}

void SettingColumns::read(Problem& problem, bool is_swapped, Workload& workload) const {
  problem.a.broadcast = trim(csv_.text(is_swapped ? stride_b_ : stride_a_)) == "0";
  problem.b.broadcast = trim(csv_.text(is_swapped ? stride_a_ : stride_b_)) == "0";
  for (const Field& setting : problem_settings()) {
    if (workload.options.replaces(setting.key)) continue;
    const std::string text = text_of(setting.key, is_swapped, workload);
    try {
      if (!text.empty()) setting.parse(text, problem);
    } catch (const Error& failure) {
      const char* const order =
          !setting.key.starts_with("ld") ? ""
          : is_swapped ? " (as the row-major problem, where A and B have changed places)"
                       : " (for Fortran BLAS arguments, add --column_major)";
      throw csv_.error(fmt::format("{}{}", failure.what(), order));
    }
  }
}

}  // namespace kb
