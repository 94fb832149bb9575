#pragma once

#include <functional>
#include <string>

#include "backends/common/library.h"

namespace kb {

// Every integer goes to a library in 64 bits. Each argument has a register or a stack slot of that
// size to itself, so a 32-bit build reads the same value, and no build's width need be known.
using BlasInt = int64_t;
static_assert(sizeof(void*) == 8 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

// A CBLAS library, and what differs between its makers: symbol names, threads and versions.
class BlasLibrary {
 public:
  // `name` is a path, a name such as "openblas", or empty for the first well-known one found.
  explicit BlasLibrary(const std::string& name);

  template <class Function>
  Function* find(const std::string& symbol) const {
    return library_.find<Function>(prefix_ + symbol + suffix_);
  }

  const std::string& name() const { return name_; }        // "OpenBLAS 0.3.21"
  const std::string& kernels() const { return kernels_; }  // Its choice for this CPU, if it tells.
  bool is_mkl() const { return name_.starts_with("MKL"); }
  BackendFacts describe() const;  // With the thread count that it reports, where it does.

  bool has_thread_control() const { return set_threads_ != nullptr; }
  void set_threads(int threads) const;  // From BLIS 1.0, for the calling thread alone.
  // If not, its idle threads spin, and OpenMP threads started beside them would fight for cores.
  bool shares_openmp() const { return shares_openmp_; }

 private:
  void adopt_openblas(const std::string& config);
  void adopt_blis(const std::string& version);
  void adopt_mkl(const std::string& banner);

  Library library_;
  std::string prefix_, suffix_;
  std::string name_, kernels_, build_;
  void (*set_threads_)(BlasInt) = nullptr;
  std::function<int()> get_threads_;
  bool shares_openmp_;
};

}  // namespace kb
