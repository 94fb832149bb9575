#include "backends/iree/iree.h"

#include <algorithm>

#include "backends/common/build_cache.h"
#include "backends/common/compiler.h"
#include "backends/common/product_loop.h"
#include "backends/common/tensor_cores.h"
#include "backends/iree/gemm_mlir.h"
#include "backends/iree/iree_runner.h"
#include "backends/iree/iree_target.h"
#include "machine/machine.h"
#include "support/hash.h"
#include "support/process.h"
#include "support/text.h"

namespace kb {
namespace {

constexpr const char* kCpuIds = "--task_topology_cpu_ids=";

Error iree_missing(std::string_view what) {
  return Error(
      "cannot find {}. Get IREE with `pip install iree-base-compiler iree-base-runtime`, then put "
      "its bin folder on PATH, or name its Python as in iree:python=VENV/bin/python",
      what);
}

// What `key` names; or else `name`, beside the program that `other` names or on PATH.
Path find_iree_program(const BackendSetup& setup, const std::string& key, const std::string& name,
                       const std::optional<Path>& other) {
  std::optional<Path> found;
  if (other && !setup.keys.contains(key)) found = find_program(other->parent_path() / name);
  if (!found) found = find_program(setup.key(key, name));
  if (!found) throw iree_missing(setup.key(key, name));
  return *found;
}

// Empty if the problem can be compiled.
std::string iree_refusal(const Problem& problem) {
  constexpr int64_t kMostMatmuls = 256;
  if (!problem.epilogue.empty()) return "the iree backend has no epilogues";
  if (std::ssize(problem.groups) - std::ranges::count(problem.groups, 0) > kMostMatmuls) {
    return fmt::format("the iree backend compiles a matmul for each group, and at most {}",
                       kMostMatmuls);
  }
  return "";
}

class IreeBackend : public Backend {
 public:
  explicit IreeBackend(const BackendSetup& setup)
      : setup_(setup),
        target_(iree_target(setup.target)),
        flags_(merge_iree_flags(target_.flags, {"iree-input-demote-f64-to-f32=false"})),
        compiler_(find_iree_program(setup, "compiler", "iree-compile",
                                    find_program(setup.key("python")))),
        runtime_{find_iree_program(setup, "python", "python3", compiler_.program()), device_uri(),
                 runtime_flags()} {
    flags_ = merge_iree_flags(merge_iree_flags(flags_, setup.iree_flags),
                              split(setup.key("flags"), " "));
  }

  BackendFacts describe() override {
    require_writable_folders(setup_);
    compiler_.refresh();
    const std::optional<IreePackage> package = find_iree_runtime(runtime_.python);
    if (!package) throw iree_missing("IREE's runtime in " + runtime_.python.string());
    BackendFacts facts{hash_text(compiler_.version() + join(flags_, " ") + package->version),
                       {{"compiler", compiler_.program()},
                        {"compiler_version", join(split(compiler_.version(), " \n"), " ")},
                        {"version", "IREE " + package->version},
                        {"library", package->library},
                        {"flags", join(flags_, " ")},
                        {"device", runtime_.device}}};
    facts.features = operand_features();
    if (on_cpu()) facts.details["threads"] = std::to_string(cpu_threads());
    return facts;
  }

  void precompile(std::span<const Problem> problems) override {
    compile_each(problems.size(), [&](size_t index) {
      const Problem& problem = problems[index];
      if (!iree_refusal(problem).empty()) return;
      setup_.dump_dir.empty() ? void(build(as_compiled(problem))) : dump(problem);
    });
  }

  std::unique_ptr<Gemm> prepare(const Problem& problem) override {
    if (const std::string why = iree_refusal(problem); !why.empty()) throw Unsupported("{}", why);
    const Problem given = as_compiled(problem);
    const Path folder = build(given).folder;
    const std::string md5 = read_file(folder / "md5");
    const std::string architecture = read_file(folder / "architecture");
    const std::string compiled = "compiled for " + target_.architecture +
                                 (architecture == target_.architecture
                                      ? ""
                                      : " as " + architecture + ", the nearest that IREE knows");
    std::unique_ptr<Gemm> gemm;
    try {
      gemm = start_iree_runner(runtime_, folder / "gemm.vmfb", given);
    } catch (const NoIreeDevice& absent) {
      if (on_cpu()) {
        throw Error("IREE cannot open the device {}: {}", runtime_.device, absent.what());
      }
      Unsupported skip("{}, but there is no device '{}' to run it", compiled, runtime_.device);
      skip.code_hash = md5;
      throw Unsupported(skip);
    }
    gemm->facts = {.kernel = on_cpu() ? runtime_.device : architecture, .code_hash = md5};
    std::vector<std::string> notes;
    if (!on_cpu()) {
      notes.push_back(compiled + "; timed on the host, with launch and wait");
      gemm->facts.error_scale = tensor_core_error_scale(problem);
    }
    if (!problem.groups.empty()) notes.emplace_back("a matmul for each group");
    if (problem.has_constant_weights() && !given.has_constant_weights()) {
      notes.emplace_back("IREE gets these weights unpacked");
    }
    gemm->facts.note = join(notes, "; ");
    return gemm;
  }

  int64_t last_level_cache_bytes() override {
    constexpr int64_t kLargestGpuCache = 256 << 20;  // IREE does not tell; this is MI300's.
    return on_cpu() ? Backend::last_level_cache_bytes() : kLargestGpuCache;
  }

