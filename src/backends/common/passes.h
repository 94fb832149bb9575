#pragma once

#include "formats/view.h"

// Passes that a library's user must add where it lacks a type or a layout. They run inside the
// timed call, so they use up to `threads` threads where that pays.
namespace kb {

// Between views that differ in type and padding. f32 goes to and from f16, bf16, f8e4m3 and f8e5m2,
// rounded to nearest even; i32 to and from i8, wrapping around; and i8 to u8, by adding 128.
void convert_matrices(const void* source, const View& from, void* target, const View& to,
                      int threads);

// Between views of one type, of which one is transposed.
void transpose_matrices(const void* source, const View& from, void* target, const View& to,
                        int threads);

}  // namespace kb
