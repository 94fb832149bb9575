#pragma once

#include <optional>
#include <string>

#include "history/history.h"

// Copies of the program and libraries behind a baseline, so that a later suspect can take turns
// with the very code that it is judged against.

namespace kb {

// From a backend's facts in a provenance.
RunRecord::Code describe_code(const std::string& spec, const Provenance::Facts& facts);

// False if the files are no longer those that were described. Throws Error if copying fails.
bool keep_code(const History& history, const RunRecord::Code& code);

// The folder that holds the copies, under their own file names; nothing if they were not kept.
std::optional<Path> kept_code_folder(const History& history, const RunRecord::Code& code);

}  // namespace kb
