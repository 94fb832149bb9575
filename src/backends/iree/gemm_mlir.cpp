#include "backends/iree/gemm_mlir.h"

#include <fmt/format.h>

#include <vector>

#include "problems/products.h"
#include "support/text.h"

namespace kb {
namespace {

std::string_view mlir_type(Dtype dtype) {
  switch (dtype) {
    case Dtype::u8:
      return "i8";  // Operations give integers their sign.
    case Dtype::f8e4m3:
      return "f8E4M3FN";
    case Dtype::f8e5m2:
      return "f8E5M2";
    case Dtype::f8e4m3fnuz:
      return "f8E4M3FNUZ";
    case Dtype::f8e5m2fnuz:
      return "f8E5M2FNUZ";
    default:
      return name_of(dtype);
  }
}

struct MlirTensor {
  std::string name;
  std::string type;
};

MlirTensor mlir_tensor(const std::string& name, const View& view) {
  return {name, fmt::format("tensor<{}>", iree_tensor_type(view))};
}

// A part of an operand, from one of its rows on.
struct MlirSlice {
  View whole;
  View part;  // Without padding.
  int64_t matrix;
  int64_t row;

  MlirSlice(const View& view, int64_t matrices, int64_t rows, int64_t first_matrix,
            int64_t first_row)
      : whole(view),
        part{view.format, rows, view.columns, view.transposed, 0, matrices},
        matrix(first_matrix),
        row(first_row) {}

  bool is_whole() const { return whole.bytes() == part.bytes(); }

  std::string bounds() const {
    const auto list = [this](int64_t outer, int64_t middle, int64_t inner) {
      return fmt::format("[{}{}, {}]", whole.matrices > 1 ? fmt::format("{}, ", outer) : "", middle,
                         inner);
    };
    return list(matrix, whole.transposed ? 0 : row, whole.transposed ? row : 0) +
           list(part.matrices, part.stored_rows(), part.stored_columns()) + list(1, 1, 1);
  }
};

// Everything is given a location. It would otherwise be the file's path, which ends up in the
// module and so in its hash.
class MlirWriter {
 public:
  explicit MlirWriter(const Problem& problem)
      : p_(problem), kind_(is_integer(problem.dtype()) ? 'i' : 'f') {}

  std::string module() {
    std::string global;
    std::vector<std::string> arguments;
    const auto take = [&](const char* name, const View& view, bool is_constant) {
      MlirTensor tensor = mlir_tensor(name, view);
      if (!is_constant) {
        arguments.push_back(fmt::format("{}: {} loc(#here)", name, tensor.type));
        return tensor;
      }
      global = fmt::format(
          "  util.global private @weights = #stream.parameter.named<\"gemm\"::\"weights\"> : {} "
          "loc(#here)\n",
          tensor.type);
      return emit(view, "util.global.load immutable @weights : {}", tensor.type);
    };
    const MlirTensor a = take("%a", p_.a_view(), p_.a.constant);
    const MlirTensor b = take("%b", p_.b_view(), p_.b.constant);
    MlirTensor c = iree_reads_c(p_)    ? take("%old", p_.c_view(), false)
                   : p_.groups.empty() ? MlirTensor()
                                       : empty(p_.c_view());
    arguments.emplace_back("%c: !hal.buffer {iree.abi.output = 0 : index} loc(#here)");

    const Products products(p_);
    for (int64_t i = 0; i < (p_.groups.empty() ? 1 : products.size()); ++i) {
      c = multiply(a, b, c, products[i]);
    }
    return fmt::format(
        "#here = loc(\"gemm\")\nmodule @gemm {{\n{0}  func.func @main({1}) -> {2} {{\n{3}"
        "    return {4} : {2} loc(#here)\n  }} loc(#here)\n}} loc(#here)\n",
        global, join(arguments, ",\n                  "), c.type, body_, c.name);
  }

 private:
  template <class... Arguments>
  MlirTensor emit(const View& result, fmt::format_string<Arguments...> operation,
                  Arguments&&... arguments) {
    MlirTensor tensor = mlir_tensor(fmt::format("%{}", values_++), result);
    body_ += fmt::format("    {} = {} loc(#here)\n", tensor.name,
                         fmt::format(operation, std::forward<Arguments>(arguments)...));
    return tensor;
  }

  static std::string type_of(const View& view) { return mlir_tensor("", view).type; }
  MlirTensor empty(const View& view) { return emit(view, "tensor.empty() : {}", type_of(view)); }

  MlirTensor filled(const View& view, double value) {
    const std::string_view type = mlir_type(view.format.type);
    const std::string number = kind_ == 'i' ? fmt::format("{}", static_cast<int64_t>(value))
                                            : fmt::format("{:.17e}", value);
    const MlirTensor scalar = emit(view, "arith.constant {} : {}", number, type);
    const MlirTensor space = empty(view);
    return emit(view, "linalg.fill ins({0} : {1}) outs({2} : {3}) -> {3}", scalar.name, type,
                space.name, space.type);
  }

  MlirTensor extract(const MlirTensor& whole, const MlirSlice& slice) {
    if (slice.is_whole()) return whole;
    return emit(slice.part, "tensor.extract_slice {}{} : {} to {}", whole.name, slice.bounds(),
                whole.type, type_of(slice.part));
  }

