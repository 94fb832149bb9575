#include "measure/availability.h"

#include "measure/worker.h"
#include "support/text.h"

namespace kb {

std::string unavailable_reason(const BackendKind& kind) {
  BackendSetup setup;
  if (kind.targets != "*") setup.target = split(kind.targets, " ").front();
  try {
    BackendSpec spec{.name = std::string(kind.name)};
    load_backend(spec, setup, {});
    return "";
  } catch (const Error& reason) {
    return reason.what();
  }
}

}  // namespace kb
