#include "problems/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <memory>

#include "support/error.h"

namespace kb {
namespace {

constexpr uint32_t kMostSteps = 1'000'000;
constexpr uint32_t kMostKibibytes = 64 << 10;

std::string pcre2_message(int code) {
  PCRE2_UCHAR text[256] = {};
  pcre2_get_error_message(code, text, sizeof text);
  return reinterpret_cast<const char*>(text);
}

Matcher bounded_matcher(const std::string& pattern, uint32_t options, const std::string& name) {
  // With these, PCRE2 reads a pattern as ECMAScript does.
  options |=
      PCRE2_ALT_BSUX | PCRE2_ALLOW_EMPTY_CLASS | PCRE2_MATCH_UNSET_BACKREF | PCRE2_DOLLAR_ENDONLY;
  int fault = 0;
  PCRE2_SIZE offset = 0;
  const std::shared_ptr<pcre2_code> code(
      pcre2_compile(reinterpret_cast<PCRE2_SPTR>(pattern.data()), pattern.size(), options, &fault,
                    &offset, nullptr),
      pcre2_code_free);
  if (!code) {
    throw Error("{} is not a regular expression: {}{}", name, pcre2_message(fault),
                pattern.starts_with('*') ? "; any text is .*, not *" : "");
  }
  const std::shared_ptr<pcre2_match_data> data(pcre2_match_data_create(1, nullptr),
                                               pcre2_match_data_free);
  const std::shared_ptr<pcre2_match_context> limits(pcre2_match_context_create(nullptr),
                                                    pcre2_match_context_free);
  pcre2_set_match_limit(limits.get(), kMostSteps);
  pcre2_set_heap_limit(limits.get(), kMostKibibytes);
  return [=](std::string_view text) {
    const int result = pcre2_match(code.get(), reinterpret_cast<PCRE2_SPTR>(text.data()),
                                   text.size(), 0, 0, data.get(), limits.get());
    if (result >= PCRE2_ERROR_NOMATCH) return result >= 0;
    throw Error(
        "{} takes more than the limit of {} steps or {} MiB to match '{:.100}'; a repeat within a "
        "repeat, as in (a+)+, does that",
        name, kMostSteps, kMostKibibytes >> 10, text);
  };
}

}  // namespace

Matcher start_matcher(const std::string& pattern, std::string_view option) {
  return bounded_matcher(pattern, PCRE2_ANCHORED, fmt::format("{}: '{:.100}'", option, pattern));
}

Matcher posix_matcher(std::string_view pattern, std::string_view option) {
  std::string extended;
  for (size_t i = 0; i < pattern.size(); ++i) {
    const bool is_escaped = pattern[i] == '\\' && i + 1 < pattern.size();
    const char c = pattern[is_escaped ? ++i : i];
    // A backslash makes these operators, where elsewhere it makes them plain.
    const bool is_reversed = std::string_view("(){}|+?").find(c) != std::string_view::npos;
    extended.append(is_escaped != is_reversed, '\\') += c;
  }
  return bounded_matcher(extended, 0, fmt::format("{}: '{:.100}'", option, pattern));
}

}  // namespace kb
