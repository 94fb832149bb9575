#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace kb {

using Path = std::filesystem::path;

// These throw Error with the path and the system's reason.
std::string read_file(const Path& path);
void make_directories(const Path& path);
// Readers see the old content or all of the new, even after a kill or a full disk.
void replace_file(const Path& path, std::string_view content);
void write_all(int descriptor, std::string_view content, const Path& name);

// Throws Error if `output` is one of `inputs`, under whatever name or link.
void refuse_to_replace(const Path& output, const std::vector<Path>& inputs);

// This program's XDG folders, found also where HOME is unset. They may not exist yet.
Path cache_directory();
Path state_directory();

Path this_executable();

// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int descriptor) : descriptor_(descriptor) {}
  Descriptor(const Path& path, int open_flags);
  Descriptor(Descriptor&& other) noexcept { std::swap(descriptor_, other.descriptor_); }
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~Descriptor();

  int get() const { return descriptor_; }
  // An exclusive lock that ends with this descriptor or the process. False if it is taken.
  bool try_lock() const;

 private:
  int descriptor_ = -1;
};

}  // namespace kb
