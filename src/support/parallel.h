#pragma once

#include <cstdint>
#include <functional>

namespace kb {

// Calls work(0) to work(count - 1) on at most `threads` new threads, and waits for them. After an
// exception no more calls begin, and the first is thrown again here.
//
// For untimed work. Timed work runs on runtime/team.h, whose idle threads would spin beside those
// of a library that has its own.
void for_each_in_parallel(int64_t threads, int64_t count, const std::function<void(int64_t)>& work);

}  // namespace kb
