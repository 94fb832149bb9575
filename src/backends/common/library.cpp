#include "backends/common/library.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <cfenv>
#include <cstdlib>
#include <iterator>

#include "support/hash.h"
#include "support/text.h"

namespace kb {
namespace {

std::vector<std::string> loaded_files() {
  std::vector<std::string> files;
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(object->dlpi_name);
        return 0;
      },
      &files);
  return files;
}

void* open_keeping_float_mode([[maybe_unused]] const std::string& file) {
#ifdef KB_STATIC
  throw Error("a static build of kernel-bench cannot load libraries");
#else
  std::fenv_t mode;
  std::fegetenv(&mode);
  void* const handle = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  std::fesetenv(&mode);
  return handle;
#endif
}

}  // namespace

Library::Library(const std::vector<std::string>& candidates, const std::string& if_missing)
    : others_(loaded_files()) {
  for (const std::string& candidate : candidates) {
    handle_ = open_keeping_float_mode(candidate);
    if (handle_ != nullptr) break;
    const std::string reason = dlerror();
    const bool missing =
        reason.starts_with(candidate + ": cannot open") && reason.ends_with("or directory");
    if (!missing) throw Error("cannot load {}: {}", candidate, reason);
  }
  if (handle_ == nullptr) throw Error("{}", if_missing);

  const link_map* self = nullptr;
  dlinfo(handle_, RTLD_DI_LINKMAP, &self);
  path_ = std::filesystem::absolute(self->l_name).lexically_normal();
  others_.emplace_back(self->l_name);
}

void* Library::address_of(const std::string& symbol) const {
  return dlsym(handle_, symbol.c_str());
}

bool Library::shares_openmp() const {
  const void* const theirs = address_of("GOMP_parallel");
  return theirs != nullptr && theirs == dlsym(RTLD_DEFAULT, "GOMP_parallel");
}

BackendFacts Library::describe() const {
  std::vector<std::string> files = {path_};
  for (const std::string& file : loaded_files()) {
    if (std::ranges::count(others_, file) == 0) files.push_back(file);
  }
  std::string hashes;
  for (const std::string& file : files) hashes += hash_file(file);
  return {hash_text(hashes), {{"library", path_}}, files};
}

std::vector<std::string> library_files(const std::string& name, const Path& folder) {
  const std::string file = folder / fmt::format("lib{}.so", name);
  // Without its development package, a library has only its numbered name.
  std::vector<std::string> files;
  for (int major = 5; major >= 0; --major) files.push_back(fmt::format("{}.{}", file, major));
  files.push_back(file);
  return files;
}

std::vector<std::string> library_files(const std::string& name) {
  const char* const search_path = std::getenv("LD_LIBRARY_PATH");
  std::vector<std::string> folders = split(search_path != nullptr ? search_path : "", ":;");
  std::erase_if(
      folders, [](const std::string& folder) { return access((folder + "/").c_str(), X_OK) != 0; });
  folders.emplace_back();  // A bare name is the loader's to find.
  std::vector<std::string> files;
  for (const std::string& folder : folders) {
    std::ranges::move(library_files(name, folder), std::back_inserter(files));
  }
  return files;
}

}  // namespace kb
