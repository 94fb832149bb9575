#include "support/files.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "support/error.h"

namespace kb {
namespace {

Error system_error(std::string_view action, const Path& path) {
  return Error("cannot {} {}: {}", action, path.string(), std::strerror(errno));
}

Path xdg_directory(const char* variable, const char* under_home) {
  const char* const chosen = std::getenv(variable);
  if (chosen != nullptr && chosen[0] == '/') return Path(chosen) / "kernel-bench";
  const char* home = std::getenv("HOME");
  if (home == nullptr || home[0] == '\0') {
    const passwd* const user = getpwuid(getuid());
    home = user != nullptr ? user->pw_dir : "/";
  }
  return Path(home) / under_home / "kernel-bench";
}

}  // namespace

std::string read_file(const Path& path) {
  const Descriptor file(path, O_RDONLY);
  std::string content;
  char buffer[1 << 16];
  while (const ssize_t size = read(file.get(), buffer, sizeof buffer)) {
    if (size > 0) content.append(buffer, size);
    if (size < 0 && errno != EINTR) throw system_error("read", path);
  }
  return content;
}

void make_directories(const Path& path) {
  std::error_code failure;
  if (!path.empty()) std::filesystem::create_directories(path, failure);
  if (failure) throw Error("cannot create the folder {}: {}", path.string(), failure.message());
}

void write_all(int descriptor, std::string_view content, const Path& name) {
  while (!content.empty()) {
    const ssize_t size = write(descriptor, content.data(), content.size());
    if (size > 0) content.remove_prefix(size);
    if (size < 0 && errno != EINTR) throw system_error("write", name);
  }
}

void replace_file(const Path& path, std::string_view content) {
  std::error_code ignored;
  if (std::filesystem::is_other(path, ignored)) {  // Renaming would destroy a device or a pipe.
    write_all(Descriptor(path, O_WRONLY).get(), content, path);
    return;
  }
  make_directories(path.parent_path());
  const Path draft = fmt::format("{}.{}.tmp", path.string(), gettid());
  try {
    const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (file.get() < 0) throw system_error("write", path);
    write_all(file.get(), content, path);
    if (fsync(file.get()) != 0 || rename(draft.c_str(), path.c_str()) != 0) {
      throw system_error("write", path);
    }
  } catch (const Error&) {
    unlink(draft.c_str());
    throw;
  }
}

void refuse_to_replace(const Path& output, const std::vector<Path>& inputs) {
  std::error_code absent;
  // Folders on the way may be yet to be made, as in new/../table.csv.
  const Path place = std::filesystem::weakly_canonical(output, absent);
  for (const Path& input : inputs) {
    if (std::filesystem::is_regular_file(input, absent) &&
        std::filesystem::equivalent(place, input, absent)) {
      throw Error("writing {} would replace the input {}; choose another name", output.string(),
                  input.string());
    }
  }
}

Path cache_directory() { return xdg_directory("XDG_CACHE_HOME", ".cache"); }

Path state_directory() { return xdg_directory("XDG_STATE_HOME", ".local/state"); }

Path this_executable() { return std::filesystem::read_symlink("/proc/self/exe"); }

Descriptor::Descriptor(const Path& path, int open_flags)
    : descriptor_(open(path.c_str(), open_flags | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) throw system_error((open_flags & O_ACCMODE) ? "write" : "read", path);
}

Descriptor::~Descriptor() {
  if (descriptor_ >= 0) close(descriptor_);
}

bool Descriptor::try_lock() const {
  return flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

}  // namespace kb
