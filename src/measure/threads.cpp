#include "measure/threads.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "support/text.h"

namespace kb {
namespace {

// Threads come and go, so a folder or a file that is not there is no error.
std::vector<Path> entries_of(const Path& folder) {
  std::vector<Path> entries;
  std::error_code gone;
  for (std::filesystem::directory_iterator entry(folder, gone), end; entry != end;
       entry.increment(gone)) {
    entries.push_back(entry->path());
  }
  return entries;
}

std::string status_of(const Path& folder, std::string_view key) {
  std::ifstream status(folder / "status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(key)) return std::string(trim(line.substr(key.size())));
  }
  return "0";
}

}  // namespace

std::vector<pid_t> other_threads() {
  std::vector<pid_t> threads;
  for (const Path& folder : entries_of("/proc/self/task")) {
    threads.push_back(std::stoi(folder.filename()));
  }
  std::erase(threads, gettid());
  return threads;
}

std::vector<Path> threads_of_descendants() {
  if (siginfo_t ignored; waitid(P_ALL, 0, &ignored, WEXITED | WNOHANG | WNOWAIT) != 0) return {};
  std::multimap<std::string, std::string> children;
  for (const Path& process : entries_of("/proc")) {
    const std::string pid = process.filename();
    if (parse_integer(pid)) children.emplace(status_of(process, "PPid:"), pid);
  }
  std::vector<Path> folders;
  for (std::vector parents = {std::to_string(getpid())}; !parents.empty();) {
    const auto [first, end] = children.equal_range(parents.back());
    parents.pop_back();
    for (auto child = first; child != end; ++child) {
      parents.push_back(child->second);
      std::ranges::move(entries_of("/proc/" + child->second + "/task"),
                        std::back_inserter(folders));
    }
  }
  return folders;
}

Path folder_of_thread(pid_t thread) { return "/proc/self/task/" + std::to_string(thread); }

bool blocks_signal(pid_t thread, int signal) {
  const uint64_t mask = std::stoull(status_of(folder_of_thread(thread), "SigBlk:"), nullptr, 16);
  return ((mask >> (signal - 1)) & 1) != 0;
}

double cpu_seconds(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

bool pin_threads(std::span<const pid_t> helpers, std::span<const int> cpus) {
  std::vector<pid_t> floating;
  for (const pid_t thread : helpers) {
    cpu_set_t set;
    if (sched_getaffinity(thread, sizeof set, &set) == 0 && CPU_COUNT(&set) > 1) {
      floating.push_back(thread);
    }
  }
  if (floating.size() + 1 == cpus.size()) {
    for (size_t i = 0; i < floating.size(); ++i) confine_to(cpus.subspan(i + 1, 1), floating[i]);
    floating.clear();
  }
  // A library without a settled team may start threads in each call, and they would inherit a pin.
  const bool is_team = !helpers.empty() && floating.empty();
  confine_to(is_team ? cpus.first(1) : cpus);
  return is_team;
}

ThreadTimes::ThreadTimes(const Path& folder)
    : file_(open((folder / "schedstat").c_str(), O_RDONLY | O_CLOEXEC)) {}

ThreadTimes::Counts ThreadTimes::since_last_read() {
  char text[96] = {};
  if (pread(file_.get(), text, sizeof text - 1, 0) <= 0) return {};
  const std::vector<std::string> words = split(text, " \n");
  const auto number = [&](size_t i) { return parse_real(words.at(i)).value_or(0); };
  const Counts before = last_;
  last_ = {1e-9 * number(0), 1e-9 * number(1), number(2)};
  return {last_.running_seconds - before.running_seconds,
          last_.waiting_seconds - before.waiting_seconds, last_.timeslices - before.timeslices};
}

}  // namespace kb
