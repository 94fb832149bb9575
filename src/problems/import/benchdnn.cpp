#include <algorithm>
#include <map>

#include "problems/import/benchdnn_words.h"
#include "problems/import/formats.h"
#include "problems/import/input.h"
#include "problems/import/onednn_primitive.h"
#include "problems/import/scan.h"
#include "problems/pattern.h"
#include "problems/shape.h"
#include "support/text.h"
#include "support/utf8.h"

namespace kb {
namespace {

constexpr size_t kMaxNestedFiles = 10'000;
constexpr size_t kMaxNesting = 32;
constexpr double kMaxBenchdnnCases = 5e6;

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
    tensor->strides = take_until(text, ':');
    if (!tensor->strides.empty()) tensor->layout = "";
  }
}

class BatchFileReader {
 public:
  explicit BatchFileReader(Workload& workload) : workload_(workload) {}

  void read(std::string_view text) {
    std::error_code unresolved;
    const Path self = std::filesystem::weakly_canonical(workload_.file_name, unresolved);
    open_files_.push_back(self);
    BenchdnnWords words(text);
    for (std::string word = words.next(); !word.empty(); word = words.next()) {
      workload_.line = words.line();
      read_word(word);
    }
    open_files_.pop_back();
  }

 private:
  void reset() {
    options_.clear();
    filter_ = nullptr;
  }

  void read_word(std::string_view word) {
    if (word.starts_with("-v")) return;
    if (word.ends_with("benchdnn") || word == "--reset") return reset();
    if (!take_prefix(word, "--")) return read_problem(word);
    const bool has_value = contains(word, "=");
    std::string key(take_until(word, '='));
    std::ranges::replace(key, '_', '-');
    if (key == "batch") return read_nested(word);
    if (!has_value) {
      driver_ = key;
      return reset();
    }
    if (key == "match") filter_ = posix_matcher(word, "--match");
    if (key == "cfg") key = "dt";
    constexpr std::string_view kCaseOptions[] = {
        "dt",       "stag",   "wtag",   "dtag",     "strides",
        "dir",      "mb",     "bia-dt", "bia-mask", "runtime-dims-masks",
        "encoding", "grouped"};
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
    InputFile input(file);
    const std::string_view text = input.whole();
    if ((nested_bytes_ += text.size()) > InputFile::kMaxWholeBytes) {
      throw Error("--batch files may hold {} in all", format_bytes(InputFile::kMaxWholeBytes));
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
    const std::string_view descriptor = word;
    // The older sizes have an n of their own.
    const size_t name =
        word.find('n', word.starts_with('m') && is_matmul_sizes(word) ? word.find('k') : 0);
    std::string_view sizes = word.substr(0, name);
    word.remove_prefix(std::min(sizes.size() + 1, word.size()));
    if (sizes.ends_with('_')) sizes.remove_suffix(1);
    if (take_prefix(word, "\"")) word = take_until(word, '"');
    if (as_utf8(word) != word) {
      throw Error("the problem's name is not in UTF-8; save the file as UTF-8");
    }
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
    for (size_t i = 0; i < static_cast<size_t>(cases); ++i) {
      const Case chosen = case_numbered(i);
      if (filter_ && !filter_(command_of(chosen, descriptor))) {
        workload_.skip("left out by --match", call.count);
      } else {
        workload_.skip_if_too_large(call.count, [&] { add_case(sizes, call, chosen); });
      }
    }
  }

  // One value for each option.
  using Case = std::vector<std::pair<std::string_view, std::string_view>>;

  Case case_numbered(size_t number) const {
    Case chosen;
    for (const auto& [key, values] : options_) {
      const std::string& value = values[number % values.size()];
      number /= values.size();
      if (!value.empty()) chosen.emplace_back(key, value);
    }
    return chosen;
  }

  // --match searches the command that would repeat the case.
  std::string command_of(const Case& chosen, std::string_view descriptor) const {
    std::string command = fmt::format("--{} ", driver_);
    for (const auto& [key, value] : chosen) command += fmt::format("--{}={} ", key, value);
    return command.append(descriptor);
  }

  void add_case(std::string_view sizes, const Call& call, const Case& chosen) {
    OnednnPrimitive primitive{{"f32"}, {"f32"}, {"f32"}, call};
    std::string_view direction = "FWD_B";
    std::string_view strides;
    int64_t minibatch = 0;
    for (const auto& [key, value] : chosen) {
      if (key == "encoding" && value.find_first_not_of(':') != std::string_view::npos) {
        return workload_.skip("a sparse operand", call.count);
      }
      if (key == "grouped") {
        if (!value.starts_with("0:")) return workload_.skip("groups that divide K", call.count);
        primitive.groups = value.substr(2);
      }
      if (key == "dt") set_types(value, primitive);
      if (key == "stag" && value != "any") primitive.source.layout = value;
      if (key == "wtag") primitive.weights.layout = value;
      if (key == "dtag" && value != "any") primitive.destination.layout = value;
      if (key == "strides") strides = value;
      if (key == "dir") direction = value;
      if (key == "mb") minibatch = parse_size(value).value_or(0);
      if (key == "bia-dt") primitive.call.approximate(Approximation::bias, value != "undef");
      read_attribute(key, value, primitive.call);
    }
    set_strides(strides, primitive);
    if (!options_.contains("dt") && !workload_.options.dtype_is_replaced) {
      workload_.remark(
          "without --dt a problem is f32, as in benchdnn; --dtype chooses another type");
    }
    if (!options_.contains("wtag") && !workload_.options.replaces("weights")) {
      workload_.remark(
          "without --wtag the weights are plain; --weights packed gives benchdnn's default, any");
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
  Matcher filter_;
  std::vector<Path> open_files_;
  size_t nested_bytes_ = 0;
  double cases_ = 0;
};

}  // namespace

bool looks_like_benchdnn(std::string_view text) {
  BenchdnnWords words(text);
  bool expects_sizes = true;  // Elsewhere, m16n8k16 is more likely a GPU's instruction.
  for (std::string word = words.next(); !word.empty(); word = words.next()) {
    if (is_matmul_sizes(word) && (expects_sizes || word[0] != 'm')) return true;
    if (is_inner_product_sizes(word)) return true;
    expects_sizes = word.starts_with("--");
    if (word.starts_with("--batch=") && !parse_integer(word.substr(8))) return true;
  }
  return false;
}

void read_benchdnn(std::string_view text, Workload& workload) {
  BatchFileReader(workload).read(text);
}

}  // namespace kb
