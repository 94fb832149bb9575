#include "backends/spec.h"

#include <algorithm>
#include <set>

#include "backends/environment.h"
#include "backends/registry.h"
#include "support/escape.h"
#include "support/files.h"
#include "support/text.h"

namespace kb {
namespace {

constexpr std::string_view kPathKeys = "lib source cxx flag_file python";

bool lists(std::string_view words, const std::string& word) {
  return std::ranges::count(split(words, " "), word) > 0;
}

// A comma starts a new setting only before `key=`, so that values such as 0,1 stay whole.
std::vector<std::string> settings_of(std::string_view text) {
  std::vector<std::string> settings;
  for (const std::string& piece : split(text, ",")) {
    if (settings.empty() || piece.find('=') != std::string::npos) {
      settings.push_back(piece);
    } else {
      settings.back() += ',' + piece;
    }
  }
  return settings;
}

// The shell leaves a tilde alone in the middle of a word, and a sweep may change directory.
std::string resolve_path(const std::string& value) {
  if (value.find('/') == std::string::npos) return value;
  const char* const home = std::getenv("HOME");
  if (value.starts_with("~/") && home != nullptr) return home + value.substr(1);
  return std::filesystem::absolute(value).lexically_normal().string();
}

void apply_setting(BackendSpec& spec, const BackendKind& kind, const std::string& setting) {
  const size_t equals = setting.find('=');
  const std::string key(trim(setting.substr(0, equals)));
  const std::string value = equals == std::string::npos ? "" : setting.substr(equals + 1);
  const std::string keys = fmt::format("{} label env exe threads", kind.keys);
  if (!lists(keys, key)) {
    throw Error("the {} backend has no key '{}'; its keys are: {}", kind.name, key,
                join(split(keys, " "), ", "));
  }
  if (value.empty()) throw Error("the key '{0}' of {1} needs a value: {0}=...", key, kind.name);
  if (key == "label") {
    spec.label = value;
  } else if (key == "exe") {
    spec.executable = resolve_path(value);
  } else if (key == "threads") {
    spec.environment.push_back("OMP_NUM_THREADS=" + value);
  } else if (key == "env") {
    if (value.find('=') == std::string::npos || value[0] == '=') {
      throw Error("'env={}' should be env=NAME=VALUE", value);
    }
    spec.environment.push_back(value);
  } else {
    spec.keys[key] = lists(kPathKeys, key) ? resolve_path(value) : value;
  }
}

BackendSpec parse_backend(const std::string& text, const std::string& target) {
  const size_t colon = text.find(':');
  const BackendKind& kind = find_backend_kind(lower_case(text.substr(0, colon)));
  if (kind.targets != "*" && !lists(kind.targets, target)) {
    throw Error(
        "the {} backend cannot run on the target '{}'. The targets are host_cpu, cuda (with "
        "cublaslt) and, with --backend iree, GPU architectures such as sm_90 or gfx942",
        kind.name, target);
  }
  BackendSpec spec{.name = std::string(kind.name), .label = text};
  if (colon != std::string::npos) {
    for (const std::string& setting : settings_of(text.substr(colon + 1))) {
      apply_setting(spec, kind, setting);
    }
  }
  threads_of(spec, 1);  // Refuses a bad count before anything runs.
  return spec;
}

}  // namespace

const BackendKind& find_backend_kind(const std::string& name) {
  std::vector<std::string> names;
  for (const BackendKind& kind : backend_kinds()) {
    if (kind.name == name) return kind;
    names.emplace_back(kind.name);
  }
  throw Error("unknown backend '{}'; the backends are: {}", name, join(names, ", "));
}

std::vector<BackendSpec> parse_backends(const std::vector<std::string>& texts,
                                        const std::string& target) {
  if (texts.empty()) return {parse_backend(target == "cuda" ? "cublaslt" : "native", target)};
  std::vector<BackendSpec> specs;
  std::set<std::string> labels;
  for (const std::string& text : texts) {
    BackendSpec& spec = specs.emplace_back(parse_backend(text, target));
    const std::string label = spec.label = single_line(spec.label);
    for (int number = 2; !labels.insert(spec.label).second; ++number) {
      spec.label = fmt::format("{}#{}", label, number);
    }
  }
  return specs;
}

}  // namespace kb
