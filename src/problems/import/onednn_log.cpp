#include "problems/import/formats.h"
#include "problems/import/onednn_primitive.h"
#include "problems/import/scan.h"
#include "problems/shape.h"
#include "support/text.h"

namespace kb {
namespace {

// "src_f32::blocked:ab:f0", or from 3.6 on "src:f32::blocked:ab:32x1:f0".
void read_memory_descriptor(std::string_view text, OnednnPrimitive& primitive) {
  take_prefix(text, "diff_");
  if (text.size() < 4) return;
  const std::string_view role = text.substr(0, 3);
  text.remove_prefix(4);
  OnednnTensor tensor{take_until(text, ':')};
  tensor.is_any = take_until(text, ':').starts_with('a');
  const bool is_blocked = take_until(text, ':') == "blocked";
  tensor.layout = take_until(text, ':');
  if (!is_blocked) tensor.layout = "opaque";
  if (role == "bia") return primitive.call.approximate(Approximation::bias, tensor.type != "undef");
  if (!text.empty() && is_digit(text[0])) tensor.strides = take_until(text, ':');
  if (role == "src") primitive.source = tensor;
  if (role == "wei") primitive.weights = tensor;
  if (role == "dst") primitive.destination = tensor;
}

// Of the brgemm microkernel: "bs:4 beta:1".
void read_auxiliary(std::string_view text, OnednnPrimitive& primitive) {
  while (!text.empty()) {
    std::string_view word = take_until(text, ' ');
    if (take_prefix(word, "bs:")) primitive.summed = parse_size(word).value_or(1);
    if (take_prefix(word, "beta:")) primitive.call.problem.beta = parse_real(word).value_or(0);
  }
}

// "lda:20 attr-scales:src:common:0.5 attr-post-ops:sum:2". Only gemm_api shows a scale's value.
void read_attributes(std::string_view text, OnednnPrimitive& primitive) {
  while (!text.empty()) {
    std::string_view value = take_until(text, ' ');
    std::string_view name = take_until(value, ':');
    if (name == "lda") primitive.lda = parse_real(value).value_or(0);
    if (name == "ldb") primitive.ldb = parse_real(value).value_or(0);
    if (name == "attr-scales" && value.starts_with("src:common:")) {
      name = "attr-oscale";
      take_until(value, ':');
    }
    read_attribute(name, value, primitive.call);
  }
}

// `rest` is implementation,propagation,memory descriptors,attributes,auxiliary,sizes,time
void read_gemm(std::string_view kind, std::string_view rest, Workload& workload) {
  take_until(rest, ',');
  const std::string_view direction = take_until(rest, ',');
  OnednnPrimitive primitive;
  std::string_view descriptors = take_until(rest, ',');
  if (contains(descriptors, ":sparse:")) {
    return workload.skip("a sparse operand, or groups whose sizes the log does not show");
  }
  while (!descriptors.empty()) {
    read_memory_descriptor(take_until(descriptors, ' '), primitive);
  }
  read_attributes(take_until(rest, ','), primitive);
  // Before 3.0, gemm_api had no auxiliary field.
  if (rest.empty() || !is_digit(rest[0])) read_auxiliary(take_until(rest, ','), primitive);
  const std::string_view sizes = take_until(rest, ',');
  if (contains(sizes, "*")) return workload.skip("a size that the log shows only as *");

  const Propagation propagation = direction == "backward_data"      ? Propagation::backward_data
                                  : direction == "backward_weights" ? Propagation::backward_weights
                                                                    : Propagation::forward;
  // The time shows that the sizes before it are whole.
  const bool is_whole = !rest.empty() && !primitive.source.type.empty() &&
                        !primitive.weights.type.empty() && !primitive.destination.type.empty();
  const bool taken =
      is_whole && (kind == "inner_product"
                       ? add_inner_product(sizes, propagation, 0, std::move(primitive), workload)
                       : add_matmul(sizes, std::move(primitive), workload));
  if (!taken) workload.skip_unreadable();
}

}  // namespace

// [v1,][timestamp,][component,]exec,engine,kind,...
bool read_onednn_line(std::string_view rest, Workload& workload) {
  std::string_view field = take_until(rest, ',');
  if (field.size() == 2 && field[0] == 'v') field = take_until(rest, ',');
  if (!field.empty() && is_digit(field[0])) field = take_until(rest, ',');
  if (field == "primitive" || field == "ukernel") field = take_until(rest, ',');
  if (field != "exec") return field == "info" || field == "graph" || field.starts_with("create");

  take_until(rest, ',');
  const std::string_view kind = take_until(rest, ',');
  if (kind == "matmul" || kind == "inner_product" || kind == "gemm_api" || kind == "brgemm") {
    workload.skip_if_too_large(1, [&] { read_gemm(kind, rest, workload); });
  } else {
    rest.empty() ? workload.skip_unreadable() : workload.skip_other_operation(kind);
  }
  return true;
}

}  // namespace kb
