#pragma once

#include <cfenv>
#include <string>

namespace kb {

std::fenv_t default_float_mode();

// Exchanges this thread's floating-point mode with `other` for as long as it lives. The checker
// works in the default mode, and a kernel in whichever it left, as it would in an application.
class SwappedFloatMode {
 public:
  explicit SwappedFloatMode(std::fenv_t& other) : other_(other) { swap(); }
  SwappedFloatMode(const SwappedFloatMode&) = delete;
  ~SwappedFloatMode() { swap(); }

 private:
  void swap();

  std::fenv_t& other_;
};

// How this thread's mode differs from the default; empty if it does not.
std::string note_on_float_mode();

}  // namespace kb