 private:
  bool on_cpu() const { return target_.driver == "local"; }

  Problem as_compiled(const Problem& problem) const {
    Problem p = with_batch_folded(problem);
    // Each copy of constant weights needs the module loaded anew, which is too slow for thousands.
    constexpr int64_t kLeastColdBytes = 256 << 10;
    if (setup_.cache != Cache::hot && p.view(p.weights_in).bytes() < kLeastColdBytes) {
      p.input(p.weights_in).constant = false;
    }
    return p;
  }

  std::string device_uri() const {
    std::string device = setup_.key("device", setup_.device);
    if (parse_integer(device) && !on_cpu()) return target_.driver + "://" + device;
    if (device.starts_with(target_.driver)) return device;
    if (!device.empty()) {
      throw Error("the device '{}' does not suit the target {}; choose {}", device, setup_.target,
                  on_cpu() ? "local-task or local-sync" : "a number or " + target_.driver + "://N");
    }
    if (!on_cpu()) return target_.driver;
    return setup_.threads > 1 ? "local-task" : "local-sync";  // One thread needs no hand-over.
  }

  std::vector<std::string> runtime_flags() const {
    constexpr int kMostCpus = 256;  // That local-task takes.
    std::vector<std::string> cpus;
    for (const int cpu : this_machine().cpus) {
      if (std::ssize(cpus) < std::min(setup_.threads, kMostCpus)) {
        cpus.push_back(std::to_string(cpu));
      }
    }
    std::vector<std::string> flags =
        merge_iree_flags({kCpuIds + join(cpus, ",")}, split(setup_.key("runtime_flags"), " "));
    for (const std::string& flag : flags) {
      if (flag.starts_with("--task_topology_") && !flag.starts_with(kCpuIds)) {
        throw Error("IREE ignores {} beside a list of CPUs; use threads=N or task_topology_cpu_ids",
                    flag);
      }
    }
    return flags;
  }

  // local-task starts a worker for each CPU in the list.
  size_t cpu_threads() const {
    const auto list = std::ranges::find_if(
        runtime_.flags, [](const std::string& flag) { return flag.starts_with(kCpuIds); });
    return runtime_.device.starts_with("local-sync") ? 1 : split(*list, ",").size();
  }

  // Returns the architecture that it was compiled for.
  std::string compile_in(const Path& folder, const Problem& problem,
                         const std::vector<std::string>& flags) const {
    replace_file(folder / "gemm.mlir", gemm_mlir(problem));
    const auto compile = [&](std::vector<std::string> arguments) {
      arguments.insert(arguments.end(), {folder / "gemm.mlir", "-o", folder / "gemm.vmfb"});
      compiler_.run(std::move(arguments));
    };
    try {
      compile(flags);
      return target_.architecture;
    } catch (const CompileError& error) {
      // IREE 3.14 has no description of sm_90 or sm_100, though it has of earlier and later GPUs.
      const bool undescribed = error.output.find("missing GPU target") != std::string::npos;
      if (!undescribed ||
          !(target_.architecture.starts_with("sm_9") || target_.architecture.starts_with("sm_1"))) {
        throw;
      }
    }
    compile(merge_iree_flags(flags, {fmt::format("iree-cuda-target={}", kPortableCuda)}));
    return kPortableCuda;
  }

  Build build(const Problem& problem) const {
    const std::string recipe = compiler_.identity() + compiler_.stamp() + target_.architecture +
                               join(flags_, "\n") + (on_cpu() ? cpu_identity() : "") +
                               gemm_mlir(problem);
    return cached_build(recipe, "", [&](const Path& folder) {
      replace_file(folder / "architecture", compile_in(folder, problem, flags_));
      const Finished md5 = run_program({{"md5sum", folder / "gemm.vmfb"}}, 60);
      if (md5.status != 0) throw Error("md5sum failed: {}", trim(md5.output));
      replace_file(folder / "md5", split(md5.output, "\\ ").front());
      std::vector<Path> inputs;  // Such as a tuning specification.
      for (const std::string& flag : flags_) {
        std::error_code ignored;
        const Path value = flag.substr(flag.find('=') + 1);
        if (std::filesystem::is_regular_file(value, ignored)) inputs.push_back(value);
      }
      return inputs;
    });
  }

  // Dumping changes a module, so it has a compilation of its own; the module kept is the one run.
  void dump(const Problem& problem) const {
    const Path folder = dump_folder(setup_, problem, "iree");
    std::filesystem::remove(folder / "error.txt");
    try {
      compile_in(
          folder, as_compiled(problem),
          merge_iree_flags(flags_, {"iree-hal-dump-executable-files-to=" + folder.string()}));
      replace_file(folder / "gemm.vmfb",
                   read_file(build(as_compiled(problem)).folder / "gemm.vmfb"));
    } catch (const CompileError& error) {
      replace_file(folder / "error.txt", error.output);
    }
  }

  BackendSetup setup_;
  IreeTarget target_;
  std::vector<std::string> flags_;
  Compiler compiler_;
  IreeRuntime runtime_;
};

}  // namespace

std::unique_ptr<Backend> make_iree(const BackendSetup& setup) {
  return std::make_unique<IreeBackend>(setup);
}

}  // namespace kb
