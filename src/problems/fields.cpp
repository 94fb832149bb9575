#include "problems/fields.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "problems/shape.h"
#include "support/error.h"
#include "support/hash.h"
#include "support/text.h"

namespace kb {
namespace {

using Text = std::string_view;

// The key of a field, as a template argument.
template <size_t Size>
struct FieldKey {
  constexpr FieldKey(const char (&key)[Size]) { std::copy_n(key, Size, text); }
  char text[Size];
};

Error bad_value(Text key, Text text, Text expected) {
  return Error("{} is '{:.40}', but must be {}", key, text, expected);
}

std::string no_suffix(const Problem&) { return ""; }

int64_t size_in(Text key, Text text) {
  const std::optional<int64_t> size = parse_size(trim(text));
  if (!size) throw bad_value(key, text, "a size");
  return *size;
}

template <FieldKey key, int64_t Problem::*size>
constexpr Field size_field(std::string (*suffix)(const Problem&) = [](const Problem& p) {
  return '_' + std::to_string(p.*size);
}) {
  return {key.text, [](const Problem& p) { return std::to_string(p.*size); },
          [](Text text, Problem& p) { p.*size = size_in(key.text, text); }, suffix};
}

Dtype dtype_in(Text key, Text text) {
  const std::optional<Dtype> dtype = find_dtype(lower_case(trim(text)));
  if (!dtype) throw bad_value(key, text, "one of " + operand_dtype_names() + ", i32");
  return *dtype;
}

template <FieldKey key, Operand Problem::*operand>
constexpr Field transposition_field() {
  return {
      key.text, [](const Problem& p) -> std::string { return (p.*operand).transposed ? "T" : "N"; },
      [](Text text, Problem& p) {
        const std::string letter = lower_case(trim(text));
        if (letter != "n" && letter != "t") throw bad_value(key.text, text, "N or T");
        (p.*operand).transposed = letter == "t";
      },
      [](const Problem& p) { return (p.*operand).transposed ? std::string("_") + key.text : ""; }};
}

std::string epilogue_suffix(const Problem& p) {
  std::string suffix;
  for (const EpilogueStep& step : p.epilogue) suffix += '_' + to_string({step});
  std::erase(suffix, '=');
  return suffix;
}

void parse_groups(Text text, Problem& p) {
  p.groups.clear();
  if (trim(text).empty() || lower_case(trim(text)) == "none") return;
  const std::vector<std::string> pieces = split(text, "+");
  if (std::ssize(pieces) > kMaxGroups) {
    throw Error("{} groups are more than the limit of {}", pieces.size(), kMaxGroups);
  }
  for (const std::string& piece : pieces) p.groups.push_back(size_in("a group", piece));
  if (std::ssize(pieces) != std::ranges::count(text, '+') + 1 ||
      (pieces.size() == 1 && p.groups[0] != p.m)) {
    throw bad_value("groups", text, "counts of rows joined by +, such as 5+0+3");
  }
  if (pieces.size() == 1) p.groups.clear();
}

std::string groups_text(const Problem& p) { return fmt::format("{}", fmt::join(p.groups, "+")); }

// Names become those of files, and have to fit in a table.
std::string groups_suffix(const Problem& p) {
  constexpr size_t kMostListed = 8;
  if (p.groups.empty()) return "";
  if (p.groups.size() <= kMostListed) return "_g" + groups_text(p);
  return fmt::format("_g{}-{:.10}", p.groups.size(), hash_text(groups_text(p)));
}

std::optional<Input> input_in(Text key, Text text, Text choices) {
  const std::string letter = lower_case(trim(text));
  if (letter.empty() || (letter == "none" && choices.ends_with(letter))) return std::nullopt;
  if (letter != "a" && letter != "b") throw bad_value(key, text, choices);
  return letter == "a" ? Input::a : Input::b;
}

void parse_weights(Text text, Problem& p) {
  const std::string format = lower_case(trim(text));
  if (!format.empty() && format != "none" && format != "packed") {
    throw bad_value("weights", text, "packed or none; quantised formats are not supported");
  }
  p.input(p.weights_in).constant = format == "packed";
}

void parse_weights_in(Text text, Problem& p) {
  const Input input = input_in("weights_in", text, "a or b").value_or(Input::b);
  if (input != p.weights_in) std::swap(p.a.constant, p.b.constant);
  p.weights_in = input;
}

void parse_broadcast(Text text, Problem& p) {
  const std::optional<Input> input = input_in("broadcast", text, "a, b or none");
  p.a.broadcast = input == Input::a;
  p.b.broadcast = input == Input::b;
}

// "528", or "+16" for that much padding.
int64_t padding_in(Text key, Text text, const View& view) {
  text = trim(text);
  if (text.empty()) return 0;
  const bool is_padding = text.starts_with('+');
  const std::optional<int64_t> size = parse_size(text.substr(is_padding ? 1 : 0));
  if (!size || (*size == 0 && !is_padding)) {
    throw bad_value(key, text, "a number of elements, or +N for N of padding");
  }
  if (is_padding) return *size;
  if (*size >= view.stored_columns()) return *size - view.stored_columns();
  throw Error("{0} is {1}, but a stored row has {2} elements; +{1} would pad each row by {1}", key,
              *size, view.stored_columns());
}

template <FieldKey key, Operand Problem::*operand, View (Problem::*view)() const>
constexpr Field leading_dimension_field(const char* help) {
  return {
      key.text,
      [](const Problem& p) { return std::to_string((p.*view)().leading_dimension()); },
      [](Text text, Problem& p) { (p.*operand).padding = padding_in(key.text, text, (p.*view)()); },
      [](const Problem& p) {
        const View stored = (p.*view)();
        return stored.padding == 0 ? ""
                                   : fmt::format("_{}{}", key.text, stored.leading_dimension());
      },
      feature::kLeadingDimensions,
      "[+]N",
      help};
}

template <FieldKey key, double Problem::*factor, int usual>
constexpr Field factor_field(const char* help) {
  return {key.text,
          [](const Problem& p) { return fmt::format("{}", p.*factor); },
          [](Text text, Problem& p) {
            const std::optional<double> value = trim(text).empty() ? usual : parse_real(trim(text));
            if (!value || !std::isfinite(*value)) throw bad_value(key.text, text, "a number");
            p.*factor = *value + 0.0;  // -0 would be a second spelling of 0.
          },
          [](const Problem& p) {
            return p.*factor == usual ? "" : fmt::format("_{}{}", key.text, p.*factor);
          },
          feature::kAlphaAndBeta,
          "X",
          help};
}

constexpr Field kProblemFields[] = {
    size_field<"M", &Problem::m>(),
    size_field<"N", &Problem::n>(),
    size_field<"K", &Problem::k>(),
    {"dtype", [](const Problem& p) { return std::string(name_of(p.dtype())); },
     [](Text text, Problem& p) { p.set_dtype(dtype_in("dtype", text)); },
     [](const Problem& p) {
       return fmt::format("_{}_{}", name_of(p.dtype()), name_of(p.accumulator()));
     }},
    transposition_field<"tA", &Problem::a>(),
    transposition_field<"tB", &Problem::b>(),
    {"result_dtype", [](const Problem& p) { return std::string(name_of(p.result())); },
     [](Text text, Problem& p) { p.c.format = dtype_in("result_dtype", text); }, no_suffix},
    size_field<"batch", &Problem::batch>(
        [](const Problem& p) { return p.batch == 1 ? "" : fmt::format("_b{}", p.batch); }),
    {"epilogue", [](const Problem& p) { return to_string(p.epilogue); },
     [](Text text, Problem& p) { p.epilogue = parse_epilogue(text); }, epilogue_suffix},

    {"groups", groups_text, parse_groups, groups_suffix, feature::kGroups, "ROWS+ROWS",
     "Divide M into groups that each have their own B; none for one group"},
    {"weights",
     [](const Problem& p) -> std::string { return p.has_constant_weights() ? "packed" : ""; },
     parse_weights,
     [](const Problem& p) -> std::string { return p.has_constant_weights() ? "_packed" : ""; },
     feature::kPackedWeights, "packed|none",
     "packed: the weights are constant, and a backend may repack them before timing"},
    {"weights_in",
     [](const Problem& p) -> std::string { return p.weights_in == Input::a ? "a" : "b"; },
     parse_weights_in, [](const Problem& p) -> std::string { return p.a.constant ? "_wA" : ""; },
     feature::kPackedWeights, "a|b",
     "Which operand holds the weights (default: b, or what the set says)"},
    leading_dimension_field<"lda", &Problem::a, &Problem::a_view>(
        "Elements from one stored row of A to the next; +N pads each row by N"),
    leading_dimension_field<"ldb", &Problem::b, &Problem::b_view>("The same for B"),
    leading_dimension_field<"ldc", &Problem::c, &Problem::c_view>("The same for C"),
    factor_field<"alpha", &Problem::alpha, 1>("In C = alpha op(A) op(B) + beta C (default 1)"),
    factor_field<"beta", &Problem::beta, 0>("In the same (default 0)"),
    {"broadcast",
     [](const Problem& p) -> std::string { return p.a.broadcast   ? "a"
                                                  : p.b.broadcast ? "b"
                                                                  : ""; },
     parse_broadcast,
     [](const Problem& p) -> std::string {
       return p.a.broadcast ? "_bcastA" : p.b.broadcast ? "_bcastB" : "";
     },
     feature::kBroadcast, "a|b|none", "The operand that the whole batch shares"},
};

}  // namespace

std::span<const Field> problem_fields() { return kProblemFields; }

std::span<const Field> problem_settings() {
  return {std::ranges::find_if(kProblemFields,
                               [](const Field& field) { return field.feature != nullptr; }),
          std::end(kProblemFields)};
}

const Field& field_named(std::string_view key) {
  const auto* const field = std::ranges::find(kProblemFields, key, &Field::key);
  if (field == std::end(kProblemFields)) throw Error("a problem has no field {}", key);
  return *field;
}

const Field* find_setting(std::string_view key) {
  const auto setting = std::ranges::find(problem_settings(), key, &Field::key);
  return setting == problem_settings().end() ? nullptr : &*setting;
}

bool is_valid_factor(double alpha_or_beta) {
  const double magnitude = std::abs(alpha_or_beta);
  return magnitude == 0 || (magnitude >= kLeastFactor && magnitude <= kMostFactor);
}

std::string operand_dtype_names() {
  std::vector<std::string> names;
  for (const Dtype dtype : kOperandDtypes) names.emplace_back(name_of(dtype));
  return join(names, ", ");
}

}  // namespace kb
