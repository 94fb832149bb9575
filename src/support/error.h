#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace kb {

// The job cannot be done. The message names the cause and the place, and is shown as it is.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

}  // namespace kb
