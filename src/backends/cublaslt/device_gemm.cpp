#include "backends/cublaslt/device_gemm.h"

#include <algorithm>
#include <cmath>

#include "backends/common/product_loop.h"
#include "backends/common/tensor_cores.h"
#include "problems/products.h"
#include "support/rounding.h"
#include "support/text.h"

namespace kb {
namespace {

// Refuses what NVIDIA's tables of types leave out.
const Problem& within_cublaslt(const Problem& p) {
  if (!p.epilogue.empty()) throw Unsupported("the cublaslt backend has no epilogues");
  if (p.dtype() == Dtype::f8e5m2) throw Unsupported("cuBLASLt takes f8e5m2 in only one operand");
  if (p.dtype() == Dtype::u8 || (is_fp8(p.dtype()) && p.dtype() != Dtype::f8e4m3)) {
    throw Unsupported("cuBLASLt has no {}", name_of(p.dtype()));
  }
  if (is_fp8(p.result()) && p.beta != 0) throw Unsupported("cuBLASLt cannot add to an fp8 C");
  return p;
}

bool same_layout(const View& x, const View& y) {
  return x.format == y.format && x.rows == y.rows && x.columns == y.columns &&
         x.transposed == y.transposed && x.padding == y.padding;
}

}  // namespace

DeviceGemm::DeviceGemm(const Device& device, const Problem& problem, bool tf32)
    : device_(device),
      problem_(with_batch_folded(within_cublaslt(problem))),
      inner_(problem_),
      tf32_(tf32 && problem.dtype() == Dtype::f32),
      operands_{DeviceCopies(problem.a_view().bytes()), DeviceCopies(problem.b_view().bytes()),
                DeviceCopies(problem.c_view().bytes())} {
  host_.places = {{}};
  plan();
  facts.note = note();
  facts.error_scale = tensor_core_error_scale(problem, tf32_);
}

void DeviceGemm::plan() {
  const bool is_i8 = is_integer(problem_.dtype());
  // Its own i8 result saturates, and its integer alpha and beta can only be 0 or 1.
  const bool finishes_integers = is_i8 && (problem_.result() == Dtype::i8 || problem_.alpha != 1 ||
                                           (problem_.beta != 0 && problem_.beta != 1));
  const auto leave_integers_unfinished = [this] {
    inner_.c = {Dtype::i32};
    inner_.alpha = 1;
    inner_.beta = 0;
  };
  if (finishes_integers) leave_integers_unfinished();

  bool found = find_matmuls();
  bool moves_result = finishes_integers;
  if (!found && size_of(problem_.dtype()) == 1) {
    inner_ = tensor_core_form(inner_);
    moves_result |= !same_layout(inner_.c_view(), problem_.c_view());
    if (moves_result && is_i8) leave_integers_unfinished();
    if (moves_result && inner_.beta != 0) {
      throw Unsupported(
          "cuBLASLt adds fp8 products only to a C whose N and ldc are multiples of 16");
    }
    found = find_matmuls();
  }
  if (!found) throw Unsupported("cuBLASLt has no algorithm for this problem on this device");

  for (const Input input : {Input::a, Input::b}) {
    if (same_layout(inner_.view(input), problem_.view(input))) continue;
    packed_[static_cast<int>(input)] = DeviceCopies(inner_.view(input).bytes());
  }
  if (moves_result) inner_result_ = DeviceCopies(inner_.c_view().bytes());
}

bool DeviceGemm::find_matmuls() {
  matmuls_.clear();
  const Alignments alignments = alignments_of(inner_);
  if (inner_.groups.empty()) matmuls_.try_emplace(inner_.m, context_, inner_, alignments, tf32_);
  for (const int64_t rows : inner_.groups) {
    if (rows == 0) continue;
    matmuls_.try_emplace(rows, context_, one_product_of(inner_, rows), alignments, tf32_);
  }
  return std::ranges::all_of(matmuls_,
                             [](const auto& entry) { return entry.second.algorithms() > 0; });
}

std::string DeviceGemm::note() const {
  const auto is_packed = [this](Input input) {
    return !packed_[static_cast<int>(input)].is_empty();
  };
  std::vector<std::string> notes;
  if (tf32_) notes.emplace_back("TF32: operands keep 10 bits of mantissa");
  if ((is_packed(Input::a) && !problem_.a.constant) ||
      (is_packed(Input::b) && !problem_.b.constant)) {
    notes.emplace_back("includes our copy into layout NT, padded");
  }
  if (!inner_result_.is_empty()) {
    notes.push_back(problem_.result() == Dtype::i8 ? "includes our pass from i32 to i8"
                                                   : "includes our pass over C");
  }
  if (!problem_.groups.empty()) notes.emplace_back("a loop over the groups");
  if (problem_.has_constant_weights() && !is_packed(problem_.weights_in)) {
    notes.emplace_back("cuBLASLt gets these weights unpacked");
  }
  return join(notes, "; ");
}

std::vector<double> DeviceGemm::time_algorithms(bool random_operands) {
  constexpr double kSampleSeconds = 2e-3;
  constexpr int kRounds = 3;  // In turns, since a GPU slows as it warms.
  for (const DeviceCopies& operand : operands_) operand.fill(random_operands);
  device_.wait();
  if (problem_.has_constant_weights()) pack(problem_.weights_in, 0, 0);
  std::vector<double> seconds(largest_matmul().algorithms(), HUGE_VAL);
  for (int round = 0; round < kRounds; ++round) {
    for (size_t algorithm = 0; algorithm < seconds.size(); ++algorithm) {
      // The first round has one call each, from which the later ones' counts follow.
      if (round > 0 && seconds[algorithm] > 4 * std::ranges::min(seconds)) continue;
      choose(algorithm);
      const auto calls =
          static_cast<int64_t>(std::clamp(kSampleSeconds / seconds[algorithm], 1.0, 1000.0));
      seconds[algorithm] = std::min(seconds[algorithm], run(calls) / static_cast<double>(calls));
    }
  }
  return seconds;
}

void DeviceGemm::choose(size_t algorithm) {
  algorithm_ = algorithm < largest_matmul().algorithms() ? algorithm : 0;
  facts.kernel = largest_matmul().name_of_algorithm(algorithm_) + (tf32_ ? "_tf32" : "");
  queue({});  // A first call loads its kernels, which is best not done during a capture.
  device_.wait();
}

// From one copy of an input to one of its packed form, if it has such a form.
void DeviceGemm::pack(Input input, int64_t from, int64_t to) const {
  const int index = static_cast<int>(input);
  if (packed_[index].is_empty()) return;
  // With K along the columns.
  const auto view_of = [input](const Problem& p) {
    return input == Input::a ? p.a_view() : p.b_view().transpose();
  };
  const View plain = view_of(problem_), form = view_of(inner_);
  device_.launch("pack", form.bytes() / 8, operands_[index].address(from),
                 packed_[index].address(to), plain.rows, form.rows, plain.columns, form.columns,
                 plain.row_stride(), plain.column_stride(), plain.matrix_stride());
}

// Where the library finds a copy of an input, once what this queues is done.
CUdeviceptr DeviceGemm::as_taken(Input input, int64_t copy) const {
  const int index = static_cast<int>(input);
  if (packed_[index].is_empty()) return operands_[index].address(copy);
  if (problem_.input(input).constant) return packed_[index].address(copy);
  pack(input, copy, 0);
  return packed_[index].address();
}

void DeviceGemm::queue(const Places& places) const {
  const CUdeviceptr a = as_taken(Input::a, places[0]), b = as_taken(Input::b, places[1]);
  const CUdeviceptr c = operands_[2].address(places[2]);
  const CUdeviceptr result = inner_result_.is_empty() ? c : inner_result_.address();
  const Products products(inner_);
  for (int64_t i = 0; i < (inner_.groups.empty() ? 1 : products.size()); ++i) {
    const Products::Product product = products[i];
    const LtMatmul& matmul = matmuls_.at(product.rows);
    matmul.queue(algorithm_ < matmul.algorithms() ? algorithm_ : 0, a + product.a, b + product.b,
                 result + product.c, device_.stream());
  }
  if (inner_result_.is_empty()) return;
  const bool scales = is_integer(problem_.dtype());  // Floats are finished, and only move.
  device_.launch("finish", problem_.batch * problem_.m * divide_up(problem_.n, 4), result, c,
                 problem_.n, inner_.c_view().leading_dimension(), size_of(inner_.result()),
                 problem_.c_view().leading_dimension(), size_of(problem_.result()),
                 static_cast<int64_t>(scales ? problem_.alpha : 1),
                 static_cast<int64_t>(problem_.beta));
}

// All three operands go both ways: C carries the checker's poison, and A and B any damage.
void DeviceGemm::load(std::span<const Operands> copies) {
  host_ = DistinctOperands(copies);
  next_ = 0;
  for (int i = 0; i < 3; ++i) operands_[i].upload(host_.matrices[i]);
  device_.wait();
  if (!problem_.has_constant_weights()) return;
  const int weights = static_cast<int>(problem_.weights_in);
  const int64_t count = std::ssize(host_.matrices[weights]);
  packed_[weights].resize(count);
  for (int64_t copy = 0; copy < count; ++copy) pack(problem_.weights_in, copy, copy);
  device_.wait();
}

double DeviceGemm::run(int64_t calls) {
  const int64_t calls_per_graph =
      divide_up(1000, std::max<int64_t>(1, std::ssize(problem_.groups)));
  double seconds = 0;
  for (; calls > 0; calls -= calls_per_graph) {
    seconds += device_.time([&] {
      for (int64_t call = 0; call < std::min(calls, calls_per_graph); ++call) {
        queue(host_.places[next_]);
        next_ = (next_ + 1) % host_.places.size();
      }
    });
  }
  return seconds;
}

void DeviceGemm::fetch() {
  for (int i = 0; i < 3; ++i) operands_[i].download(host_.matrices[i]);
}

}  // namespace kb
