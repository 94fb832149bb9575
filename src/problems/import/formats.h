#pragma once

#include <string_view>

#include "problems/import/workload.h"

// One reader for each format. They throw Error without a place, which the caller takes from the
// workload, and run once for each line of a large log, so they do not allocate.
namespace kb {

// Each is given the text after its marker, and returns false if the line is not its own after all.
bool read_onednn_line(std::string_view rest, Workload& workload);
bool read_mkl_line(std::string_view rest, Workload& workload);
bool read_rocblas_command(std::string_view arguments, Workload& workload);
bool read_hipblaslt_command(std::string_view arguments, Workload& workload);
bool read_rocm_profile_line(std::string_view fields, Workload& workload);

// What rocblas-bench and hipblaslt-bench print.
bool looks_like_rocm_results(std::string_view text);
void read_rocm_results(std::string_view text, Workload& workload);

bool looks_like_benchdnn(std::string_view text);
void read_benchdnn(std::string_view text, Workload& workload);

void read_model_config(std::string_view text, Workload& workload);

// Unlike the others, its errors name their place.
void read_csv_table(std::string_view text, Workload& workload);

}  // namespace kb
