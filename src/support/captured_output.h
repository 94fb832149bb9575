#pragma once

#include <mutex>
#include <string>
#include <thread>

#include "support/files.h"

namespace kb {

// What other processes print, in bounded memory. A thread empties the pipe as it fills, so that no
// writer blocks or fails, and of too much text only the start and the end are kept.
class CapturedOutput {
 public:
  static constexpr size_t kKeptBytes = 1 << 20;  // Of each.

  CapturedOutput();
  ~CapturedOutput();

  int write_end() const { return write_end_.get(); }
  std::string text() const;  // Up to the moment of the call.

 private:
  void drain() const;

  Descriptor read_end_;
  Descriptor write_end_;
  Descriptor stop_;
  mutable std::mutex mutex_;
  mutable std::string text_;
  std::thread reader_;
};

}  // namespace kb
