#include "support/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <ctime>

#include "support/error.h"
#include "support/text.h"

namespace kb {
namespace {

volatile std::sig_atomic_t caught_signal = 0;

std::vector<std::string> changed_environment(const std::vector<std::string>& changes) {
  std::vector<std::string> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    variables.emplace_back(*variable);
  }
  for (const std::string& change : changes) {
    const std::string prefix = change.substr(0, change.find('=')) + '=';
    std::erase_if(variables, [&](const std::string& old) { return old.starts_with(prefix); });
    if (change.starts_with(prefix)) variables.push_back(change);
  }
  return variables;
}

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(),
                         [](const std::string& text) { return const_cast<char*>(text.c_str()); });
  return pointers;
}

std::pair<Descriptor, Descriptor> socket_pair() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    throw Error("cannot create a socket: {}", std::strerror(errno));
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

}  // namespace

void catch_interrupts() {
  struct sigaction action {};
  action.sa_handler = [](int signal) { caught_signal = signal; };
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, nullptr);  // nohup
}

void throw_if_interrupted() {
  if (caught_signal != 0) throw Interrupted{caught_signal};
}

double monotonic_seconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

void Channel::send(const std::string& line) {
  const std::string message = line + '\n';
  for (std::string_view rest = message; !rest.empty();) {
    const ssize_t size = ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (size > 0) rest.remove_prefix(size);
    if (size < 0 && errno != EINTR) return;  // The next receive() reports the closed end.
  }
}

std::optional<std::string> Channel::receive(double timeout_seconds) {
  // Waiting is counted in slices, so that time spent suspended (Ctrl-Z) is no time-out.
  constexpr double kSlice = 0.25;
  for (double waited = 0; pending_.find('\n') == std::string::npos;) {
    throw_if_interrupted();
    if (closed_ || waited >= timeout_seconds) return std::nullopt;
    const double slice = std::min(kSlice, timeout_seconds - waited);
    pollfd readable{socket_.get(), POLLIN, 0};
    const int ready = poll(&readable, 1, static_cast<int>(slice * 1e3) + 1);
    if (ready == 0) waited += slice;
    if (ready <= 0) continue;
    char buffer[1 << 14];
    const ssize_t size = read(socket_.get(), buffer, sizeof buffer);
    if (size > 0) pending_.append(buffer, size);
    closed_ = size == 0 || (size < 0 && errno != EINTR);
  }
  const size_t end = pending_.find('\n');
  std::string line = pending_.substr(0, end);
  pending_.erase(0, end + 1);
  return line;
}

Child::Child(const Launch& launch) : own_group_(launch.own_group) {
  auto [ours, theirs] = socket_pair();
  auto [failure_in, failure_out] = socket_pair();
  const Descriptor nothing("/dev/null", O_RDONLY);
  const Descriptor stdout_file = launch.stdout_file.empty()
                                     ? Descriptor()
                                     : Descriptor(launch.stdout_file, O_WRONLY | O_CREAT | O_TRUNC);
  const std::vector<std::string> variables = changed_environment(launch.environment);
  const std::vector<char*> arguments = c_strings(launch.arguments);
  const std::vector<char*> environment = c_strings(variables);
  const pid_t parent = getpid();

  pid_ = fork();  // Not posix_spawn, which cannot ask for a signal at the parent's death.
  if (pid_ == 0) {
    if (own_group_) setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(127);
    std::signal(SIGPIPE, SIG_DFL);
    dup2(nothing.get(), STDIN_FILENO);
    dup2(stdout_file.get() >= 0 ? stdout_file.get() : output_.write_end(), STDOUT_FILENO);
    dup2(output_.write_end(), STDERR_FILENO);
    dup2(theirs.get(), Channel::kChildDescriptor);
    execvpe(arguments[0], arguments.data(), environment.data());
    const int reason = errno;
    _exit(write(failure_out.get(), &reason, sizeof reason) > 0 ? 127 : 126);
  }
  int reason = errno;
  failure_out = Descriptor();
  if (pid_ < 0 || read(failure_in.get(), &reason, sizeof reason) > 0) {
    if (pid_ > 0) waitpid(pid_, nullptr, 0);
    throw Error("cannot start {}: {}", launch.arguments[0], std::strerror(reason));
  }
  channel_ = Channel(std::move(ours));
}

Child::~Child() {
  if (status_ && !own_group_) return;
  send_signal(SIGKILL);
  while (!status_ && waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void Child::send_signal(int signal) const { kill(own_group_ ? -pid_ : pid_, signal); }

void Child::pause() {
  // Again and again: whoever continues the whole process tree may undo it before it is seen.
  for (siginfo_t state{}; !status_ && state.si_pid == 0;) {
    send_signal(SIGSTOP);
    usleep(1);
    if (waitid(P_PID, pid_, &state, WSTOPPED | WEXITED | WNOWAIT | WNOHANG) != 0) return;
  }
}

void Child::resume() {
  if (!status_) send_signal(SIGCONT);
}

std::optional<int> Child::wait(double timeout_seconds) {
  constexpr int kPollMicroseconds = 500;
  for (double waited = 0; !status_ && waited <= timeout_seconds;) {
    throw_if_interrupted();
    int status = 0;
    if (waitpid(pid_, &status, WNOHANG) == pid_) {
      status_ = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
    } else {
      usleep(kPollMicroseconds);
      waited += kPollMicroseconds * 1e-6;
    }
  }
  return status_;
}

Finished run_program(const Launch& launch, double timeout_seconds) {
  Child child(launch);
  const std::optional<int> status = child.wait(timeout_seconds);
  if (!status) {
    throw Error("{} did not finish in {}", launch.arguments[0], format_duration(timeout_seconds));
  }
  return {*status, child.output()};
}

}  // namespace kb
