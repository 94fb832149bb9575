#pragma once

#include "check/harness.h"

// Checks that take many calls on one copy of the operands. They throw WrongResult.
namespace kb {

// Checks call after call, to find a fault that strikes only now and then. The longer a call, the
// fewer are made.
void check_repeated_calls(Harness& harness);

// Finds a kernel that is right, but much faster when its inputs are those of the call before.
// Makes no calls unless the times so far suggest one.
void check_no_work_is_skipped(Harness& harness);

}  // namespace kb
