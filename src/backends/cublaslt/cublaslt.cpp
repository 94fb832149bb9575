#include "backends/cublaslt/cublaslt.h"

#include <algorithm>

#include "backends/common/keys.h"
#include "backends/cublaslt/device_gemm.h"
#include "support/embedded.h"
#include "support/hash.h"

namespace kb {

std::span<const EmbeddedFile> cuda_kernel_files();

namespace {

class CublasltBackend : public Backend {
 public:
  explicit CublasltBackend(const BackendSetup& setup)
      : tf32_(key_choice(setup, "tf32", {"no", "yes"}) == "yes"),
        tunes_(key_choice(setup, "algo", {"heuristic", "best"}) == "best"),
        device_(setup.device) {
    cublaslt_library();
  }

  BackendFacts describe() override {
    const size_t version = library_version();
    BackendFacts facts{code_hash(), device_.facts()};
    facts.details["library"] = cublaslt_library().path();
    facts.details["version"] =
        fmt::format("{}.{}.{}", version / 10000, version / 100 % 100, version % 100);
    facts.features = operand_features();
    return facts;
  }

  // Tuned once a run, so that all of a row's processes use the same algorithm.
  void precompile(std::span<const Problem> problems) override {
    for (const Problem& problem : tunes_ ? problems : problems.first(0)) {
      try {
        DeviceGemm gemm(device_, problem, tf32_);
        tune(gemm, problem);
      } catch (const Error&) {
        std::filesystem::remove(choice_file(problem));  // Then prepare() tries again, and reports.
      }
    }
  }

  std::unique_ptr<Gemm> prepare(const Problem& problem) override {
    auto gemm = std::make_unique<DeviceGemm>(device_, problem, tf32_);
    if (tunes_ && !std::filesystem::exists(choice_file(problem))) tune(*gemm, problem);
    gemm->choose(tunes_ ? parse_integer(read_file(choice_file(problem))).value_or(0) : 0);
    return gemm;
  }

  Peaks measure_peaks() override {
    Peaks peaks;
    for (const Dtype dtype : kOperandDtypes) {
      // On zeros, which draw the least power, the library's best is as near the limit as code gets.
      int64_t side = dtype == Dtype::f64 ? 4096 : 8192;
      while (32 * side * side > device_.memory_bytes()) side /= 2;
      const Problem cube =
          Problem{.m = side, .n = side, .k = side, .b = {.transposed = true}}.in_dtype(
              dtype, size_of(dtype) == 1);
      try {
        const std::vector<double> seconds = DeviceGemm(device_, cube, false).time_algorithms(false);
        peaks.operations_per_second[dtype] = cube.operations() / std::ranges::min(seconds);
      } catch (const Unsupported&) {
        continue;  // Its rows get no share of the roofline.
      }
    }
    const int64_t cache = last_level_cache_bytes();
    const DeviceMemory memory(16 * cache);
    for (const int64_t footprint : {cache / 4, cache / 2, 2 * cache, 16 * cache}) {
      peaks.bandwidths.push_back(
          {footprint, read_rate(memory, footprint / 16 * 16, 16 * cache / footprint)});
    }
    return peaks;
  }

  int64_t last_level_cache_bytes() override {
    return device_.attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  }

 private:
  static size_t library_version() {
    return KB_CUDA_FUNCTION(cublaslt_library, cublasLtGetVersion)();
  }

  // By version, since the library's file runs to half a gigabyte.
  std::string code_hash() const {
    return hash_text(fmt::format("{} {} {}", library_version(), device_.facts().at("architecture"),
                                 cuda_kernel_files().front().text));
  }

  Path choice_file(const Problem& problem) const {
    return cache_directory() / "cublaslt-1" /
           hash_text(fmt::format("{} {} {} {} {}", code_hash(), device_.facts().at("device"),
                                 problem.name(), name_of(problem.result()), tf32_));
  }

  void tune(DeviceGemm& gemm, const Problem& problem) const {
    const std::vector<double> seconds = gemm.time_algorithms(true);
    replace_file(choice_file(problem),
                 std::to_string(std::ranges::min_element(seconds) - seconds.begin()));
  }

  double read_rate(const DeviceMemory& memory, int64_t bytes, int64_t passes) const {
    const int64_t resident_threads =
        device_.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) *
        device_.attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
    const auto read = [&] {
      device_.launch("stream", resident_threads, memory.address(), bytes, passes);
    };
    read();
    device_.wait();
    return static_cast<double>(bytes * passes) /
           std::min({device_.time(read), device_.time(read), device_.time(read)});
  }

  bool tf32_;
  bool tunes_;
  Device device_;
};

}  // namespace

std::unique_ptr<Backend> make_cublaslt(const BackendSetup& setup) {
  return std::make_unique<CublasltBackend>(setup);
}

}  // namespace kb
