#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "support/captured_output.h"
#include "support/files.h"

namespace kb {

// SIGINT, SIGTERM or SIGHUP arrived while waiting, after catch_interrupts().
struct Interrupted {
  int signal;
};
void catch_interrupts();
void throw_if_interrupted();

struct Launch {
  std::vector<std::string> arguments;    // The program, found on PATH, then its arguments.
  std::vector<std::string> environment;  // NAME=VALUE sets a variable; a bare NAME removes it.
  bool own_group = false;                // Signals then reach the child's descendants too.
  Path stdout_file;                      // If set, stdout goes there and not to output().
};

// Lines of text over a socket: how a parent and its child talk.
class Channel {
 public:
  static constexpr int kChildDescriptor = 3;

  Channel() = default;
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  void send(const std::string& line);
  // Nothing if the other end is gone, or after `timeout_seconds`: closed() tells which.
  std::optional<std::string> receive(double timeout_seconds);
  bool closed() const { return closed_; }

 private:
  Descriptor socket_;
  std::string pending_;
  bool closed_ = false;
};

// A program started from an argument list. It dies with this object or with this process.
class Child {
 public:
  explicit Child(const Launch& launch);  // Throws Error if the program cannot be started.
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  Channel& channel() { return channel_; }
  void send_signal(int signal) const;
  void pause();  // Returns once every thread has stopped.
  void resume();
  // The exit code, or minus the signal that ended it; nothing if it still runs after the timeout.
  std::optional<int> wait(double timeout_seconds);
  // What it has written to stdout and stderr; of megabytes, the start and the end.
  std::string output() const { return output_.text(); }

 private:
  pid_t pid_ = -1;
  bool own_group_;
  std::optional<int> status_;
  CapturedOutput output_;
  Channel channel_;
};

struct Finished {
  int status;  // As from Child::wait.
  std::string output;
};
// Throws Error if the program cannot be started or outlasts the timeout.
Finished run_program(const Launch& launch, double timeout_seconds);

// Seconds on a clock that never jumps.
double monotonic_seconds();

}  // namespace kb
