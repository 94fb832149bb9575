#include "cli/selection_options.h"

namespace kb {

std::vector<Option> selection_options(Selection& selection) {
  std::vector<Option> options = {
      {"--dtype,--dtypes", "TYPE",
       operand_dtype_names() + " (default: the first four, or a file's own)", &selection.dtypes},
      {"--tag", "TAG", "Built-in sets, or all (default: square); see list --tags", &selection.tags},
      {"--tag_regex", "REGEX", "The sets whose tag matches from its start", &selection.tag_regex},
      {"--config_regex", "REGEX", "The problems whose name matches from its start",
       &selection.config_regex},
      {"--variants", "LAYOUT", "Keep only these layouts: NN, NT, TN, TT", &selection.variants},
      {"--max_kernels", "N", "A repeatable subset of N, spread over the tags",
       &selection.max_kernels},
      {"--shape", "MxNxK[:NT]",
       "Problems of your own; a size may be a list, as in 64x{1,2,4}x64, and M may be groups, as "
       "in "
       "5+0+3x96x64",
       &selection.shapes},
      {"--problems", "FILE", "A TOML set, a CSV, a workload log or a model's config.json",
       &selection.problem_files},
      {"--tokens", "N", "Tokens per forward pass of a config.json (default: 1,512)",
       &selection.tokens},
      {"--column_major", "", "The CSV in --problems holds column-major BLAS arguments",
       &selection.column_major},
      {"--raw_accumulators", "", "Keep the result in the accumulator's type: f32 or i32",
       &selection.raw_accumulators},
      {"--batch_count", "N", "Products in one call", &selection.batch_count},
      {"--epilogue", "NAME[+NAME]", "bias, relu, gelu, relu3, pow[=EXPONENT], requantize[=SCALE]",
       &selection.epilogue},
      {"--shard", "K/N", "Part K of N, balanced alike on every machine", &selection.shard},
  };
  for (Option& option : options) option.group = "Selection";
  for (const Field& setting : problem_settings()) {
    options.push_back(
        {.names = "--" + std::string(setting.key),
         .value_name = setting.syntax,
         .help = setting.help,
         .target = &selection.settings[setting.key],
         .group = "Beyond the plain product (several values give every combination)"});
  }
  return options;
}

}  // namespace kb