  MlirTensor cast(const MlirTensor& x, std::string_view operation, const View& to) {
    if (x.type == type_of(to)) return x;
    return emit(to, "arith.{}{} {} : {} to {}", operation, kind_, x.name, x.type, type_of(to));
  }

  MlirTensor scale(const MlirTensor& x, const View& view, double factor) {
    if (factor == 1) return x;
    return emit(view, "arith.mul{} {}, {} : {}", kind_, x.name, filled(view, factor).name, x.type);
  }

  MlirTensor contract(const MlirTensor& a, const MlirTensor& b, const MlirTensor& start,
                      const View& result) {
    const char* const batch = p_.batch > 1 ? "b, " : "";
    const auto map = [&](const Operand& operand, const char* plain, const char* transposed) {
      return fmt::format("affine_map<({}m, n, k) -> ({}{})>", batch, operand.broadcast ? "" : batch,
                         operand.transposed ? transposed : plain);
    };
    const std::string maps =
        join({map(p_.a, "m, k", "k, m"), map(p_.b, "k, n", "n, k"), map(p_.c, "m, n", "")}, ", ");
    const std::string operands = fmt::format("\n        ins({}, {} : {}, {}) outs({} : {})", a.name,
                                             b.name, a.type, b.type, start.name, start.type);
    // The named operations extend both operands alike, and cannot broadcast in every layout.
    if (p_.dtype() != Dtype::u8 && !p_.a.broadcast && !p_.b.broadcast) {
      return emit(result, "linalg.{}matmul indexing_maps = [{}]{} -> {}",
                  p_.batch > 1 ? "batch_" : "", maps, operands, start.type);
    }
    return emit(result,
                "linalg.generic {{indexing_maps = [{}],\n        iterator_types = [{}{}]}}{} "
                "{{\n{}    }} -> {}",
                maps, p_.batch > 1 ? R"("parallel", )" : "",
                R"("parallel", "parallel", "reduction")", operands, multiply_add(), start.type);
  }

  // The body of a generic contraction.
  std::string multiply_add() const {
    const std::string_view narrow = mlir_type(p_.dtype()), wide = mlir_type(p_.accumulator());
    std::string text =
        fmt::format("    ^body(%x: {0} loc(#here), %y: {0} loc(#here), %before: {1} loc(#here)):\n",
                    narrow, wide);
    const auto widened = [&](const char* name, Dtype type) {
      if (narrow == wide) return fmt::format("%{}", name);
      const char* const how = type == Dtype::u8 ? "ui" : type == Dtype::i8 ? "si" : "f";
      text += fmt::format("      %wide_{0} = arith.ext{1} %{0} : {2} to {3} loc(#here)\n", name,
                          how, narrow, wide);
      return fmt::format("%wide_{}", name);
    };
    const std::string x = widened("x", p_.a.format.type), y = widened("y", p_.b.format.type);
    return text + fmt::format(
                      "      %product = arith.mul{0} {1}, {2} : {3} loc(#here)\n"
                      "      %after = arith.add{0} %before, %product : {3} loc(#here)\n"
                      "      linalg.yield %after : {3} loc(#here)\n",
                      kind_, x, y, wide);
  }

  // Returns C with the product of a whole batch, or of one group, in its place.
  MlirTensor multiply(const MlirTensor& a, const MlirTensor& b, const MlirTensor& c,
                      const Products::Product& product) {
    const View all_a = p_.a_view(), all_b = p_.b_view();
    const MlirSlice in_a(all_a, all_a.matrices, product.rows, 0, product.first_row);
    const MlirSlice in_b(all_b, p_.groups.empty() ? all_b.matrices : 1, p_.k, product.matrix, 0);
    const MlirSlice in_c(p_.c_view(), p_.batch, product.rows, 0, product.first_row);
    View wide = in_c.part;
    wide.format = p_.accumulator();

    const MlirTensor left = extract(a, in_a), right = extract(b, in_b);
    const bool accumulates_in_c = p_.alpha == 1 && p_.beta == 1 && p_.result() == p_.accumulator();
    MlirTensor x =
        contract(left, right, accumulates_in_c ? extract(c, in_c) : filled(wide, 0), wide);
    x = scale(x, wide, p_.alpha);
    if (p_.beta != 0 && !accumulates_in_c) {
      const MlirTensor old = cast(extract(c, in_c), kind_ == 'i' ? "exts" : "ext", wide);
      x = emit(wide, "arith.add{} {}, {} : {}", kind_, x.name, scale(old, wide, p_.beta).name,
               x.type);
    }
    x = cast(x, "trunc", in_c.part);
    if (in_c.is_whole()) return x;
    return emit(p_.c_view(), "tensor.insert_slice {} into {}{} : {} into {}", x.name, c.name,
                in_c.bounds(), x.type, c.type);
  }

  const Problem& p_;
  char kind_;  // Of arithmetic, as the last letter of an operation.
  std::string body_;
  int values_ = 0;
};

}  // namespace

std::string iree_tensor_type(const View& view) {
  return fmt::format("{}{}x{}x{}", view.matrices > 1 ? fmt::format("{}x", view.matrices) : "",
                     view.stored_rows(), view.leading_dimension(), mlir_type(view.format.type));
}

bool iree_reads_c(const Problem& problem) { return problem.beta != 0 || problem.c.padding > 0; }

std::string gemm_mlir(const Problem& problem) { return MlirWriter(problem).module(); }

}  // namespace kb
