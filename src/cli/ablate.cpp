#include <algorithm>
#include <memory>

#include "ablation/table.h"
#include "cli/command.h"
#include "cli/progress.h"
#include "cli/run_options.h"
#include "cli/selection_options.h"
#include "support/error.h"

namespace kb {
namespace {

struct AblateRequest {
  std::string flags;
  std::string base = "O3";
  Selection selection;
  RunOptions options;
};

ExitCode ablate(AblateRequest& request) {
  if (request.options.backends.empty()) request.options.backends = {"compiled"};
  Progress progress;
  const Ablation ablation = run_ablation(make_session(request.selection, request.options),
                                         request.base, request.flags, progress);
  const std::string text = ablation_text(ablation);
  ablation.path.empty() ? tell(text) : print(text + "Results: " + ablation.path.string() + '\n');
  if (std::ranges::any_of(ablation.rows, is_failure, &ResultRow::status)) {
    return ExitCode::failed_rows;
  }
  if (std::ranges::count(ablation.rows, Status::ok, &ResultRow::status) == 0) {
    throw Error("nothing was measured: every row is unsupported");
  }
  return ExitCode::done;
}

}  // namespace

Command ablate_command() {
  const auto request = std::make_shared<AblateRequest>();
  std::vector<Option> options = {
      {.names = "--flags",
       .value_name = "SET",
       .help = "The flags to try: names of sets, or flags in quotes",
       .target = &request->flags,
       .required = true},
      {"--base", "SET", "The flags that every build has (default O3)", &request->base},
  };
  std::ranges::move(selection_options(request->selection), std::back_inserter(options));
  const std::vector<std::string> unsuited = {"--target",         "--device",    "--resume",
                                             "--fail_if_slower", "--threshold", "--Xiree_compile"};
  for (Option& option : run_options(request->options)) {
    if (option.names == "--backend") {
      option.help = "The compiler or source, as in compiled:cxx=clang++,source=FILE";
    }
    if (std::ranges::count(unsuited, option.names) == 0) options.push_back(std::move(option));
  }
  return {
      "ablate", "Show what each compiler flag is worth, added alone and left out alone",
      R"(kernel-bench ablate --dtype f32 --shape 512x512x512 --flags "-march=native -funroll-loops -ffast-math"
             kernel-bench ablate --flags native+wide+fast_math --dtype bf16 --shape 256x256x256 --backend compiled:cxx=clang++)",
      std::move(options), [request] { return ablate(*request); }};
}

}  // namespace kb
