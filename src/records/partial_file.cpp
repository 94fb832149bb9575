#include "records/partial_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "records/provenance.h"
#include "records/result_csv.h"
#include "support/error.h"

namespace kb {

PartialFile::PartialFile(const Path& csv) : csv_(csv), path_(path_for(csv)) { open_and_lock(); }

PartialFile::~PartialFile() {
  if (has_rows_) return;
  unlink(provenance_path(path_).c_str());
  unlink(path_.c_str());
}

void PartialFile::open_and_lock() {
  // A run that finishes between our open and our lock takes the file's name with it.
  for (struct stat status{}; status.st_nlink == 0; fstat(file_.get(), &status)) {
    file_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
    if (file_.get() < 0) throw Error("cannot write {}: {}", csv_.string(), std::strerror(errno));
    if (!file_.try_lock()) throw Error("another run is writing {}", csv_.string());
  }
  const std::string text = read_file(path_);
  constexpr std::string_view kStart = "index,tag,name,";
  if (!kStart.starts_with(text.substr(0, kStart.size()))) {
    throw Error(
        "writing {} would replace {}, which holds no results; move it, or choose another name",
        csv_.string(), path_.string());
  }
  has_rows_ = std::ranges::count(text, '\n') > 1;
  std::filesystem::resize_file(path_, has_rows_ ? whole_lines(text).size() : 0);
}

void PartialFile::append(std::string_view lines) {
  const off_t size = lseek(file_.get(), 0, SEEK_END);
  try {
    write_all(file_.get(), (size == 0 ? result_header() : "").append(lines), path_);
    if (fdatasync(file_.get()) != 0) {
      throw Error("cannot write {}: {}", path_.string(), std::strerror(errno));
    }
  } catch (const Error&) {
    std::error_code ignored;
    std::filesystem::resize_file(path_, size, ignored);
    throw;
  }
  has_rows_ = has_rows_ || !lines.empty();
}

Path PartialFile::set_aside() {
  Path place;
  for (int number = 1; place.empty() || std::filesystem::exists(place); ++number) {
    place = fmt::format("{}.{}", path_.string(), number);
  }
  std::filesystem::rename(path_, place);
  std::error_code if_absent;
  std::filesystem::rename(provenance_path(path_), provenance_path(place), if_absent);
  open_and_lock();
  return place;
}

}  // namespace kb
