#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>

namespace kb::native {

// Zeroed working memory, on huge pages where the system grants them: a packed block then covers
// the sets of the second-level cache evenly, which scattered small pages do not.
class Scratch {
 public:
  Scratch() = default;
  explicit Scratch(int64_t bytes);  // Throws std::bad_alloc.

  char* data() const { return memory_.get(); }

 private:
  struct Free {
    void operator()(char* memory) const { std::free(memory); }
  };
  std::unique_ptr<char, Free> memory_;
};

}  // namespace kb::native
