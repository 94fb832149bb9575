#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>

namespace kb {

// Working memory for a library: touched, and on huge pages as the operands are.
class Scratch {
 public:
  explicit Scratch(size_t bytes = 0);
  std::byte* data() const { return memory_.get(); }

 private:
  struct Free {
    void operator()(std::byte* memory) const { std::free(memory); }
  };
  std::unique_ptr<std::byte, Free> memory_;
};

}  // namespace kb
