#include "machine/machine.h"

#include <fmt/core.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <optional>
#include <set>

#include "support/hash.h"
#include "support/text.h"

namespace kb {
namespace {

// With OMP_PROC_BIND or OMP_PLACES set, libgomp pins the main thread as it loads. This runs first.
cpu_set_t cpus_at_start;
void remember_cpus() { sched_getaffinity(0, sizeof cpus_at_start, &cpus_at_start); }
[[gnu::used, gnu::section(".preinit_array")]] void (*const kBeforeLibraries)() = remember_cpus;

// What follows `key` on the first line that starts with it; empty if there is no such line or file.
std::string line_after(const Path& file, std::string_view key = "") {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(key)) return line.substr(key.size());
  }
  return "";
}

std::optional<int64_t> number_after(const Path& file, std::string_view key = "", size_t nth = 0) {
  const std::vector<std::string> words = split(line_after(file, key), " \tK");
  return nth < words.size() ? parse_integer(words[nth]) : std::nullopt;
}

// The cgroup folders, v1 or v2, whose limits on `controller` bind this process.
std::vector<Path> cgroups_of(const std::string& controller) {
  std::vector<Path> folders;
  std::ifstream lines("/proc/self/cgroup");
  for (std::string id, controllers, group; std::getline(lines, id, ':') &&
                                           std::getline(lines, controllers, ':') &&
                                           std::getline(lines, group);) {
    if (!controllers.empty() && std::ranges::count(split(controllers, ","), controller) == 0) {
      continue;
    }
    folders.push_back(Path("/sys/fs/cgroup") / controllers);
    for (const std::string& part : split(group, "/")) folders.push_back(folders.back() / part);
  }
  return folders;
}

int cores_within_quota(int64_t cores) {
  for (const Path& group : cgroups_of("cpu")) {
    auto quota = number_after(group / "cpu.max");
    auto period = number_after(group / "cpu.max", "", 1);
    if (!period) {
      quota = number_after(group / "cpu.cfs_quota_us");
      period = number_after(group / "cpu.cfs_period_us");
    }
    // Rounded down: threads beyond the quota would be throttled in the middle of a sample.
    if (quota > 0 && period > 0) cores = std::clamp<int64_t>(*quota / *period, 1, cores);
  }
  return static_cast<int>(cores);
}

Path cpu_folder(int cpu) { return fmt::format("/sys/devices/system/cpu/cpu{}", cpu); }

std::vector<int> cpus_by_physical_core() {
  std::map<std::string, int> seen_of_core;
  std::vector<std::pair<int, int>> ranked;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &cpus_at_start)) continue;
    const std::string core = line_after(cpu_folder(cpu) / "topology/thread_siblings_list");
    ranked.emplace_back(seen_of_core[core]++, cpu);
  }
  std::ranges::sort(ranked);
  std::vector<int> cpus(ranked.size());
  std::ranges::transform(ranked, cpus.begin(), &std::pair<int, int>::second);
  return cpus;
}

void find_caches(Machine& machine) {
  // Where the kernel hides the caches, as some guests do, these typical sizes stand.
  machine.l1_bytes = 32 << 10;
  machine.l2_bytes = 512 << 10;
  machine.last_level_bytes = 32 << 20;
  Path last;
  for (int index = 0;; ++index) {
    const Path name = fmt::format("cache/index{}", index);
    const Path cache = cpu_folder(machine.cpus[0]) / name;
    const auto kibibytes = number_after(cache / "size");
    if (!kibibytes) break;
    if (line_after(cache / "type") == "Instruction") continue;
    if (number_after(cache / "level") == 1) machine.l1_bytes = *kibibytes << 10;
    if (number_after(cache / "level") == 2) machine.l2_bytes = *kibibytes << 10;
    machine.last_level_bytes = *kibibytes << 10;
    last = name;
  }
  std::set<std::string> instances;
  for (const int cpu : machine.cpus) {
    instances.insert(line_after(cpu_folder(cpu) / last / "shared_cpu_list"));
    machine.last_level_of_first.push_back(machine.last_level_bytes * std::ssize(instances));
  }
  machine.last_level_bytes = machine.last_level_of_first.back();
}

std::string cpu_field(std::string_view name) {
  const std::string rest = line_after("/proc/cpuinfo", name);
  return std::string(trim(rest.substr(rest.find(':') + 1)));
}

Machine find_machine() {
  Machine machine;
  utsname system{};
  uname(&system);
  machine.system = fmt::format("{} {} {}", system.sysname, system.release, system.machine);
  machine.cpu_name = cpu_field("model name");
  if (machine.cpu_name.empty()) machine.cpu_name = system.machine;
  machine.cpus = cpus_by_physical_core();
  machine.cores = cores_within_quota(std::ssize(machine.cpus));
  machine.memory_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  find_caches(machine);
  // The hardware, not the host name: containers get a new name on every run.
  const std::string hardware =
      fmt::format("{} {} {} {} {} {} {}", machine.cpu_name, cpu_field("cpu family"),
                  cpu_field("model\t"), cpu_field("CPU part"), sysconf(_SC_NPROCESSORS_CONF),
                  machine.l2_bytes, (machine.memory_bytes + (1 << 29)) >> 30);
  machine.fingerprint = hash_text(hardware).substr(0, 8);
  return machine;
}

}  // namespace

const Machine& this_machine() {
  static const Machine machine = find_machine();
  return machine;
}

int64_t available_memory() {
  int64_t bytes = number_after("/proc/meminfo", "MemAvailable:").value_or(INT64_MAX >> 10) << 10;
  for (const Path& group : cgroups_of("memory")) {
    // Only anonymous memory counts as used: the kernel gives up cached files on demand.
    auto limit = number_after(group / "memory.max");
    auto used = number_after(group / "memory.stat", "anon ");
    if (!used) {
      limit = number_after(group / "memory.limit_in_bytes");
      used = number_after(group / "memory.stat", "total_rss ");
    }
    if (limit) bytes = std::min(bytes, *limit - used.value_or(0));
  }
  rlimit space{};
  if (getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY) {
    const int64_t mapped = number_after("/proc/self/status", "VmSize:").value_or(0) << 10;
    bytes = std::min(bytes, static_cast<int64_t>(space.rlim_cur) - mapped);
  }
  return std::max<int64_t>(bytes, 0);
}

bool placements_differ(double first_latency, double second_latency) {
  const auto [nearer, further] = std::minmax(first_latency, second_latency);
  return nearer > 0 && is_further_apart(further, nearer);
}

}  // namespace kb
