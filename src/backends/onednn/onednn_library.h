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

  enum class Eltwise { relu, abs, linear, pow, gelu_erf };
  enum Role { kA = 1, kC = 17, kB = 33, kBias = 41, kScratchpad = 80, kScaleOfB = 4096 | kB };
  struct Argument {
    int role;
    void* memory;
  };
  struct Matmul {
    Handle primitive;  // Null if it has no implementation.
    std::string implementation;
    Handle b_desc;  // In the layout that it chose, if it had the choice.
    Handle scratchpad_desc;
  };

  // `name` is a file, its folder, or empty for the one that the loader finds.
  explicit OnednnLibrary(const std::string& name);

  BackendFacts describe() const;
  const std::string& version() const { return version_; }
  // Otherwise its int8 kernels add pairs of products in 16 bits, with saturation.
  bool has_exact_int8() const;
  bool is_version_2() const { return is_version_2_; }
  bool is_version_2_on_plain_avx512() const;
  bool shares_openmp() const { return library_.shares_openmp(); }
  void set_threads(int threads) const;  // A primitive is made for the threads of the moment.

  // In two dimensions unless `batched`. These throw Unsupported for a type that it lacks.
  Handle memory_desc(const View& view, bool batched) const;
  Handle memory_desc_in_any_layout(const View& view, bool batched) const;
  Handle scale_desc() const;  // One f32, for version 3.
  int64_t bytes_of(const Handle& desc) const;
  Handle memory(const Handle& desc, void* data = nullptr) const;
  void bind(const Handle& memory, const void* data) const;

  Handle post_ops() const;
  void append_eltwise(const Handle& post_ops, Eltwise function, float alpha = 0,
                      float beta = 0) const;
  void append_sum(const Handle& post_ops, float beta) const;
  // Returns the roles under which the addend must be passed.
  std::array<int, 2> append_add(const Handle& post_ops, const Handle& addend_desc) const;

  // From descriptors, of which `bias` may be null. It has strict floating-point rules. Version 2
  // scales the bias by `alpha` too; version 3 wants an alpha other than 1 again, as kScaleOfB.
  Matmul matmul(const Handle& a, const Handle& b, const Handle& bias, const Handle& c, float alpha,
                const Handle& post_ops) const;
  void reorder(const Handle& from_desc, const void* from, const Handle& to_desc, void* to) const;

  Handle stream() const;  // For one thread at a time.
  // And waits.
  void execute(const Handle& primitive, const Handle& stream,
               std::span<const Argument> arguments) const;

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
  int type_code(Dtype dtype) const;

  Library library_;
  std::string version_;
  bool is_version_2_;
  bool has_fp8_;
  unsigned cpu_runtime_;
  Handle engine_;
  // Those of the timed call are looked up once.
  int (*set_data_handle_)(void*, const void*);
  int (*execute_)(void*, void*, int, const Argument*);
  int (*wait_)(void*);
};

}  // namespace kb
