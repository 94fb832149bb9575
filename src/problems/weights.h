#pragma once

#include <optional>
#include <span>

#include "problems/problem_set.h"

// How much memory the weights of a workload take, which decides whether they stay in the cache.
namespace kb {

// Of one shape, in any model. A file with a higher count must hold many passes, as a log does.
inline constexpr int64_t kMostLayers = 1024;
bool has_more_calls_than_layers(std::span<const Listed> problems);

// Of all layers, in the widest of `dtypes`, or else in a problem's own. Problems whose weights have
// one shape are taken for the same layers, seen with different numbers of tokens.
double weight_bytes(std::span<const Listed> problems, std::span<const Dtype> dtypes,
                    std::optional<Input> weights_in);

// For a log, whose counts are calls over an unknown number of passes through the model. A pass
// calls every layer once, so the large weights with the fewest calls give that number.
void estimate_layers(std::span<Listed> problems);

}  // namespace kb
