#include "backends/cblas/blas_library.h"

#include <algorithm>
#include <cstdlib>
#include <iterator>

#include "support/hash.h"
#include "support/text.h"

namespace kb {
namespace {

std::vector<std::string> blas_files(const std::string& name) {
  if (name.find('/') != std::string::npos) return {name};
  if (name.find(".so") != std::string::npos) return {"./" + name, name};
  std::vector<std::string> files;
  for (const std::string& stem : split(name.empty() ? "openblas mkl blis cblas blas" : name, " ")) {
    const std::string lower = lower_case(stem);
    std::ranges::move(library_files(lower == "mkl" ? "mkl_rt" : lower), std::back_inserter(files));
  }
  return files;
}

Library load_blas(const std::string& name) {
  setenv("MKL_THREADING_LAYER", "GNU", /*replace=*/0);  // Its default would clash with our OpenMP.
  return {blas_files(name),
          fmt::format("cannot find {}: install one (Debian: libopenblas0, libblis4), or give its "
                      "path as cblas:lib=PATH",
                      name.empty() ? "a CBLAS library" : "the CBLAS library " + name)};
}

// The word after `marker`.
std::string word_after(const std::string& text, const std::string& marker) {
  const std::vector<std::string> words = split(text, " ");
  const auto found = std::ranges::find(words, marker);
  return words.end() - found >= 2 ? found[1] : "";
}

// The threads that variables give to BLIS's loops one by one. From 1.0, setting a count undoes
// them.
std::optional<int> blis_ways() {
  std::optional<int> ways;
  for (const char* name : {"BLIS_JC_NT", "BLIS_PC_NT", "BLIS_IC_NT", "BLIS_JR_NT", "BLIS_IR_NT"}) {
    const char* const value = std::getenv(name);
    const int64_t count = value != nullptr ? parse_integer(value).value_or(0) : 0;
    if (count > 0) ways = ways.value_or(1) * count;
  }
  return ways;
}

}  // namespace

BlasLibrary::BlasLibrary(const std::string& name)
    : library_(load_blas(name)),
      name_(Path(library_.path()).filename()),
      shares_openmp_(library_.shares_openmp()) {
  // 64-bit builds may mark their symbols, as NumPy's and Julia's do.
  const auto has_names = [this](const char* prefix, const char* suffix) {
    prefix_ = prefix;
    suffix_ = suffix;
    return find<void()>("cblas_sgemm") != nullptr || find<void()>("cblas_dgemm") != nullptr;
  };
  if (!has_names("", "") && !has_names("", "64_") && !has_names("", "_64") &&
      !has_names("scipy_", "") && !has_names("scipy_", "64_")) {
    throw Error("{} is not a CBLAS library: it does not export cblas_sgemm", library_.path());
  }

  if (auto* const config = find<const char*()>("openblas_get_config")) {
    adopt_openblas(config());
  } else if (auto* const version = find<const char*()>("bli_info_get_version_str")) {
    adopt_blis(version());
  } else if (auto* const get_banner = find<void(char*, BlasInt)>("MKL_Get_Version_String")) {
    char banner[256] = {};
    get_banner(banner, sizeof banner - 1);
    adopt_mkl(banner);
  }
}

void BlasLibrary::adopt_openblas(const std::string& config) {
  name_ = "OpenBLAS " + word_after(config, "OpenBLAS");
  build_ = config;
  if (auto* const core = find<const char*()>("openblas_get_corename")) kernels_ = core();
  // A sequential build may be unsafe to call from two threads at once.
  auto* const parallel = find<int()>("openblas_get_parallel");
  if (parallel == nullptr) return;
  if (parallel() != 0) set_threads_ = find<void(BlasInt)>("openblas_set_num_threads");
  get_threads_ = find<int()>("openblas_get_num_threads");
}

void BlasLibrary::adopt_blis(const std::string& version) {
  const bool is_aocl = version.starts_with("AOCL-BLAS ");  // AMD's fork, with a date of building.
  name_ = is_aocl ? "AOCL-BLAS " + word_after(version, "AOCL-BLAS") : "BLIS " + version;
  if (is_aocl) build_ = version;
  auto* const initialise = find<void()>("bli_init");
  auto* const arch = find<int()>("bli_arch_query_id");
  auto* const arch_name = find<const char*(int)>("bli_arch_string");
  if (initialise != nullptr) initialise();
  if (arch != nullptr && arch_name != nullptr) kernels_ = arch_name(arch());

  auto* const threaded = find<int()>("bli_info_get_enable_threading");
  if (threaded != nullptr && threaded() == 0) {
    get_threads_ = [] { return 1; };
  } else if (const std::optional<int> ways = blis_ways()) {
    get_threads_ = [count = *ways] { return count; };
  } else {
    set_threads_ = find<void(BlasInt)>("bli_thread_set_num_threads");
    get_threads_ = find<int()>("bli_thread_get_num_threads");
  }
}

void BlasLibrary::adopt_mkl(const std::string& banner) {
  name_ = "MKL " + split(word_after(banner, "Version") + "-?", "-").front();
  build_ = trim(banner);
  set_threads_ = find<void(BlasInt)>("MKL_Set_Num_Threads");
  if (auto* const get = find<int(int)>("MKL_Domain_Get_Max_Threads")) {
    constexpr int kBlasDomain = 1;
    get_threads_ = [get] { return get(kBlasDomain); };
  }
  const char* const layer = std::getenv("MKL_THREADING_LAYER");
  shares_openmp_ = layer != nullptr && lower_case(layer) == "gnu";
}

void BlasLibrary::set_threads(int threads) const {
  if (set_threads_) set_threads_(threads);
}

BackendFacts BlasLibrary::describe() const {
  BackendFacts facts = library_.describe();
  facts.code_hash = hash_text(facts.code_hash + build_ + kernels_);
  facts.details["version"] = name_;
  if (!build_.empty()) facts.details["build"] = build_;
  if (!kernels_.empty()) facts.details["kernels"] = kernels_;
  if (get_threads_) facts.details["threads"] = std::to_string(get_threads_());
  return facts;
}

}  // namespace kb
