#pragma once

#include "measure/measurement.h"
#include "session/session.h"

namespace kb {

// The row of one problem and backend of the session, with what is known before measuring.
ResultRow blank_row(const Session& session, size_t problem, size_t backend);

// The rows of one problem, from a measurement for each backend.
std::vector<ResultRow> measured_rows(const Session& session, size_t problem,
                                     std::vector<Measurement> measurements,
                                     const Provenance& provenance);

}  // namespace kb
