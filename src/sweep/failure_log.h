#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sweep/run.h"

namespace kb {

// Reports rows that failed or are missing, each once, with the run in which that first appeared.
class FailureLog {
 public:
  FailureLog(const History& history, const std::string& run, RunRecord& record,
             std::vector<Finding>& findings)
      : run_(run), record_(record), findings_(findings), last_(history.record_before(run)) {}

  void add(Finding::Kind kind, const ResultRow& row, std::string_view cause);
  void add_failed(const ResultRow& row, std::string_view remark = "");

 private:
  const std::string& run_;
  RunRecord& record_;
  std::vector<Finding>& findings_;
  RunRecord last_;
};

}  // namespace kb
