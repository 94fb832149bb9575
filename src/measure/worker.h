#pragma once

#include <string>
#include <string_view>

#include "backends/spec.h"
#include "measure/protocol.h"
#include "support/process.h"

namespace kb {

// The supervisor's handle on a process that runs one backend. Between requests the process is
// stopped, so that its idle threads cannot spin beside another worker's sample.
class Worker {
 public:
  Worker(const BackendSpec& spec, BackendSetup setup);

  // A crash, an exit or a hang comes back as a reply with that status. `activity` completes
  // "crashed while ...".
  Reply ask(Request request, std::string_view activity, double timeout_seconds);
  // For requests that no row depends on. Throws Error unless all is well.
  Reply require(Request request, std::string_view activity, double timeout_seconds);

 private:
  Reply explain_silence(std::string_view activity, double timeout_seconds);

  BackendSpec spec_;
  BackendSetup setup_;
  Child process_;
};

// The program that does the work for `spec`.
Path executable_of(const BackendSpec& spec);

// Loads the backend, fills its cache for `problems`, and ties `spec` to the code that it found: its
// workers answer with an error once that is replaced. Throws Error if it cannot be loaded.
BackendFacts load_backend(BackendSpec& spec, const BackendSetup& setup,
                          std::vector<Problem> problems);

}  // namespace kb
