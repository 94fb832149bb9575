#include "backends/iree/iree_module.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace kb {
namespace {

bool starts_with_any(const std::string& name, std::string_view prefixes) {
  return std::ranges::any_of(split(prefixes, " "),
                             [&](const std::string& prefix) { return name.starts_with(prefix); });
}

std::string tensor_type(const Problem& p, int64_t rows, int64_t columns, Dtype dtype) {
  return fmt::format("{}{}x{}x{}", p.batch > 1 ? fmt::format("{}x", p.batch) : "", rows, columns,
                     name_of(dtype));
}

}  // namespace

IreeTarget iree_target(const std::string& name) {
  if (name == "host_cpu") {
    return {"local",
            "host",
            {"--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=llvm-cpu",
             "--iree-llvmcpu-target-cpu=host", "--iree-opt-level=O2", "--iree-opt-data-tiling"}};
  }
  if (name == "cuda" || starts_with_any(name, "sm_ turing ampere ada a100 rtx")) {
    const std::string architecture = name == "cuda" ? kPortableCuda : name;
    return {"cuda",
            architecture,
            {"--iree-hal-target-device=cuda", "--iree-cuda-target=" + architecture,
             "--iree-opt-level=O3"}};
  }
  if (starts_with_any(name, "gfx mi cdna rdna rx w7 r9")) {
    return {"hip",
            name,
            {"--iree-hal-target-device=hip", "--iree-rocm-target=" + name, "--iree-opt-level=O3"}};
  }
  throw Error(
      "unknown target '{}'; choose host_cpu, cuda, an NVIDIA architecture such as sm_90, or an AMD "
      "one such as gfx942",
      name);
}

std::vector<std::string> merge_iree_flags(std::vector<std::string> defaults,
                                          const std::vector<std::string>& extra) {
  const auto name_in = [](const std::string& flag) { return flag.substr(0, flag.find('=')); };
  for (const std::string& typed : extra) {
    const std::string flag =
        "--" + typed.substr(std::min(typed.find_first_not_of('-'), typed.size()));
    std::erase_if(defaults, [&](const std::string& old) { return name_in(old) == name_in(flag); });
    defaults.push_back(flag);
  }
  return defaults;
}

std::vector<std::string> iree_tensor_types(const Problem& p) {
  return {
      p.a.transposed ? tensor_type(p, p.k, p.m, p.dtype()) : tensor_type(p, p.m, p.k, p.dtype()),
      p.b.transposed ? tensor_type(p, p.n, p.k, p.dtype()) : tensor_type(p, p.k, p.n, p.dtype()),
      tensor_type(p, p.m, p.n, p.result())};
}

// Everything is given a location. It would otherwise be the file's path, which ends up in the
// module and so in its hash.
std::string gemm_mlir(const Problem& p) {
  const std::vector<std::string> types = iree_tensor_types(p);
  const Dtype accumulator = p.accumulator();
  const std::string sums = tensor_type(p, p.m, p.n, accumulator);
  const auto map = [&](const char* indices) {
    return fmt::format("affine_map<({0}m, n, k) -> ({0}{1})>", p.batch > 1 ? "b, " : "", indices);
  };
  const bool narrows = p.result() != accumulator;
  const std::string narrowing =
      fmt::format("    %narrowed = arith.trunc{} %sums : tensor<{}> to tensor<{}> loc(#here)\n",
                  is_integer(p.dtype()) ? 'i' : 'f', sums, types[2]);
  return fmt::format(R"(#here = loc("gemm")
module @gemm {{
  func.func @main(%a: tensor<{a}> loc(#here), %b: tensor<{b}> loc(#here),
                  %c: !hal.buffer {{iree.abi.output = 0 : index}} loc(#here)) -> tensor<{c}> {{
    %zero = arith.constant {zero} : {accumulator} loc(#here)
    %empty = tensor.empty() : tensor<{sums}> loc(#here)
    %zeros = linalg.fill ins(%zero : {accumulator}) outs(%empty : tensor<{sums}>)
        -> tensor<{sums}> loc(#here)
    %sums = linalg.{operation} indexing_maps = [{maps}]
        ins(%a, %b : tensor<{a}>, tensor<{b}>) outs(%zeros : tensor<{sums}>)
        -> tensor<{sums}> loc(#here)
{narrowing}    return {result} : tensor<{c}> loc(#here)
  }} loc(#here)
}} loc(#here)
)",
                     fmt::arg("a", types[0]), fmt::arg("b", types[1]), fmt::arg("c", types[2]),
                     fmt::arg("sums", sums), fmt::arg("accumulator", name_of(accumulator)),
                     fmt::arg("zero", is_integer(p.dtype()) ? "0" : "0.0"),
                     fmt::arg("operation", p.batch > 1 ? "batch_matmul" : "matmul"),
                     fmt::arg("maps", join({map(p.a.transposed ? "k, m" : "m, k"),
                                            map(p.b.transposed ? "n, k" : "k, n"), map("m, n")},
                                           ", ")),
                     fmt::arg("narrowing", narrows ? narrowing : ""),
                     fmt::arg("result", narrows ? "%narrowed" : "%sums"));
}

}  // namespace kb
