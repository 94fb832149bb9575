#include <algorithm>
#include <map>

#include "problems/import/formats.h"
#include "problems/import/input.h"
#include "problems/import/onednn_primitive.h"
#include "problems/import/scan.h"
#include "problems/shape.h"
#include "support/text.h"

namespace kb {
namespace {

constexpr size_t kMaxNestedFiles = 10'000;
constexpr size_t kMaxNesting = 32;
constexpr double kMaxBenchdnnCases = 5e6;

bool is_matmul_sizes(std::string_view word) {
  const std::string_view sizes = word.substr(0, word.find_first_not_of("0123456789x:"));
  const size_t colon = sizes.find(':');
  return colon != std::string_view::npos && is_digit(sizes[0]) &&
         contains(sizes.substr(0, colon), "x") && contains(sizes.substr(colon), "x");
}

bool is_inner_product_sizes(std::string_view word) {
  return (word.starts_with("mb") || word.starts_with("ic")) && word.size() > 2 &&
         is_digit(word[2]) && contains(word, "oc");
}

// A word may hold a name in quotes, with spaces.
std::string_view take_benchdnn_word(std::string_view& line) {
  line = trim(line);
  size_t end = 0;
  for (bool quoted = false; end < line.size() && (quoted || !is_space(line[end])); ++end) {
    if (line[end] == '"') quoted = !quoted;
  }
  const std::string_view word = line.substr(0, end);
  line.remove_prefix(end);
  if (word.starts_with('#')) line = {};
  return word.starts_with('#') ? "" : word;
}

// "f32", "u8:s8:f32", or in --cfg "u8s8f32".
void set_types(std::string_view text, OnednnPrimitive& primitive) {
  for (OnednnTensor* tensor : {&primitive.source, &primitive.weights, &primitive.destination}) {
    size_t end = text.find(':');
    if (end == std::string_view::npos && !contains(text, "_")) {
      end = text.find_first_not_of("0123456789", text.find_first_of("0123456789"));
    }
    tensor->type = text.substr(0, end);
    if (end != std::string_view::npos) text.remove_prefix(end + (text[end] == ':' ? 1 : 0));
  }
}

// "8x1:1x4:" overrides the layouts of the tensors that it gives.
void set_strides(std::string_view text, OnednnPrimitive& primitive) {
  for (OnednnTensor* tensor : {&primitive.source, &primitive.weights, &primitive.destination}) {
    static constexpr std::string_view kTransposed[] = {"ba", "acb", "abdc", "abced", "abcdfe"};
    const std::string_view strides = take_until(text, ':');
    const size_t rank = std::ranges::count(strides, 'x') + 1;
    if (rank < 2) continue;
    primitive.call.approximate(Approximation::strides);
    const bool is_plain = strides.ends_with("x1") || rank - 2 >= std::size(kTransposed);
    tensor->layout = is_plain ? "abx" : kTransposed[rank - 2];
  }
}

class BatchFileReader {
 public:
  explicit BatchFileReader(Workload& workload) : workload_(workload) {}

  void read(std::string_view text) {
    std::error_code unresolved;
    const Path self = std::filesystem::weakly_canonical(workload_.file_name, unresolved);
    open_files_.push_back(self);
    for (workload_.line = 1; !text.empty(); ++workload_.line) {
      std::string_view line = take_until(text, '\n');
      while (!line.empty()) read_word(take_benchdnn_word(line));
    }
    open_files_.pop_back();
  }

 private:
  void read_word(std::string_view word) {
    if (word.empty() || word == "\\" || word.starts_with("-v")) return;
    if (word.ends_with("benchdnn") || word == "--reset") return options_.clear();
    if (!take_prefix(word, "--")) return read_problem(word);
    const bool has_value = contains(word, "=");
    std::string key(take_until(word, '='));
    std::ranges::replace(key, '_', '-');
    if (key == "batch") return read_nested(word);
    if (!has_value) {
      driver_ = key;
      return options_.clear();
    }
    if (key == "cfg") key = "dt";
    constexpr std::string_view kCaseOptions[] = {
        "dt",  "stag", "wtag",   "dtag",     "strides",
        "dir", "mb",   "bia-dt", "bia-mask", "runtime-dims-masks"};
    if (std::ranges::count(kCaseOptions, key) == 0 && !key.starts_with("attr-")) return;
    std::vector<std::string>& values = options_[key];
    if (options_.size() > 64) throw Error("more than 64 different options");
    for (values.clear(); contains(word, ",");) values.emplace_back(take_until(word, ','));
    values.emplace_back(word);
  }

