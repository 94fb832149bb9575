#include "problems/import/benchdnn_words.h"

#include <algorithm>

#include "problems/import/scan.h"

namespace kb {
namespace {

// benchdnn joins any two words across a backslash, but a shell's command line has one between
// separate words too.
bool is_continued_by(std::string_view word, std::string_view next) {
  if (next.empty() || contains("-|&;<>", next.substr(0, 1))) return false;
  if (!contains(word, "=")) return word.ends_with(':');
  return word.ends_with(',') || !(is_matmul_sizes(next) || is_inner_product_sizes(next));
}

}  // namespace

bool is_matmul_sizes(std::string_view word) {
  if (word.starts_with('m')) {
    std::string letters(word.substr(0, word.find_first_not_of("0123456789mbnk")));
    std::erase_if(letters, is_digit);
    return (letters.starts_with("mnk") || letters.starts_with("mbmnk")) &&
           is_digit(word[word.find('k') - 1]);
  }
  const std::string_view sizes = word.substr(0, word.find_first_not_of("0123456789x:"));
  const size_t colon = sizes.find(':');
  return colon != std::string_view::npos && is_digit(sizes[0]) &&
         contains(sizes.substr(0, colon), "x") && contains(sizes.substr(colon), "x");
}

bool is_inner_product_sizes(std::string_view word) {
  return (word.starts_with("mb") || word.starts_with("ic")) && word.size() > 2 &&
         is_digit(word[2]) && contains(word, "oc");
}

void BenchdnnWords::advance() {
  while (!rest_.empty() && (is_space(rest_[0]) || rest_[0] == '#')) {
    line_ahead_ += rest_[0] == '\n';
    rest_.remove_prefix(rest_[0] == '#' ? std::min(rest_.find('\n'), rest_.size()) : 1);
  }
  size_t end = 0;
  // A word may hold a name in quotes, with spaces.
  for (bool quoted = false;
       end < rest_.size() && (quoted ? rest_[end] != '\n' : !is_space(rest_[end])); ++end) {
    if (rest_[end] == '"') quoted = !quoted;
  }
  ahead_ = rest_.substr(0, end);
  rest_.remove_prefix(end);
}

std::string BenchdnnWords::next() {
  while (ahead_ == "\\") advance();
  line_ = line_ahead_;
  std::string word;
  for (bool goes_on = true; goes_on;) {
    goes_on = ahead_.ends_with('\\');
    word += ahead_.substr(0, ahead_.size() - goes_on);
    for (advance(); ahead_ == "\\"; advance()) goes_on = true;
    goes_on = goes_on && is_continued_by(word, ahead_);
  }
  return word;
}

}  // namespace kb
