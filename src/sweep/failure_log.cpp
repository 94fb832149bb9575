#include "sweep/failure_log.h"

#include "records/identity.h"

namespace kb {

void FailureLog::add(Finding::Kind kind, const ResultRow& row, std::string_view cause) {
  const std::string identity = identity_of(row);
  const std::string& since = last_.failing_since.try_emplace(identity, run_).first->second;
  if (!record_.failing_since.emplace(identity, since).second) return;
  findings_.push_back(
      {kind, fmt::format("{}: {}. First appeared in run {}", identity, cause, since)});
}

void FailureLog::add_failed(const ResultRow& row, std::string_view remark) {
  add(Finding::Kind::failed, row,
      fmt::format("{}{}{}{}", name_of(row.status), row.note.empty() ? "" : ": ", row.note, remark));
}

}  // namespace kb
