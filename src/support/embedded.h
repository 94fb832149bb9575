#pragma once

#include <span>
#include <string_view>

namespace kb {

// A text file built into the program by CMake's embed_files().
struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

}  // namespace kb
