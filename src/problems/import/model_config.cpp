#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "problems/import/formats.h"
#include "support/text.h"

namespace kb {
namespace {

// A dense decoder whose linear layers follow from its configuration, as transformers builds it.
struct Architecture {
  std::string_view model_type;
  bool gated_mlp = true;
  bool fused = false;             // One layer for Q, K and V, and one for gate and up.
  bool own_head_size = false;     // Its default is not hidden_size over the heads,
  bool own_shared_heads = false;  // and that of the key and value heads is not all of them.
};

constexpr Architecture kArchitectures[] = {
    {"cohere"},
    {"cohere2"},
    {.model_type = "gemma", .own_head_size = true, .own_shared_heads = true},
    {.model_type = "gemma2", .own_head_size = true, .own_shared_heads = true},
    {.model_type = "gemma3_text", .own_head_size = true, .own_shared_heads = true},
    {.model_type = "gpt_neox", .gated_mlp = false, .fused = true},
    {"granite"},
    {"llama"},
    {.model_type = "mistral", .own_shared_heads = true},
    {"olmo"},
    {"olmo2"},
    {.model_type = "phi", .gated_mlp = false},
    {.model_type = "phi3", .fused = true},
    {.model_type = "qwen2", .own_shared_heads = true},
    {.model_type = "qwen2_5_vl", .own_shared_heads = true},
    {.model_type = "qwen2_5_vl_text", .own_shared_heads = true},
    {.model_type = "qwen2_vl", .own_shared_heads = true},
    {.model_type = "qwen3", .own_head_size = true, .own_shared_heads = true},
    {.model_type = "qwen3_vl_text", .own_head_size = true, .own_shared_heads = true},
    {.model_type = "smollm3", .own_shared_heads = true},
    {.model_type = "stablelm", .own_shared_heads = true},
    {.model_type = "starcoder2", .gated_mlp = false, .own_shared_heads = true},
};

using Json = nlohmann::json;

struct LinearLayer {
  std::string name;
  int64_t outputs;
  int64_t inputs;
  int64_t count;
};

bool states(const Json& config, const char* key) {
  return config.contains(key) && !config[key].is_null();
}

std::string text_at(const Json& config, const char* key) {
  return states(config, key) && config[key].is_string() ? config[key].get<std::string>() : "";
}

int64_t size_at(const Json& config, const char* key, std::optional<int64_t> otherwise = {}) {
  if (!states(config, key)) {
    if (otherwise) return *otherwise;
    throw Error("{} is missing, so the layers cannot be derived", key);
  }
  const double size = config[key].is_number() ? config[key].get<double>() : 0;
  if (size >= 1 && size <= kMaxSize && size == std::floor(size)) return static_cast<int64_t>(size);
  throw Error("{} must be a whole number from 1 to {}", key, kMaxSize);
}

const Architecture& architecture_of(const Json& config) {
  const std::string type = text_at(config, "model_type");
  if (type.empty()) throw Error("no model_type, so this is not a Hugging Face config.json");
  const auto* const found = std::ranges::find(kArchitectures, type, &Architecture::model_type);
  bool has_experts = false;
  for (const char* const key : {"num_experts", "num_local_experts", "n_routed_experts"}) {
    has_experts |= states(config, key) && config[key] != 0;
  }
  if (found != std::end(kArchitectures) && !has_experts) return *found;
  std::vector<std::string> known;
  for (const Architecture& architecture : kArchitectures) {
    known.emplace_back(architecture.model_type);
  }
  throw Error(
      "cannot derive the GEMMs of the architecture '{}'{}; a verbose log of a run works "
      "for any model. The known ones are {}",
      type, has_experts ? ", whose experts get shapes that depend on the routing" : "",
      join(known, ", "));
}

std::vector<LinearLayer> linear_layers(const Json& config) {
  const Architecture& architecture = architecture_of(config);
  const int64_t hidden = size_at(config, "hidden_size");
  const int64_t inner = size_at(config, "intermediate_size");
  const int64_t blocks = size_at(config, "num_hidden_layers");
  const int64_t heads = size_at(config, "num_attention_heads");
  const auto unless = [](bool has_own, int64_t usual) {
    return has_own ? std::nullopt : std::optional(usual);
  };
  const int64_t head_size =
      size_at(config, "head_dim",
              unless(architecture.own_head_size || hidden % heads != 0, hidden / heads));
  const int64_t queries = heads * head_size;
  const int64_t keys =
      size_at(config, "num_key_value_heads", unless(architecture.own_shared_heads, heads)) *
      head_size;
  Problem{.n = std::max(queries, keys)}.validate();

  std::vector<LinearLayer> layers;
  const auto add = [&](const char* name, int64_t outputs, int64_t inputs, int64_t count) {
    for (LinearLayer& layer : layers) {
      if (layer.outputs != outputs || layer.inputs != inputs) continue;
      layer.name.append("+").append(name);
      layer.count += count;
      return;
    }
    layers.push_back({name, outputs, inputs, count});
  };
  if (architecture.fused) {
    add("qkv", queries + 2 * keys, hidden, blocks);
  } else {
    add("q", queries, hidden, blocks);
    add("k", keys, hidden, blocks);
    add("v", keys, hidden, blocks);
  }
  add("o", hidden, queries, blocks);
  if (architecture.gated_mlp && architecture.fused) {
    add("gate_up", 2 * inner, hidden, blocks);
  } else {
    if (architecture.gated_mlp) add("gate", inner, hidden, blocks);
    add("up", inner, hidden, blocks);
  }
  add("down", hidden, inner, blocks);
  add("head", size_at(config, "vocab_size"), hidden, 1);
  return layers;
}

}  // namespace

void read_model_config(std::string_view text, Workload& workload) {
  Json whole;
  try {
    whole = Json::parse(text, nullptr, true, /*ignore_comments=*/true);
  } catch (const Json::exception& failure) {
    const std::string_view message = failure.what();
    throw Error("{}", message.substr(message.find(' ') + 1));
  }
  const bool is_nested = states(whole, "text_config");
  const Json& config = is_nested ? whole["text_config"] : whole;
  if (is_nested && !states(config, "model_type")) architecture_of(whole);
  const std::vector<LinearLayer> layers = linear_layers(config);

  std::string dtype;
  for (const Json* const level : {&std::as_const(whole), &config}) {
    for (const char* const key : {"torch_dtype", "dtype"}) {
      if (!text_at(*level, key).empty()) dtype = lower_case(text_at(*level, key));
    }
  }
  std::vector<int64_t> token_counts = workload.options.tokens;
  if (token_counts.empty()) {
    token_counts = {1, 512};
    workload.remark("one forward pass each of 1 and 512 tokens; --tokens chooses others");
  }
  for (const int64_t tokens : token_counts) {
    for (const LinearLayer& layer : layers) {
      const std::string tag = fmt::format("tokens{}_{}", tokens, layer.name);
      workload.add(
          {.problem = {.m = tokens, .n = layer.outputs, .k = layer.inputs, .trans_b = true},
           .a_type = dtype,
           .tag = tag,
           .count = layer.count});
    }
  }
  workload.remark(
      "linear layers only, without biases or attention's own products; the head sees every token");
  if (is_nested || states(whole, "vision_config")) {
    workload.remark("only the language model is taken");
  }
  if (states(whole, "quantization_config")) {
    workload.remark("the weights' quantization is ignored; --dtype chooses another type");
  }
}

}  // namespace kb
