#pragma once

// An epilogue as plain data. Like the other headers that kernels include from this folder, this one
// uses no standard library: an ISA's file could otherwise lend its instructions to shared code.
namespace kb {

// One for each way in which a function is written.
enum class FusedFunction {
  bias,
  relu,
  gelu,
  relu3_mask,
  relu3_branch,
  pow_accurate,
  pow_fast,
  pow_libm,
  requantize,
};

struct FusedStep {
  FusedFunction function;
  double parameter;  // The exponent or the scale.
};

struct FusedSteps {
  int count;
  FusedStep steps[8];
};

}  // namespace kb
