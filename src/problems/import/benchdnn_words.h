#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kb {

// Whether a word starts with "8x16:16x4" or the older "m8n4k16"; or with "mb8ic16oc4".
bool is_matmul_sizes(std::string_view word);
bool is_inner_product_sizes(std::string_view word);

// The words of a benchdnn batch file or command line: without comments, and joined where a
// backslash continues one on the next line.
class BenchdnnWords {
 public:
  explicit BenchdnnWords(std::string_view text) : rest_(text) { advance(); }

  std::string next();                     // Empty at the end.
  int64_t line() const { return line_; }  // Where the last one began.

 private:
  void advance();

  std::string_view rest_;
  std::string_view ahead_;
  int64_t line_ahead_ = 1;
  int64_t line_ = 0;
};

}  // namespace kb
