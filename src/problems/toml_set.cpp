#include "problems/toml_set.h"

#include <sstream>

#include "problems/shape.h"
#include "problems/spelling.h"
#include "support/text.h"
#include "support/toml.h"
#include "support/utf8.h"

namespace kb {
namespace {

constexpr int64_t kSetVersion = 1;

// The keys at the top of a file are the defaults of each [[problems]] table.
struct ShapeGroup {
  Listed common;
  std::vector<std::string> layouts = {std::string(kDefaultLayout)};
  std::vector<Dtype> dtypes;
};

template <class Value>
Value value_of(const toml::node& node, std::string_view key, std::string_view expected) {
  if (const std::optional<Value> value = node.value_exact<Value>()) return *value;
  throw Error("{} must be {}", key, expected);
}

std::vector<const toml::node*> one_or_many(const toml::node& node, std::string_view key) {
  if (!node.is_array()) return {&node};
  std::vector<const toml::node*> nodes;
  for (const toml::node& element : *node.as_array()) nodes.push_back(&element);
  if (nodes.empty()) throw Error("{} is an empty list", key);
  return nodes;
}

Dtype operand_dtype(const std::string& name) {
  const std::optional<SpelledDtype> found = find_spelled_dtype(lower_case(trim(name)));
  if (found && !found->is_unsigned && found->dtype != Dtype::i32) return found->dtype;
  throw Error("unknown dtype '{}'; choose from f16, bf16, i8, f32, f64", name);
}

class SetReader {
 public:
  explicit SetReader(bool one_dtype) : one_dtype_(one_dtype) {}

  void read(const toml::table& table, ShapeGroup group, bool is_top) {
    std::vector<const toml::node*> shapes;
    std::vector<const toml::node*> groups;
    for (const auto& [spelled, node] : table) {
      line = node.source().begin.line;
      const std::string key = lower_case(spelled.str());
      if (key == "shapes" || key == "shape") {
        std::ranges::copy(one_or_many(node, key), std::back_inserter(shapes));
      } else if (key == "problems" && is_top) {
        std::ranges::copy(one_or_many(node, key), std::back_inserter(groups));
      } else {
        set_key(group, key, node);
      }
    }
    line = table.source().begin.line;
    if (shapes.empty() && groups.empty()) {
      throw Error("no shapes; write for example shapes = [\"512x256x1024\"]");
    }
    add_shapes(shapes, group);
    for (const toml::node* const inner : groups) {
      line = inner->source().begin.line;
      if (!inner->is_table()) throw Error("problems must be tables, each under [[problems]]");
      read(*inner->as_table(), group, false);
    }
  }

  ProblemSet set;
  int64_t line = 1;

 private:
  void set_key(ShapeGroup& group, const std::string& key, const toml::node& node) {
    const auto text = [&](const toml::node* from) {
      return value_of<std::string>(*from, key, "text in quotes");
    };
    const auto integer = [&] { return value_of<int64_t>(node, key, "a whole number"); };
    Entry& entry = group.common.entry;
    if (key == "version") {
      integer();
    } else if (key == "description") {
      set.description = text(&node);
    } else if (key == "tag") {
      entry.tag = text(&node);
    } else if (key == "layouts" || key == "layout") {
      group.layouts.clear();
      for (const auto* one : one_or_many(node, key)) {
        group.layouts.push_back(parse_layout(text(one)));
      }
    } else if (key == "dtypes" || key == "dtype") {
      group.dtypes.clear();
      for (const auto* one : one_or_many(node, key)) {
        group.dtypes.push_back(operand_dtype(text(one)));
      }
      if (one_dtype_) group.dtypes.resize(1);
    } else if (key == "raw_accumulators") {
      group.common.raw = value_of<bool>(node, key, "true or false");
    } else if (key == "batch" || key == "batch_count") {
      entry.problem.batch = integer();
      Problem{.batch = entry.problem.batch}.validate();
    } else if (key == "epilogue") {
      entry.problem.epilogue = parse_epilogue(text(&node));
    } else if (key == "count") {
      entry.count = checked_count(static_cast<double>(integer()));
      set.is_workload = true;
    } else {
      throw Error(
          "unknown key '{}'; the keys are version, description, tag, shapes, layouts, dtypes, "
          "raw_accumulators, batch, epilogue, count and, at the top, [[problems]]",
          key);
    }
  }

