#include "backends/common/build_cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>
#include <optional>

#include "backends/common/compiler.h"
#include "machine/machine.h"
#include "support/hash.h"
#include "support/parallel.h"
#include "support/text.h"

namespace kb {
namespace {

namespace fs = std::filesystem;

// A folder that is removed unless it has been moved away.
struct DraftFolder {
  explicit DraftFolder(const Path& parent) {
    make_directories(parent);
    std::string name = parent / "draft-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) {
      throw Error("cannot write in {}: {}", parent.string(), std::strerror(errno));
    }
    path = name;
  }
  DraftFolder(const DraftFolder&) = delete;
  ~DraftFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  Path path;
};

// Nothing if an input is gone.
std::optional<Build> locate_build(const Path& root, std::string recipe,
                                  const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    if (access(input.c_str(), R_OK) != 0) return std::nullopt;
    recipe += hash_file(input);
  }
  const std::string hash = hash_text(recipe);
  return Build{root / hash, hash};
}

// The time of an entry is that of its last use. False if it is gone.
bool mark_as_used(const Path& entry) {
  return utimensat(AT_FDCWD, entry.c_str(), nullptr, 0) == 0 || fs::exists(entry);
}

uintmax_t bytes_in(const Path& entry) {
  uintmax_t bytes = 0;
  std::error_code gone;
  for (fs::recursive_directory_iterator file(entry, gone), end; file != end; file.increment(gone)) {
    const uintmax_t size = file->file_size(gone);
    if (!gone) bytes += size;
  }
  return bytes;
}

// Others may prune or build meanwhile, so nothing here is an error.
void prune_builds(const Path& root) {
  constexpr uintmax_t kMostBytes = 1 << 30;
  constexpr auto kLongestIdle = std::chrono::days(30);
  constexpr auto kMayBeInUse = std::chrono::hours(1);
  std::error_code gone;
  std::multimap<fs::file_time_type::duration, Path> by_idleness;
  for (const auto& entry : fs::directory_iterator(root, gone)) {
    const fs::file_time_type used = entry.last_write_time(gone);
    if (!gone) by_idleness.emplace(fs::file_time_type::clock::now() - used, entry);
  }
  const DraftFolder bin(root);  // A build leaves whole, as it came.
  uintmax_t bytes = 0;
  for (const auto& [idle, entry] : by_idleness) {
    bytes += bytes_in(entry);
    if (idle > kLongestIdle || (bytes > kMostBytes && idle > kMayBeInUse)) {
      fs::rename(entry, bin.path / entry.filename(), gone);
    }
  }
}

}  // namespace

Build cached_build(const std::string& recipe, const std::string& place, const Builder& build) {
  const Path root = cache_directory() / "builds-1";
  const Path input_list = root / (hash_text(recipe + '\n' + place) + ".inputs");
  if (mark_as_used(input_list)) {
    const std::optional<Build> known =
        locate_build(root, recipe, split(read_file(input_list), "\n"));
    if (known && mark_as_used(known->folder)) return *known;
  }

  static std::once_flag pruned;
  std::call_once(pruned, prune_builds, root);
  const DraftFolder draft(root);
  const fs::file_time_type started = fs::last_write_time(draft.path);
  const std::vector<Path> read = build(draft.path);
  const std::vector<std::string> inputs(read.begin(), read.end());
  const std::optional<Build> made = locate_build(root, recipe, inputs);
  const auto edited_meanwhile = [&](const Path& input) {
    const fs::file_time_type written = fs::last_write_time(input);
    return written > started && written <= fs::file_time_type::clock::now();
  };
  if (!made || std::ranges::any_of(read, edited_meanwhile)) {
    throw Error("a source file changed while it was being compiled");
  }
  for (const auto& file : fs::directory_iterator(draft.path)) {
    fsync(Descriptor(file, O_RDONLY).get());
  }
  // This fails where another run was quicker, and its folder is as good.
  if (rename(draft.path.c_str(), made->folder.c_str()) != 0 && !mark_as_used(made->folder)) {
    throw Error("cannot create {}: {}", made->folder.string(), std::strerror(errno));
  }
  replace_file(input_list, join(inputs, "\n"));
  return *made;
}

const std::string& cpu_identity() {
  static const std::string identity = [] {
    std::ifstream first_cpu("/proc/cpuinfo");
    std::string text;
    for (std::string line; std::getline(first_cpu, line) && !line.empty();) {
      for (const char* field : {"vendor_id", "cpu family", "model", "flags", "Features", "CPU "}) {
        if (line.starts_with(field)) text += line;
      }
    }
    return text;
  }();
  return identity;
}

void compile_each(size_t count, const std::function<void(size_t)>& compile) {
  constexpr int64_t kBytesPerCompiler = 512 << 20;
  const int64_t threads =
      std::min<int64_t>(this_machine().cores, available_memory() / kBytesPerCompiler);
  for_each_in_parallel(threads, static_cast<int64_t>(count), [&](int64_t index) {
    try {
      compile(index);
    } catch (const CompileError&) {
      // prepare() meets it again, and gives it to the row.
    }
  });
}

void require_writable_folders(const BackendSetup& setup) {
  const DraftFolder in_cache(cache_directory());
  if (!setup.dump_dir.empty()) const DraftFolder in_dump(setup.dump_dir);
}

Path dump_folder(const BackendSetup& setup, const Problem& problem, const std::string& prefix) {
  constexpr size_t kLongestName = 80;
  std::string keys;
  for (const auto& [key, value] : setup.keys) keys += fmt::format("-{}={}", key, value);
  std::string name = prefix + keys;
  std::ranges::replace_if(
      name, [](unsigned char c) { return !std::isalnum(c) && !std::strchr("+-=.", c); }, '_');
  if (name.size() > kLongestName) {
    name = name.substr(0, kLongestName) + hash_text(keys).substr(0, 8);
  }
  return Path(setup.dump_dir) / problem.name() / name;
}

}  // namespace kb
