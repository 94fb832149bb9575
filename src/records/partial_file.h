#pragma once

#include <string>
#include <string_view>

#include "support/files.h"

namespace kb {

// FILE.partial: the rows of a run that is still going, or was interrupted. Whoever holds this
// object is the only writer of FILE.
class PartialFile {
 public:
  static Path path_for(const Path& csv) { return csv.string() + ".partial"; }

  // Opens or creates it. Throws Error if that fails, another run holds it, or it is not ours.
  explicit PartialFile(const Path& csv);
  PartialFile(const PartialFile&) = delete;
  PartialFile& operator=(const PartialFile&) = delete;
  ~PartialFile();  // Leaves the file behind only if it has rows.

  const Path& path() const { return path_; }
  bool has_rows() const { return has_rows_; }

  // All of `lines` reach the disk or, with an Error, none.
  void append(std::string_view lines);
  // Moves its rows and their provenance to a free name, which it returns, and starts again.
  Path set_aside();
  void discard() { has_rows_ = false; }

 private:
  void open_and_lock();

  Path csv_;
  Path path_;
  Descriptor file_;
  bool has_rows_ = false;
};

// Without a last line that was cut short.
inline std::string_view whole_lines(std::string_view text) {
  return text.substr(0, text.rfind('\n') + 1);
}

}  // namespace kb