  void add_shapes(const std::vector<const toml::node*>& shapes, const ShapeGroup& group) {
    Listed listed = group.common;
    listed.has_dtype = !group.dtypes.empty();
    for (const Dtype dtype : listed.has_dtype ? group.dtypes : std::vector{Dtype::f32}) {
      for (const std::string& layout : group.layouts) {
        for (const toml::node* const shape : shapes) {
          line = shape->source().begin.line;
          const auto text = value_of<std::string>(*shape, "a shape", "text: \"512x256x1024\"");
          const bool has_own_layout = text.find(':') != std::string::npos;
          if (has_own_layout && &layout != &group.layouts.front()) continue;
          for (const Problem& sizes : parse_shapes(text, layout)) add(listed, sizes, dtype, group);
        }
      }
    }
  }

  void add(Listed listed, const Problem& sizes, Dtype dtype, const ShapeGroup& group) {
    listed.entry.problem = sizes;
    listed.entry.problem.batch = group.common.entry.problem.batch;
    listed.entry.problem.epilogue = group.common.entry.problem.epilogue;
    listed.entry.problem = listed.in_dtype(dtype);
    if (listed.has_dtype) listed.entry.problem.validate();
    set.problems.push_back(std::move(listed));
    check_problem_count(set.problems.size());
  }

  bool one_dtype_;
};

std::string toml_string(const std::string& text) {
  std::ostringstream quoted;
  quoted << toml::toml_formatter(toml::value(as_utf8(text)),
                                 toml::format_flags::allow_unicode_strings);
  return quoted.str();
}

}  // namespace

ProblemSet read_toml_set(std::string_view text, const Path& file, bool one_dtype) {
  SetReader reader(one_dtype);
  try {
    const toml::table top = parse_toml(text);
    if (const int64_t version = top["version"].value_or(kSetVersion); version > kSetVersion) {
      throw Error("the set has version {}, which needs a newer kernel-bench", version);
    }
    reader.read(top, {.common = {.entry = {.tag = file.stem().string()}}}, true);
  } catch (const toml::parse_error& failure) {
    throw Error("{}, line {}: {}", file.string(), failure.source().begin.line,
                failure.description());
  } catch (const Error& failure) {
    throw Error("{}, line {}: {}", file.string(), reader.line, failure.what());
  }
  for (Listed& listed : reader.set.problems) listed.is_calls = reader.set.is_workload;
  return std::move(reader.set);
}

std::string toml_set_text(std::span<const Entry> entries, bool with_counts) {
  constexpr size_t kShapesPerLine = 4;
  std::string text = fmt::format("version = {}\n", kSetVersion);
  std::string keys;
  std::vector<std::string> shapes;
  const auto end_group = [&] {
    if (shapes.empty()) return;
    text += "\n[[problems]]\n" + keys + "shapes = [";
    const bool wraps = shapes.size() > kShapesPerLine;
    for (size_t i = 0; i < shapes.size(); ++i) {
      text += (i == 0 ? "" : ",");
      text += (wraps && i % kShapesPerLine == 0 ? "\n  " : i == 0 ? "" : " ") + shapes[i];
    }
    text += wraps ? ",\n]\n" : "]\n";
    shapes.clear();
  };
  for (const auto& [problem, tag, count] : entries) {
    std::string own_keys =
        fmt::format("tag = {}\ndtype = \"{}\"\n", toml_string(tag), name_of(problem.dtype()));
    if (problem.has_raw_accumulators()) own_keys += "raw_accumulators = true\n";
    if (problem.batch != 1) own_keys += fmt::format("batch = {}\n", problem.batch);
    if (!problem.epilogue.empty()) {
      own_keys += fmt::format("epilogue = \"{}\"\n", to_string(problem.epilogue));
    }
    if (with_counts) own_keys += fmt::format("count = {}\n", count);
    if (own_keys != keys) end_group();
    keys = std::move(own_keys);
    shapes.push_back(
        fmt::format("\"{}x{}x{}:{}\"", problem.m, problem.n, problem.k, problem.layout()));
  }
  end_group();
  return text;
}

}  // namespace kb
