#pragma once

#include "session/session.h"

namespace kb {

// Shows how far a run is: one bar that redraws itself on a terminal, and plain lines elsewhere.
class Progress final : public SessionListener {
 public:
  Progress();
  ~Progress() override;

  void note(const std::string& text) override;
  void begin(const Session& session, const Schedule& schedule) override;
  void backends_loaded(const Session& session, const Provenance& provenance) override;
  void begin_problem(const Problem& problem, const Schedule& schedule) override;
  void end_problem(const std::vector<ResultRow>& rows, const Schedule& schedule) override;

 private:
  void erase_bar() const;

  bool on_terminal_;
};

}  // namespace kb
