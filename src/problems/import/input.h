#pragma once

#include <string>
#include <string_view>

#include "support/files.h"

namespace kb {

// A text file or pipe, read once from front to back through a window.
class InputFile {
 public:
  static constexpr size_t kWindowBytes = 1 << 20;
  static constexpr size_t kMaxWholeBytes = 256 << 20;

  explicit InputFile(const Path& file);  // Fills the first window.

  std::string_view window() const { return std::string_view(buffer_).substr(0, size_); }
  bool at_end() const { return at_end_; }
  void advance(size_t bytes);  // Drops so much from the front, and fills up.
  std::string_view whole();    // Widens the window to the end. Throws Error past the limit.

 private:
  void fill();

  Path file_;
  Descriptor descriptor_;
  std::string buffer_;
  size_t size_ = 0;
  bool at_end_ = false;
};

}  // namespace kb
