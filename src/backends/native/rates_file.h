#pragma once

#include <string>

#include "gemm/rates.h"
#include "support/files.h"

namespace kb::native {

// This machine's caches, with the rates of configs/rates.toml.
gemm::CostModel default_cost_model(int threads);
// The same, with any rates that `calibrate` stored in their place. Throws Error for a bad file.
gemm::CostModel load_cost_model(int threads);

Path calibration_path();
bool is_calibrated();

// In the format of configs/rates.toml.
std::string rates_text(const gemm::CostModel& model);

}  // namespace kb::native
