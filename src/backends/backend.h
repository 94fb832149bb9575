#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "machine/cache_mode.h"
#include "machine/peaks.h"
#include "problems/problem.h"
#include "runtime/buffer.h"
#include "support/error.h"

namespace kb {

// Thrown for a problem that a backend cannot do. It becomes a skipped row, not a failure.
class Unsupported : public Error {
 public:
  using Error::Error;
  std::string code_hash;  // Of code that was compiled but cannot run here.
};

// Matrices in host memory, 64-byte aligned, where the problem's views say.
struct Operands {
  const void* a;
  const void* b;
  void* c;
  const void* bias;  // n values of the accumulator's type, the same for every product

  const void*& input(Input which) { return which == Input::a ? a : b; }
  const void* input(Input which) const { return which == Input::a ? a : b; }
};

// What a prepared GEMM tells the result row and the checker.
struct GemmFacts {
  std::string kernel;
  std::string code_hash;  // If empty, it follows from the backend's hash and `kernel`.
  std::string note;
  double error_scale = 1;         // Widens the bound on accumulation error, for a stated reason.
  double epilogue_tolerance = 0;  // An approximation's own error, times max(1, |exact value|).
  bool narrow_b = false;          // Exact in i8 only while B is within [-64, 63].
  bool accumulates_through_f32 = false;  // In f32, i32 results are exact only below 2^24.
};

// One problem, ready to run: compiled, planned and with its scratch memory allocated.
class Gemm {
 public:
  virtual ~Gemm() = default;

  // The untimed step for constant weights, in which a backend may repack them. It precedes load(),
  // and is repeated whenever they have changed or moved. Until then they stay where they are.
  virtual void load_weights(std::span<const Operands> /*copies*/) {}
  // Takes the operands as they now are; called again whenever the caller has changed them.
  // There are several copies when the cache is to be cold, which share what is to stay hot.
  virtual void load(std::span<const Operands> copies) = 0;
  // Makes `calls` calls, each on the copy after the last call's, and returns their seconds.
  // The first call after load() is on the first copy.
  virtual double run(int64_t calls) = 0;
  // Brings host memory up to date for checking.
  virtual void fetch() {}
  // Whether calls use the operands where they lie, so that load() and fetch() cost nothing.
  virtual bool works_in_place() const { return false; }

  GemmFacts facts;
};

// A GEMM that computes in this process, on the operands where they lie.
class HostGemm : public Gemm {
 public:
  void load_weights(std::span<const Operands> copies) final;
  void load(std::span<const Operands> copies) final;
  double run(int64_t calls) final;
  bool works_in_place() const final { return true; }

 protected:
  // For a backend that packs constant weights. Each copy of them gets a packed copy of `bytes`,
  // aligned to 64, which call() then finds in their place.
  struct Packing {
    Input weights;
    int64_t bytes;
    std::function<void(const void* plain, void* packed)> pack;
  };
  std::optional<Packing> packing_;

  virtual void call(const Operands& operands) = 0;

 private:
  Buffer packed_memory_;
  std::vector<void*> packed_copies_;
  std::vector<Operands> copies_;
  size_t next_ = 0;
};

// What a backend is made from. Paths are absolute or relative to the working directory.
struct BackendSetup {
  std::map<std::string, std::string> keys;  // Its own keys, from NAME:key=value,...
  std::string target = "host_cpu";
  std::string device;
  int threads = 1;
  Cache cache = Cache::hot;
  std::string dump_dir;
  std::vector<std::string> iree_flags;

  std::string key(const std::string& name, const std::string& otherwise = "") const {
    return keys.contains(name) ? keys.at(name) : otherwise;
  }
};

struct BackendFacts {
  std::string code_hash;                       // Changes with the code behind the backend.
  std::map<std::string, std::string> details;  // Versions, paths, device: for the provenance.
  std::vector<std::string> libraries;          // Files that hold its code, besides this program.
  Features features;                           // That it knows, even if prepare() may refuse them.
};

// Made only in worker processes, anew for each measurement: keep construction cheap. The
// constructor throws Error if the backend cannot be loaded or a key's value is wrong.
class Backend {
 public:
  virtual ~Backend() = default;

  // Asked once a run.
  virtual BackendFacts describe() = 0;
  // Called once before any timing starts, to fill a cache. Failures show later, in prepare().
  virtual void precompile(std::span<const Problem> /*problems*/) {}
  // Throws Unsupported, or Error for a failure.
  virtual std::unique_ptr<Gemm> prepare(const Problem& problem) = 0;
  // Asked of a target's default backend.
  virtual Peaks measure_peaks() { return {}; }
  // The cache that a cold run must exceed.
  virtual int64_t last_level_cache_bytes();
};

}  // namespace kb
