#pragma once

#include <string>
#include <vector>

#include "backends/common/build_cache.h"
#include "backends/common/compiler.h"
#include "backends/common/fusion.h"
#include "backends/compiled/flag_sets.h"

namespace kb {

// Compiles a plug-in for each problem, as the keys cxx, flags, flag_file and source say.
class KernelBuilder {
 public:
  explicit KernelBuilder(const BackendSetup& setup);  // Throws Error for a bad key.

  BackendFacts describe();
  // What `text` means to this compiler; see FlagSets::expand.
  std::vector<std::string> expand(const std::string& text) const;
  const Fusion& fusion() const { return fusion_; }

  Build build(const Problem& problem) const;  // Throws CompileError.
  void dump(const Problem& problem) const;    // Builds, and keeps the files under --dump_dir.

  static Path library_of(const Build& build) { return build.folder / "kernel.so"; }
  // Equal for builds that differ in nothing that runs.
  static std::string machine_code_hash(const Build& build);

 private:
  std::string recipe() const;
  std::string problem_header(const Problem& problem) const;
  void write_sources(const Problem& problem, const Path& folder) const;
  std::vector<Path> compile_in(const Path& folder) const;

  BackendSetup setup_;
  Fusion fusion_;
  FlagSets sets_;
  Compiler compiler_;
  std::vector<std::string> flags_;
  Path source_;  // Empty for the built-in template.
};

}  // namespace kb
