#include "backends/onednn/onednn.h"

namespace kb {

std::unique_ptr<Backend> make_onednn(const BackendSetup& /*setup*/) {
  throw Error("this build has no oneDNN: install it (Debian: libdnnl-dev) and build again");
}

}  // namespace kb
