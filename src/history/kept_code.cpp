#include "history/kept_code.h"

#include "support/error.h"
#include "support/hash.h"
#include "support/text.h"

namespace kb {
namespace {

std::vector<std::string> code_files(const RunRecord::Code& code) {
  std::vector<std::string> files = code.libraries;
  files.push_back(code.executable);
  return files;
}

// Empty if one of them is gone.
std::string hash_of_files(const std::vector<std::string>& files) {
  std::string hashes;
  try {
    for (const Path file : files) hashes += file.filename().string() + hash_file(file);
  } catch (const Error&) {
    return {};
  }
  return hash_text(hashes);
}

Path code_folder(const History& history, const RunRecord::Code& code) {
  return history.folder() / "code" / code.files_hash;
}

}  // namespace

RunRecord::Code describe_code(const std::string& spec, const Provenance::Facts& facts) {
  const auto fact = [&](const char* name) { return facts.contains(name) ? facts.at(name) : ""; };
  RunRecord::Code code{spec, fact("executable"), split(fact("libraries"), "\n")};
  if (code.executable.empty()) code.executable = this_executable();
  code.files_hash = hash_of_files(code_files(code));
  return code;
}

std::optional<Path> kept_code_folder(const History& history, const RunRecord::Code& code) {
  if (code.files_hash.empty() || !std::filesystem::exists(code_folder(history, code))) return {};
  return code_folder(history, code);
}

bool keep_code(const History& history, const RunRecord::Code& code) {
  if (kept_code_folder(history, code)) return true;
  const std::vector<std::string> files = code_files(code);
  if (code.files_hash.empty() || hash_of_files(files) != code.files_hash) return false;

  const Path draft = history.folder() / "code" / "partial";
  std::filesystem::remove_all(draft);
  try {
    for (const Path file : files) {
      replace_file(draft / file.filename(), read_file(file));
      std::filesystem::permissions(
          draft / file.filename(),
          std::filesystem::status(file).permissions() & std::filesystem::perms::all);
    }
  } catch (const Error& error) {
    std::filesystem::remove_all(draft);
    throw Error("the baseline's code is not kept: {}", error.what());
  }
  std::filesystem::rename(draft, code_folder(history, code));
  return true;
}

}  // namespace kb
