#include "problems/import/log.h"

#include <algorithm>
#include <cstring>

#include "problems/import/formats.h"
#include "problems/import/scan.h"
#include "support/text.h"

namespace kb {
namespace {

struct LineFormat {
  std::string_view name;
  std::string_view marker;
  bool (*read)(std::string_view rest, Workload& workload);
  bool is_typed;  // People write these too, so # starts a comment and \ continues a line.
  bool is_in_braces = false;  // The record starts at the brace before its marker.
};

constexpr LineFormat kLineFormats[] = {
    {"oneDNN verbose log", "onednn_verbose,", read_onednn_line, false},
    {"oneDNN verbose log", "dnnl_verbose,", read_onednn_line, false},
    {"MKL verbose log", "MKL_VERBOSE ", read_mkl_line, false},
    {"rocblas-bench lines", "rocblas-bench", read_rocblas_command, true},
    {"hipblaslt-bench lines", "hipblaslt-bench", read_hipblaslt_command, true},
    {"ROCm profile lines", "function:", read_rocm_profile_line, true, true},
};

// Searches for each marker over the whole text, and not line by line, which makes other output
// nearly free.
class LogScanner {
 public:
  explicit LogScanner(Workload& workload) : workload_(workload) {}

  // `text` is whole lines.
  void scan(std::string_view text) {
    size_t next[std::size(kLineFormats)];
    for (size_t i = 0; i < std::size(next); ++i) next[i] = find_marker(text, i, 0);
    size_t counted_to = 0;
    while (true) {
      const size_t which = std::ranges::min_element(next) - next;
      const size_t at = next[which];
      if (at == text.size()) break;
      const LineFormat& format = kLineFormats[which];
      const size_t after = at + format.marker.size();
      next[which] = find_marker(text, which, after);
      const std::string_view before = last_line(text.substr(counted_to, at - counted_to));
      count_lines(text.substr(counted_to, at - counted_to));
      counted_to = at;
      workload_.line = lines_before_ + 1;
      if (format.is_typed && is_comment(before)) continue;
      size_t first = after;
      if (format.is_in_braces) {
        if (!contains(before, "{")) continue;
        first = at - before.size() + before.rfind('{') + 1;
      }
      // Output of several threads may run together, so a record also ends where the next begins.
      const size_t limit = std::max(after, *std::ranges::min_element(next));
      const std::string_view rest = first_line(text.substr(first, limit - first), format.is_typed);
      if (format.read(rest, workload_) && !met_[which]) note_format(which);
    }
    count_lines(text.substr(counted_to));
  }

  std::vector<std::string> format_names;

 private:
  static size_t find_marker(std::string_view text, size_t which, size_t from) {
    const std::string_view marker = kLineFormats[which].marker;
    const void* const found =
        memmem(text.data() + from, text.size() - from, marker.data(), marker.size());
    return found != nullptr ? static_cast<const char*>(found) - text.data() : text.size();
  }

  static std::string_view first_line(std::string_view text, bool may_continue) {
    size_t end = text.find('\n');
    while (may_continue && end != std::string_view::npos &&
           trim(text.substr(0, end)).ends_with('\\')) {
      const size_t further = text.find('\n', end + 1);
      if (trim(text.substr(end, further - end)).empty()) break;
      end = further;
    }
    if (may_continue) return text.substr(0, end);
    return text.substr(0, std::min(end, text.substr(0, end).find('\r')));
  }

  static std::string_view last_line(std::string_view text) {
    return text.substr(text.rfind('\n') + 1);
  }

  // But "#12: " is how ctest numbers its tests' output.
  static bool is_comment(std::string_view before) {
    before = trim(before);
    return before.starts_with('#') && !(before.size() > 1 && is_digit(before[1]));
  }

  void count_lines(std::string_view text) {
    for (size_t at = 0; (at = text.find('\n', at)) != std::string_view::npos; ++at) ++lines_before_;
  }

  void note_format(size_t which) {
    met_[which] = true;
    const std::string_view name = kLineFormats[which].name;
    if (std::ranges::count(format_names, name) == 0) format_names.emplace_back(name);
  }

  Workload& workload_;
  int64_t lines_before_ = 0;
  bool met_[std::size(kLineFormats)] = {};
};

// How much of a window that the file goes on after can be scanned now.
size_t whole_lines_in(std::string_view window) {
  constexpr size_t kLongestRecord = 1 << 16;
  const size_t least = window.size() - kLongestRecord;
  for (size_t end = window.size(); end > least; --end) {
    if (window[end - 1] == '\n' && !trim(window.substr(end - 3, 3)).ends_with('\\')) return end;
  }
  // A progress bar, say. A record in its tail is left whole for the next window.
  const size_t carriage = window.substr(least).rfind('\r');
  return least + (carriage == std::string_view::npos ? 0 : carriage);
}

}  // namespace

bool looks_like_log(std::string_view text) {
  Workload trial("", {});
  LogScanner scanner(trial);
  try {
    scanner.scan(text);
  } catch (const Error&) {
    return true;  // Reading it in earnest will say where.
  }
  return !scanner.format_names.empty();
}

std::string read_log(InputFile& input, Workload& workload) {
  workload.is_log = true;
  LogScanner scanner(workload);
  while (!input.at_end()) {
    const size_t size = whole_lines_in(input.window());
    scanner.scan(input.window().substr(0, size));
    input.advance(size);
  }
  scanner.scan(input.window());
  return join(scanner.format_names, ", ");
}

}  // namespace kb
