#include "problems/toml_set.h"

#include <sstream>
#include <unordered_set>

#include "problems/settings.h"
#include "problems/shape.h"
#include "problems/spelling.h"
#include "problems/weights.h"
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
  Settings settings;
  std::optional<int64_t> layers;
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
  const std::optional<Dtype> found = find_spelled_dtype(lower_case(trim(name)));
  if (found && found != Dtype::i32) return *found;
  throw Error("unknown dtype '{}'; choose from {}", name, operand_dtype_names());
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
  bool states_layers = false;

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
    } else if (key == "layers") {
      group.layers = checked_count(static_cast<double>(integer()));
      states_layers = true;
    } else if (const Field* const setting = find_setting(key)) {
      group.settings[key] = setting_values(*setting, node);
      group.settings.combinations();  // So that a bad value is reported with its own line.
    } else {
      std::string settings;
      for (const Field& known : problem_settings()) settings.append(known.key) += ", ";
      throw Error(
          "unknown key '{}'; the keys are version, description, tag, shapes, layouts, dtypes, "
          "raw_accumulators, batch, epilogue, {}count, layers and, at the top, [[problems]]",
          key, settings);
    }
  }

  void add_shapes(const std::vector<const toml::node*>& shapes, const ShapeGroup& group) {
    Listed listed = group.common;
    listed.has_dtype = !group.dtypes.empty();
    listed.entry.layers = group.layers.value_or(listed.entry.count);
    const std::vector<Combination> combinations = group.settings.combinations();
    for (const Dtype dtype : listed.has_dtype ? group.dtypes : std::vector{Dtype::f32}) {
      for (const std::string& layout : group.layouts) {
        for (const toml::node* const shape : shapes) {
          line = shape->source().begin.line;
          const auto text = value_of<std::string>(*shape, "a shape", "text: \"512x256x1024\"");
          const bool has_own_layout = text.find(':') != std::string::npos;
          if (has_own_layout && &layout != &group.layouts.front()) continue;
          for (const Problem& sizes : parse_shapes(text, layout)) {
            add(listed, sizes.in_dtype(dtype, listed.raw), combinations);
          }
        }
      }
    }
  }

  void add(Listed listed, Problem sizes, const std::vector<Combination>& combinations) {
    Problem& problem = listed.entry.problem;
    sizes.batch = problem.batch;
    sizes.epilogue = problem.epilogue;
    std::unordered_set<Problem, ProblemHash, SameRow> added;  // Calls must not count twice.
    for (const Combination& combination : combinations) {
      problem = sizes;
      try {
        combination.apply_to(problem);
        listed.validate();
      } catch (const Error& failure) {
        throw Error("{}: {}", shape_text(sizes), failure.what());
      }
      if (combinations.size() > 1 && !added.insert(problem).second) continue;
      limit_.count(problem);
      set.problems.push_back(listed);
    }
  }

  bool one_dtype_;
  ProblemLimit limit_;
};

std::string toml_string(const std::string& text) {
  std::ostringstream quoted;
  quoted << toml::toml_formatter(toml::value(as_utf8(text)),
                                 toml::format_flags::allow_unicode_strings);
  return quoted.str();
}

// The keys that differ from their defaults. Groups are part of the shape.
std::string setting_keys(const Problem& problem) {
  std::string keys;
  for (const Field& setting : problem_settings()) {
    const bool differs = setting.key == "weights_in" ? problem.weights_in == Input::a
                                                     : !setting.suffix(problem).empty();
    if (!differs || setting.key == "groups") continue;
    const std::string text = setting.text(problem);
    keys += fmt::format("{} = {}\n", setting.key, parse_real(text) ? text : toml_string(text));
  }
  return keys;
}

}  // namespace

std::vector<std::string> setting_values(const Field& setting, const toml::node& node) {
  std::vector<std::string> values;
  for (const toml::node* const one : one_or_many(node, setting.key)) {
    if (one->is_floating_point()) {
      values.push_back(fmt::format("{}", one->value_or(0.0)));
    } else if (one->is_integer()) {
      values.push_back(std::to_string(one->value_or(int64_t{0})));
      // TOML reads +16 as 16, which is another leading dimension.
      const size_t width = one->source().end.column - one->source().begin.column;
      if (setting.key.starts_with("ld") && width != values.back().size()) {
        throw Error("{0} must be plain digits, or in quotes: {0} = \"+{1}\" pads each row by {1}",
                    setting.key, values.back());
      }
    } else {
      values.push_back(value_of<std::string>(*one, setting.key, "a number, or text in quotes"));
    }
  }
  return values;
}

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
  if (!reader.states_layers && has_more_calls_than_layers(reader.set.problems)) {
    estimate_layers(reader.set.problems);
  }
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
  for (const auto& [problem, tag, count, layers] : entries) {
    std::string own_keys =
        fmt::format("tag = {}\ndtype = \"{}\"\n", toml_string(tag), name_of(problem.dtype()));
    if (problem.has_raw_accumulators()) own_keys += "raw_accumulators = true\n";
    if (problem.batch != 1) own_keys += fmt::format("batch = {}\n", problem.batch);
    if (!problem.epilogue.empty()) {
      own_keys += fmt::format("epilogue = \"{}\"\n", to_string(problem.epilogue));
    }
    own_keys += setting_keys(problem);
    if (with_counts) own_keys += fmt::format("count = {}\n", count);
    if (with_counts && (layers != count || count > kMostLayers)) {
      own_keys += fmt::format("layers = {}\n", layers);
    }
    if (own_keys != keys) end_group();
    keys = std::move(own_keys);
    shapes.push_back('"' + shape_text(problem) + '"');
  }
  end_group();
  return text;
}

}  // namespace kb
