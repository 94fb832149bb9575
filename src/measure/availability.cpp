#include "measure/availability.h"

#include "measure/worker.h"
#include "support/text.h"

namespace kb {

std::string unavailable_reason(const BackendKind& kind) {
  BackendSetup setup;
  if (kind.targets != "*") setup.target = split(kind.targets, " ").front();
  try {
    load_backend({.name = std::string(kind.name)}, setup, {});
    return "";
  } catch (const Error& reason) {
    return reason.what();
  }
}

}  // namespace kb
