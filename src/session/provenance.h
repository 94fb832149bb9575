#pragma once

#include "session/session.h"

namespace kb {

// Loads the backends of a session that is about to begin, as load_backend does, and returns its
// provenance, without the peaks. Throws Error if a backend cannot be loaded.
Provenance begin_provenance(Session& session);

}  // namespace kb