  void read_nested(std::string_view name) {
    const Path file = Path(workload_.file_name).parent_path() / name;
    std::error_code unresolved;
    if (std::ranges::count(open_files_, std::filesystem::weakly_canonical(file, unresolved)) > 0) {
      throw Error("--batch={} loops: that file is already being read", name);
    }
    workload_.nested_files.push_back(file);
    if (open_files_.size() >= kMaxNesting || workload_.nested_files.size() > kMaxNestedFiles) {
      throw Error("--batch files may nest {} deep and number {} in all", kMaxNesting,
                  kMaxNestedFiles);
    }
    if (std::filesystem::is_other(file, unresolved)) throw Error("--batch={} is not a file", name);
    Input input(file);
    const std::string_view text = input.whole();
    if ((nested_bytes_ += text.size()) > Input::kMaxWholeBytes) {
      throw Error("--batch files may hold {} in all", format_bytes(Input::kMaxWholeBytes));
    }
    const int64_t line = workload_.line;
    std::string outer = std::exchange(workload_.file_name, file.string());
    read(text);
    workload_.file_name = std::move(outer);
    workload_.line = line;
  }

  // SIZES[_n"name[*count]"], once for each combination of the options' values.
  void read_problem(std::string_view word) {
    const bool is_ours = driver_ == "matmul" || driver_ == "ip";
    if (!is_ours) return workload_.skip_other_operation(driver_);
    std::string_view sizes = take_until(word, 'n');
    if (sizes.ends_with('_')) sizes.remove_suffix(1);
    if (take_prefix(word, "\"")) word = take_until(word, '"');
    Call call{.tag = word};
    if (const size_t star = word.rfind('*'); star != std::string_view::npos) {
      const std::string_view digits = word.substr(star + 1);
      if (!digits.empty() && std::ranges::all_of(digits, is_digit)) {
        const double count = parse_real(digits).value_or(1e300);
        call = {.tag = word.substr(0, star), .count = count == 0 ? 0 : checked_count(count)};
      }
    }
    if (!is_matmul_sizes(sizes) && !is_inner_product_sizes(sizes)) {
      return workload_.skip_unreadable();
    }
    double cases = 1;
    for (const auto& [key, values] : options_) cases *= static_cast<double>(values.size());
    if ((cases_ += cases) > kMaxBenchdnnCases) {
      throw Error("the comma lists multiply to more than the limit of {:.0f} cases",
                  kMaxBenchdnnCases);
    }
    for (size_t i = 0; i < static_cast<size_t>(cases); ++i) add_case(sizes, call, i);
  }

  void add_case(std::string_view sizes, const Call& call, size_t number) {
    OnednnPrimitive primitive{{"f32"}, {"f32"}, {"f32"}, call};
    std::string_view direction = "FWD_B";
    std::string_view strides;
    int64_t minibatch = 0;
    for (const auto& [key, values] : options_) {
      const std::string& value = values[number % values.size()];
      number /= values.size();
      if (value.empty()) continue;
      if (key == "dt") set_types(value, primitive);
      if (key == "stag" && value != "any") primitive.source.layout = value;
      if (key == "wtag") primitive.weights.layout = value;
      if (key == "dtag" && value != "any") primitive.destination.layout = value;
      if (key == "strides") strides = value;
      if (key == "dir") direction = value;
      if (key == "mb") minibatch = parse_size(value).value_or(0);
      if (key == "bia-dt") primitive.call.approximate(Approximation::bias, value != "undef");
      if (value != "strict") approximate_attribute(key, primitive.call);
    }
    set_strides(strides, primitive);
    if (!options_.contains("dt") && !workload_.options.dtype_is_replaced) {
      workload_.remark(
          "without --dt a problem is f32, as in benchdnn; --dtype chooses another type");
    }
    if (is_matmul_sizes(sizes)) {
      if (!add_matmul(sizes, std::move(primitive), workload_)) {
        workload_.skip("sizes that do not fit each other", call.count);
      }
      return;
    }
    primitive.call.approximate(Approximation::bias, direction.ends_with('B'));
    const Propagation propagation = direction == "BWD_D"           ? Propagation::backward_data
                                    : direction.starts_with("BWD") ? Propagation::backward_weights
                                                                   : Propagation::forward;
    if (!add_inner_product(sizes, propagation, minibatch, std::move(primitive), workload_)) {
      workload_.skip_other_operation("convolution", call.count);
    }
  }

  Workload& workload_;
  std::string driver_ = "matmul";
  std::map<std::string, std::vector<std::string>> options_;  // They hold until --reset.
  std::vector<Path> open_files_;
  size_t nested_bytes_ = 0;
  double cases_ = 0;
};

}  // namespace

bool looks_like_benchdnn(std::string_view text) {
  while (!text.empty()) {
    for (std::string_view line = take_until(text, '\n'); !line.empty();) {
      const std::string_view word = take_benchdnn_word(line);
      if (is_matmul_sizes(word) || is_inner_product_sizes(word)) return true;
      if (word.starts_with("--batch=") && !parse_integer(word.substr(8))) return true;
    }
  }
  return false;
}

void read_benchdnn(std::string_view text, Workload& workload) {
  BatchFileReader(workload).read(text);
}

}  // namespace kb
