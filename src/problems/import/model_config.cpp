#include <algorithm>
#include <cmath>
#include <functional>
#include <nlohmann/json.hpp>

#include "problems/import/formats.h"
#include "support/text.h"

namespace kb {
namespace {

// A dense decoder whose linear layers follow from its configuration, as transformers builds it.
// It saves a nested configuration without the sizes that are at their defaults, given here.
struct Architecture {
  std::string_view model_type;
  int64_t vocabulary, hidden, inner, blocks, heads;
  int64_t shared_heads = 0;  // For keys and values. 0: as many as for queries.
  int64_t head_size = 0;     // 0: hidden over heads.
  bool gated_mlp = true;
  bool fused = false;  // One layer for Q, K and V, and one for gate and up.
};

constexpr Architecture kArchitectures[] = {
    {"cohere", 256000, 8192, 22528, 40, 64},
    {"cohere2", 256000, 8192, 22528, 40, 64},
    {"gemma", 256000, 3072, 24576, 28, 16, 16, 256},
    {"gemma2", 256000, 2304, 9216, 26, 8, 4, 256},
    {"gemma3_text", 262208, 2304, 9216, 26, 8, 4, 256},
    {"gpt_neox", 50432, 6144, 24576, 44, 64, 0, 0, /*gated_mlp=*/false, /*fused=*/true},
    {"granite", 32000, 4096, 11008, 32, 32},
    {"llama", 32000, 4096, 11008, 32, 32},
    {"mistral", 32000, 4096, 14336, 32, 32, 8},
    {"olmo", 50304, 4096, 11008, 32, 32},
    {"olmo2", 50304, 4096, 11008, 32, 32},
    {"phi", 51200, 2048, 8192, 24, 32, 0, 0, /*gated_mlp=*/false},
    {"phi3", 32064, 3072, 8192, 32, 32, 0, 0, /*gated_mlp=*/true, /*fused=*/true},
    {"qwen2", 151936, 4096, 22016, 32, 32, 32},
    {"qwen2_5_vl_text", 152064, 8192, 29568, 80, 64, 8},
    {"qwen2_vl_text", 152064, 8192, 29568, 80, 64, 8},
    {"qwen3", 151936, 4096, 22016, 32, 32, 32, 128},
    {"qwen3_vl_text", 151936, 4096, 22016, 32, 32, 32, 128},
    {"smollm3", 128256, 2048, 11008, 36, 16, 4},
    {"stablelm", 50304, 2560, 6912, 32, 32, 32},
    {"starcoder2", 49152, 3072, 12288, 30, 24, 2, 0, /*gated_mlp=*/false},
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

int64_t size_at(const Json& config, const char* key) {
  const double size = config[key].is_number() ? config[key].get<double>() : 0;
  if (size >= 1 && size <= kMaxSize && size == std::floor(size)) return static_cast<int64_t>(size);
  throw Error("{} must be a whole number from 1 to {}", key, kMaxSize);
}

// `config` is the language model's part of `whole`.
const Architecture& architecture_of(const Json& config, const Json& whole) {
  const std::string type = text_at(states(config, "model_type") ? config : whole, "model_type");
  if (type.empty()) throw Error("no model_type, so this is not a Hugging Face config.json");
  const auto* const found = std::ranges::find_if(kArchitectures, [&](const Architecture& known) {
    return known.model_type == type || known.model_type == type + "_text";
  });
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

// The class that the weights were saved from, such as "LlamaForCausalLM"; or empty.
std::string saved_class(const Json& whole) {
  const auto names = whole.find("architectures");
  const bool has_one = names != whole.end() && names->is_array() && !names->empty();
  return has_one && names->front().is_string() ? names->front().get<std::string>() : "";
}

// What the last layer gives for each token. Nothing for a bare model, as embeddings use.
std::optional<int64_t> head_outputs(const Json& whole, const std::function<int64_t()>& vocabulary) {
  const std::string name = saved_class(whole);
  if (name.ends_with("Model") && !name.ends_with("LMHeadModel")) return std::nullopt;
  if (name.ends_with("QuestionAnswering")) return 2;
  if (!name.ends_with("Classification")) return vocabulary();
  if (states(whole, "id2label") && !whole["id2label"].empty()) return std::ssize(whole["id2label"]);
  return states(whole, "num_labels") ? size_at(whole, "num_labels") : 2;
}

std::vector<LinearLayer> linear_layers(const Json& config, const Json& whole, Workload& workload) {
  const Architecture& architecture = architecture_of(config, whole);
  // A size that is null, or has no default, is `derived` if it can be.
  const auto size = [&](const char* key, int64_t usual, std::optional<int64_t> derived = {}) {
    const bool is_derived = config.contains(key) ? config[key].is_null() : usual == 0;
    if (is_derived && derived) return *derived;
    if (config.contains(key)) return size_at(config, key);
    workload.remark(fmt::format("{} is not stated, so it is {}'s default of {}", key,
                                architecture.model_type, usual));
    return usual;
  };
  const int64_t hidden = size("hidden_size", architecture.hidden);
  const int64_t inner = size("intermediate_size", architecture.inner);
  const int64_t blocks = size("num_hidden_layers", architecture.blocks);
  const int64_t heads = size("num_attention_heads", architecture.heads);
  const int64_t head_size = size("head_dim", architecture.head_size, hidden / heads);
  if (head_size == 0) throw Error("num_attention_heads is more than hidden_size");
  const int64_t queries = heads * head_size;
  const int64_t keys = size("num_key_value_heads", architecture.shared_heads, heads) * head_size;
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
  const std::optional<int64_t> outputs =
      head_outputs(whole, [&] { return size("vocab_size", architecture.vocabulary); });
  if (outputs) add("head", *outputs, hidden, 1);
  workload.remark(outputs ? "the head sees every token"
                          : fmt::format("{:.100} has no output head", saved_class(whole)));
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
  const bool is_nested = states(whole, "text_config") && whole["text_config"].is_object();
  const Json& config = is_nested ? whole["text_config"] : whole;
  const std::vector<LinearLayer> layers = linear_layers(config, whole, workload);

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
      workload.add({.problem = {.m = tokens,
                                .n = layer.outputs,
                                .k = layer.inputs,
                                .b = {.transposed = true, .constant = true}},
                    .a_type = dtype,
                    .tag = tag,
                    .count = layer.count,
                    .layers = layer.count});
    }
  }
  if (!workload.options.replaces("weights")) {
    workload.remark("the weights are packed before timing; --weights none packs them in each call");
  }
  workload.remark("linear layers only, without biases or attention's own products");
  if (is_nested || states(whole, "vision_config")) {
    workload.remark("only the language model is taken");
  }
  if (states(whole, "quantization_config")) {
    workload.remark("the weights' quantization is ignored; --dtype chooses another type");
  }
}

}  // namespace kb
