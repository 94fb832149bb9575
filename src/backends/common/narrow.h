#pragma once

#include <cstdint>
#include <string>

#include "formats/dtype.h"

// Passes that a library's user must add where it lacks a type. They run inside the timed call, so
// they are vectorised, and use up to `threads` OpenMP threads where that pays.
namespace kb {

// f32 to f16 or bf16, rounded to nearest even; i32 to i8, wrapping around.
void narrow(const void* accumulators, void* results, Dtype result, int64_t count, int threads);
std::string narrowing_note(Dtype result);

// i8 to u8, by adding 128.
void shift_to_unsigned(const void* values, void* shifted, int64_t count, int threads);

}  // namespace kb
