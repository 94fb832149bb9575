#include "support/captured_output.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "support/error.h"

namespace kb {

CapturedOutput::CapturedOutput() : stop_(eventfd(0, EFD_CLOEXEC)) {
  int ends[2];
  if (stop_.get() < 0 || pipe2(ends, O_CLOEXEC) != 0) {
    throw Error("cannot create a pipe: {}", std::strerror(errno));
  }
  read_end_ = Descriptor(ends[0]);
  write_end_ = Descriptor(ends[1]);
  reader_ = std::thread([this] {
    pollfd events[] = {{read_end_.get(), POLLIN, 0}, {stop_.get(), POLLIN, 0}};
    while (poll(events, std::size(events), -1) < 0 || events[1].revents == 0) drain();
  });
}

CapturedOutput::~CapturedOutput() {
  eventfd_write(stop_.get(), 1);
  reader_.join();
}

void CapturedOutput::drain() const {
  const std::lock_guard lock(mutex_);
  int waiting = 0;
  if (ioctl(read_end_.get(), FIONREAD, &waiting) != 0 || waiting == 0) return;
  const size_t size = text_.size();
  text_.resize(size + waiting);
  text_.resize(size + std::max<ssize_t>(0, read(read_end_.get(), &text_[size], waiting)));
  if (text_.size() > 3 * kKeptBytes) {
    text_.replace(kKeptBytes, text_.size() - 2 * kKeptBytes, "\n[...]\n");
  }
}

std::string CapturedOutput::text() const {
  drain();
  const std::lock_guard lock(mutex_);
  return text_;
}

}  // namespace kb
