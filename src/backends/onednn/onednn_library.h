#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backends/common/library.h"

namespace kb {

// The C interface of oneDNN 2.6 to 3.x, and all that differs between those versions. No one header
// describes them all, so the few constants that we need are repeated here. Calls throw Error.
class OnednnLibrary {
 public:
  using Handle = std::shared_ptr<void>;  // One of its objects.
  using Sizes = std::array<int64_t, 3>;  // Batch, rows, columns.

  enum class Eltwise { relu, abs, linear, pow, gelu_erf };
  enum Role { kA = 1, kC = 17, kB = 33, kBias = 41, kScratchpad = 80 };
  struct Argument {
    int role;
    void* memory;
  };
  struct Matmul {
    Handle primitive;  // Null if it has no implementation.
    std::string implementation;
    Handle scratchpad_desc;
    size_t scratchpad_bytes = 0;
  };

  // `name` is a file, its folder, or empty for the one that the loader finds.
  explicit OnednnLibrary(const std::string& name);

  BackendFacts describe() const;
  const std::string& version() const { return version_; }
  // Otherwise its int8 kernels add pairs of products in 16 bits, with saturation.
  bool has_exact_int8() const;
  bool is_version_2_on_plain_avx512() const;
  void set_threads(int threads) const;  // A primitive is made for the threads of the moment.

  // Plain matrices, in two dimensions unless `batched`.
  Handle memory_desc(Sizes sizes, bool batched, Dtype dtype, bool transposed = false) const;
  Handle memory(const Handle& desc, void* data = nullptr) const;
  void bind(const Handle& memory, const void* data) const;

  Handle post_ops() const;
  void append_eltwise(const Handle& post_ops, Eltwise function, float alpha = 0,
                      float beta = 0) const;
  // Returns the roles under which the addend must be passed.
  std::array<int, 2> append_add(const Handle& post_ops, const Handle& addend_desc) const;

  // From descriptors, of which `bias` may be null. It has strict floating-point rules.
  Matmul matmul(const Handle& a, const Handle& b, const Handle& bias, const Handle& c,
                const Handle& post_ops) const;
  void execute(const Matmul& matmul, std::span<const Argument> arguments) const;  // And waits.

 private:
  // The arguments' types must be those of the C function.
  template <class Result, class... Arguments>
  Result invoke(const char* function, Arguments... arguments) const;
  template <class... Arguments>
  void call(const char* function, Arguments... arguments) const;
  template <class... Arguments>
  Handle create(const char* function, const char* destructor, Arguments... arguments) const;
  Handle own(void* object, const char* destructor) const;
  void check(int status, const char* function) const;
  unsigned isa() const;

  Library library_;
  std::string version_;
  bool is_version_2_;
  unsigned cpu_runtime_;
  Handle engine_, stream_;
  // Those of the timed call are looked up once.
  int (*set_data_handle_)(void*, const void*);
  int (*execute_)(void*, void*, int, const Argument*);
  int (*wait_)(void*);
};

}  // namespace kb
