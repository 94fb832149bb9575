#include "backends/environment.h"

#include <unistd.h>

#include <algorithm>
#include <optional>

#include "support/error.h"
#include "support/text.h"

namespace kb {
namespace {

constexpr int kMostThreads = 1024;

// Each of these lists the beginnings of variables, separated by spaces.

// A plug-in may well call a single-threaded BLAS from several threads of its own.
std::string thread_count_variables(const BackendSpec& spec) {
  return spec.name != "cblas" ? "OMP_NUM_THREADS="
                              : "OMP_NUM_THREADS= OPENBLAS_NUM_THREADS= GOTO_NUM_THREADS= "
                                "MKL_NUM_THREADS= BLIS_NUM_THREADS= BLIS_NT=";
}

std::string tuning_variables(const BackendSpec& spec) {
  const std::string any = "LD_PRELOAD= GLIBC_TUNABLES= MALLOC_ ";
  const std::string blas = "OPENBLAS_ GOTO_ MKL_ BLIS_ AOCL_ ";
  const std::string onednn = "ONEDNN_ DNNL_ ";
  const std::string gpu = "CUDA_VISIBLE_DEVICES= CUDA_LAUNCH_BLOCKING= NVIDIA_TF32_OVERRIDE= ";
  if (spec.name == "cblas") return any + blas;
  if (spec.name == "onednn") return any + onednn;
  if (spec.name == "cublaslt") return any + gpu + "CUBLAS_ CUBLASLT_";
  if (spec.name == "iree") return any + gpu + "IREE_ HIP_VISIBLE_DEVICES= ROCR_VISIBLE_DEVICES=";
  // The user's own code may call any library.
  return spec.name == "plugin" || spec.keys.contains("source") ? any + blas + onednn : any;
}

std::vector<std::string> matching(std::vector<std::string> variables, const std::string& starts) {
  std::erase_if(variables, [prefixes = split(starts, " ")](const std::string& variable) {
    return std::ranges::none_of(
        prefixes, [&](const std::string& prefix) { return variable.starts_with(prefix); });
  });
  return variables;
}

std::vector<std::string> own_variables() {
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) variables.emplace_back(*entry);
  std::ranges::sort(variables);
  return variables;
}

int count_in(const std::string& variable, const BackendSpec& spec) {
  const std::string value = variable.substr(variable.find('=') + 1);
  const int64_t count = parse_integer(value).value_or(0);
  if (count < 1 || count > kMostThreads) {
    throw Error("the backend '{}': a thread count is from 1 to {}, not '{}'", spec.label,
                kMostThreads, value);
  }
  return static_cast<int>(count);
}

}  // namespace

int threads_of(const BackendSpec& spec, int run_threads) {
  std::optional<int> own;
  for (const std::string& variable : matching(spec.environment, thread_count_variables(spec))) {
    const int count = count_in(variable, spec);
    if (own && *own != count) {
      throw Error("the backend '{}' asks for both {} and {} threads", spec.label, *own, count);
    }
    own = count;
  }
  int threads = own.value_or(run_threads);
  for (const std::string& limit : matching(spec.environment, "OMP_THREAD_LIMIT=")) {
    threads = std::min(threads, count_in(limit, spec));
  }
  return threads;
}

std::vector<std::string> ignored_variables(const BackendSpec& spec) {
  return matching(own_variables(), "OMP_ GOMP_ KMP_ " + thread_count_variables(spec));
}

std::vector<std::string> inherited_variables(const BackendSpec& spec) {
  const std::vector<std::string> ignored = ignored_variables(spec);
  std::vector<std::string> variables = matching(own_variables(), tuning_variables(spec));
  std::erase_if(variables, [&](const std::string& variable) {
    return std::ranges::count(ignored, variable) > 0 ||
           std::ranges::count(spec.environment, variable_name(variable), variable_name) > 0;
  });
  return variables;
}

}  // namespace kb
