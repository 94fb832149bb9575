#include "cli/command.h"
#include "support/error.h"

namespace kb {

Command run_command() {
  return {.summary = "Measure GEMM kernels, check every result, and write CSV",
          .run = []() -> ExitCode { throw Error("measuring is not built yet"); }};
}

}  // namespace kb
