#pragma once

#include "measure/measurement.h"
#include "session/session.h"

namespace kb {

// The row of one problem and backend of the session, with what is known before measuring.
ResultRow blank_row(const Session& session, size_t problem, size_t backend);

ResultRow measured_row(ResultRow row, const Measurement& measurement, const Provenance& provenance);

}  // namespace kb
