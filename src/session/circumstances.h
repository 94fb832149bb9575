#pragma once

#include "session/session.h"

namespace kb {

// The provenance of a session that is about to begin, without the peaks. Throws Error if a backend
// cannot be loaded.
Provenance begin_provenance(const Session& session);

}  // namespace kb
