#pragma once

#include <optional>
#include <span>

#include "records/result_row.h"

namespace kb {

// iree-kernel-benchmark's files tell a row's result type only through its arithmetic intensity.
// Where too few digits are left to tell, as for a long matrix-vector product, a row follows its
// neighbours, since one run has one mode; and where no row tells, `raw_by_default` does.
void infer_result_types(std::span<ResultRow> rows,
                        std::span<const std::optional<double>> intensities, bool raw_by_default);

}  // namespace kb
