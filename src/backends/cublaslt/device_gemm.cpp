#include "backends/cublaslt/device_gemm.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "backends/common/narrow.h"
#include "backends/common/tensor_cores.h"
#include "support/text.h"

namespace kb {
namespace {

int64_t aligned_for_device(int64_t bytes) { return (bytes + 255) / 256 * 256; }

// Bytes that are a finite number under 2 in every floating-point type.
void fill_with_noise(CUdeviceptr start, int64_t bytes) {
  std::vector<uint8_t> noise(std::min<int64_t>(bytes, 4 << 20));
  std::minstd_rand random;
  for (uint8_t& byte : noise) byte = random() >> 8 & 0xbf;
  for (int64_t done = 0; done < bytes; done += std::ssize(noise)) {
    KB_CU(cuMemcpyHtoD, start + done, noise.data(), std::min(std::ssize(noise), bytes - done));
  }
}

}  // namespace

DeviceGemm::DeviceGemm(const Device& device, const Problem& problem, bool tf32)
    : device_(device),
      problem_(problem),
      inner_(problem),
      tf32_(tf32 && problem.dtype() == Dtype::f32),
      b_offset_(aligned_for_device(problem.a_view().bytes())),
      c_offset_(b_offset_ + aligned_for_device(problem.b_view().bytes())),
      copy_bytes_(c_offset_ + aligned_for_device(problem.c_view().bytes())) {
  if (!problem.epilogue.empty()) throw Unsupported("the cublaslt backend has no epilogues");
  pool_ = DeviceMemory(copy_bytes_);
  plan();
  std::vector<std::string> notes;
  if (tf32_) notes.emplace_back("TF32: operands keep 10 bits of mantissa");
  if (packed_a_.address() != 0 || packed_b_.address() != 0) {
    notes.emplace_back("includes our copy into layout NT, padded");
  }
  if (problem.result() == Dtype::i8) notes.push_back(narrowing_note(Dtype::i8));
  facts.note = join(notes, "; ");
  facts.error_scale = tensor_core_error_scale(problem, tf32_);
}

void DeviceGemm::plan() {
  if (is_integer(problem_.dtype())) inner_.c.format = Dtype::i32;  // Its own i8 result saturates.
  matmul_.emplace(inner_, tf32_);
  if (matmul_->algorithms() == 0 && is_integer(problem_.dtype())) {
    inner_ = tensor_core_form(inner_);
    matmul_.emplace(inner_, tf32_);
    if (!runs_of_a(problem_).has_form) packed_a_ = DeviceMemory(inner_.a_view().bytes());
    if (!runs_of_b(problem_).has_form) packed_b_ = DeviceMemory(inner_.b_view().bytes());
  }
  if (matmul_->algorithms() == 0) {
    throw Unsupported("cuBLASLt has no algorithm for this problem on this device");
  }
  if (inner_.n != problem_.n || inner_.result() != problem_.result()) {
    sums_ = DeviceMemory(inner_.c_view().bytes());
  }
}

std::vector<double> DeviceGemm::time_algorithms(bool random_operands) {
  constexpr double kSampleSeconds = 2e-3;
  constexpr int kRounds = 3;  // In turns, since a GPU slows as it warms.
  if (random_operands) {
    fill_with_noise(pool_.address(), c_offset_);
  } else {
    KB_CU(cuMemsetD8, pool_.address(), 0, c_offset_);
  }
  device_.wait();
  std::vector<double> seconds(matmul_->algorithms(), HUGE_VAL);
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
  algorithm_ = algorithm < matmul_->algorithms() ? algorithm : 0;
  facts.kernel = matmul_->name_of_algorithm(algorithm_) + (tf32_ ? "_tf32" : "");
  queue(0);  // A first call loads its kernels, which is best not done during a capture.
  device_.wait();
}

CUdeviceptr DeviceGemm::pack(CUdeviceptr operand, const OperandRuns& runs,
                             const DeviceMemory& packed) const {
  if (packed.address() == 0) return operand;
  device_.launch("pack", problem_.batch * runs.padded_rows * inner_.k / 8, operand,
                 packed.address(), runs.rows, runs.padded_rows, problem_.k, inner_.k,
                 runs.row_stride, runs.k_stride);
  return packed.address();
}

void DeviceGemm::queue(int64_t copy) const {
  const CUdeviceptr start = pool_.address() + copy * copy_bytes_;
  const CUdeviceptr a = pack(start, runs_of_a(problem_), packed_a_);
  const CUdeviceptr b = pack(start + b_offset_, runs_of_b(problem_), packed_b_);
  const CUdeviceptr c = start + c_offset_;
  matmul_->queue(algorithm_, a, b, sums_.address() != 0 ? sums_.address() : c, device_.stream());
  if (sums_.address() == 0) return;
  device_.launch("crop", problem_.batch * problem_.m * ((problem_.n + 3) / 4), sums_.address(), c,
                 problem_.n, inner_.n, size_of(problem_.result()));
}

void DeviceGemm::load(std::span<const Operands> copies) {
  if (copies.size() != copies_.size()) {
    pool_ = DeviceMemory();  // First, to make room.
    pool_ = DeviceMemory(copy_bytes_ * std::ssize(copies));
  }
  copies_.assign(copies.begin(), copies.end());
  next_ = 0;
  transfer(Direction::to_device);
  device_.wait();
}

double DeviceGemm::run(int64_t calls) {
  constexpr int64_t kCallsPerGraph = 1000;
  double seconds = 0;
  for (; calls > 0; calls -= kCallsPerGraph) {
    seconds += device_.time([&] {
      for (int64_t call = 0; call < std::min(calls, kCallsPerGraph); ++call) {
        queue(next_);
        next_ = (next_ + 1) % std::ssize(copies_);
      }
    });
  }
  return seconds;
}

void DeviceGemm::fetch() { transfer(Direction::to_host); }

// All three matrices go both ways: C carries the checker's poison, and A and B any damage.
void DeviceGemm::transfer(Direction direction) const {
  const bool to_device = direction == Direction::to_device;
  const auto move = [&](int64_t offset, void* host, int64_t bytes) {
    to_device ? KB_CU(cuMemcpyHtoD, pool_.address() + offset, host, bytes)
              : KB_CU(cuMemcpyDtoH, host, pool_.address() + offset, bytes);
  };
  // A cold run of a small problem has many thousands of copies, which travel better as one.
  const bool staged = copy_bytes_ < (1 << 20);
  std::vector<std::byte> stage(staged ? copy_bytes_ * copies_.size() : 0);
  if (staged && !to_device) move(0, stage.data(), std::ssize(stage));
  int64_t start = 0;
  for (const Operands& copy : copies_) {
    const std::tuple<const void*, int64_t, int64_t> matrices[] = {
        {copy.a, start, problem_.a_view().bytes()},
        {copy.b, start + b_offset_, problem_.b_view().bytes()},
        {copy.c, start + c_offset_, problem_.c_view().bytes()}};
    for (const auto& [matrix, offset, bytes] : matrices) {
      void* const host = const_cast<void*>(matrix);
      if (!staged) {
        move(offset, host, bytes);
      } else {
        to_device ? std::memcpy(&stage[offset], host, bytes)
                  : std::memcpy(host, &stage[offset], bytes);
      }
    }
    start += copy_bytes_;
  }
  if (staged && to_device) move(0, stage.data(), std::ssize(stage));
}

}  // namespace kb
