#pragma once

#include <span>
#include <vector>

namespace kb {

// These need at least one value; standard_deviation needs two.
double mean(std::span<const double> values);
double median(std::vector<double> values);
double standard_deviation(std::span<const double> values);

// The value that Student's t exceeds with probability `tail`: 0.025 for a two-sided 95% interval.
double t_critical(double tail, double degrees_of_freedom);

}  // namespace kb
