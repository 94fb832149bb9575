#include "support/hash.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <xxhash.h>

namespace kb {

std::string hash_text(std::string_view text) {
  const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string hash_file(const Path& path) {
  // Mapped, because libraries run to hundreds of megabytes.
  const Descriptor file(path, O_RDONLY);
  const size_t size = std::filesystem::file_size(path);
  void* const bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (bytes == MAP_FAILED) return hash_text(read_file(path));
  std::string hash = hash_text({static_cast<const char*>(bytes), size});
  munmap(bytes, size);
  return hash;
}

bool is_hash(std::string_view text) {
  return text.size() == 32 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace kb
