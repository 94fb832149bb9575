#include "support/decimal_mark.h"

#include <algorithm>
#include <string>

#include "support/text.h"

namespace kb {

char proven_decimal_mark(std::string_view number) {
  const size_t first = number.find_first_of(".,");
  const size_t last = number.find_last_of(".,");
  if (first == std::string_view::npos) return 0;
  if (number[first] != number[last]) return number[last];
  if (first != last) return number[last] == '.' ? ',' : '.';
  const size_t digit = number.find_first_not_of("+-");
  const bool could_group = number.size() - last == 4 && first > digit && first - digit <= 3 &&
                           number[digit] != '0' &&
                           number.find_first_of("eE") == std::string_view::npos;
  return could_group ? '\0' : number[last];
}

std::optional<double> parse_with_mark(std::string_view text, char mark) {
  const auto three_digits_at = [&](size_t at) {
    return std::min(text.find_first_not_of("0123456789", at), text.size()) == at + 3;
  };
  const std::string_view groupers[] = {mark == '.' ? "," : ".", " ", "'", "\u00A0", "\u202F"};
  std::string plain;
  for (size_t i = text.starts_with('+') ? 1 : 0; i < text.size();) {
    const auto* grouper = std::ranges::find_if(
        groupers, [&](std::string_view sign) { return text.substr(i).starts_with(sign); });
    if (grouper == std::end(groupers)) {
      plain += text[i] == mark ? '.' : text[i];
      ++i;
      continue;
    }
    i += grouper->size();
    if (plain.empty() || plain.find('.') != std::string::npos || !three_digits_at(i)) return {};
  }
  return parse_real(plain);
}

}  // namespace kb
