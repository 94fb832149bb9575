#include "backends/common/library.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cfenv>

#include "support/hash.h"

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
  throw Error("a static build of kernel-bench cannot load {}", file);
#else
  std::fenv_t mode;
  std::fegetenv(&mode);
  void* const handle = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  std::fesetenv(&mode);
  return handle;
#endif
}

}  // namespace

Library::Library(const std::vector<std::string>& candidates, const std::string& if_missing) {
  const std::vector<std::string> before = loaded_files();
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
  files_.push_back(std::filesystem::absolute(self->l_name).lexically_normal());
  for (const std::string& file : loaded_files()) {
    if (file != self->l_name && std::ranges::count(before, file) == 0) files_.push_back(file);
  }
}

void* Library::address_of(const std::string& symbol) const {
  return dlsym(handle_, symbol.c_str());
}

bool Library::shares_openmp() const {
  const void* const theirs = address_of("GOMP_parallel");
  return theirs != nullptr && theirs == dlsym(RTLD_DEFAULT, "GOMP_parallel");
}

BackendFacts Library::describe() const {
  std::string hashes;
  for (const std::string& file : files_) hashes += hash_file(file);
  return {hash_text(hashes), {{"library", path()}}, files_};
}

std::string file_defining(const char* symbol) {
  Dl_info info{};
  const void* const address = dlsym(RTLD_DEFAULT, symbol);
  return address != nullptr && dladdr(address, &info) != 0 ? info.dli_fname : "";
}

}  // namespace kb
