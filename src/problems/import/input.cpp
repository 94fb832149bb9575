#include "problems/import/input.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "support/error.h"
#include "support/process.h"
#include "support/text.h"
#include "support/utf8.h"

namespace kb {

InputFile::InputFile(const Path& file)
    : file_(file),
      descriptor_(file == "-" ? Descriptor(dup(STDIN_FILENO)) : Descriptor(file, O_RDONLY)) {
  // Most files are small, and a nest of batch files opens many.
  for (buffer_.resize(1 << 14), fill(); !at_end_ && size_ < kWindowBytes; fill()) {
    buffer_.resize(kWindowBytes);
  }
  advance(size_ - utf8_text(window(), file.string()).size());
}

void InputFile::fill() {
  while (!at_end_ && size_ < buffer_.size()) {
    throw_if_interrupted();
    const ssize_t got = read(descriptor_.get(), buffer_.data() + size_, buffer_.size() - size_);
    if (got < 0 && errno != EINTR) {
      throw Error("cannot read {}: {}", file_.string(), std::strerror(errno));
    }
    if (got > 0) size_ += got;
    at_end_ = got == 0;
  }
}

void InputFile::advance(size_t bytes) {
  size_ -= bytes;
  std::memmove(buffer_.data(), buffer_.data() + bytes, size_);
  fill();
}

std::string_view InputFile::whole() {
  std::error_code no_size;
  const uintmax_t stated = std::filesystem::file_size(file_, no_size);
  while (!at_end_) {
    if (size_ >= kMaxWholeBytes || (!no_size && stated >= kMaxWholeBytes)) {
      throw Error("{} is larger than {}, the limit for all but logs", file_.string(),
                  format_bytes(kMaxWholeBytes));
    }
    buffer_.resize(2 * buffer_.size());
    fill();
  }
  return window();
}

}  // namespace kb
