// A CBLAS library with only cblas_sgemm, and with the fault that the variable FAULT names. If
// FAULT_M is set, only problems with that M have it.
#include <sys/wait.h>
#include <unistd.h>

#include <bit>
#include <cmath>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

constexpr int kTransposed = 112;

std::string_view fault_for(int m) {
  const char* const fault = std::getenv("FAULT");
  const char* const only_m = std::getenv("FAULT_M");
  return fault != nullptr && (only_m == nullptr || std::atoi(only_m) == m) ? fault : "";
}

// As a job scheduler would.
void pause_for_a_second() {
  const pid_t waker = fork();
  if (waker == 0) {
    sleep(1);
    _exit(kill(getppid(), SIGCONT));
  }
  std::raise(SIGSTOP);
  waitpid(waker, nullptr, 0);
}

float with_mantissa_bits(float x, int bits) {
  const uint32_t half = 1U << (22 - bits);
  return std::bit_cast<float>((std::bit_cast<uint32_t>(x) + half) & ~(2 * half - 1));
}

}  // namespace

extern "C" void cblas_sgemm(int, int trans_a, int trans_b, int m, int n, int k, float, float* a,
                            int lda, float* b, int ldb, float, float* c, int ldc) {
  static int64_t calls = 0;
  ++calls;
  const std::string_view fault = fault_for(m);
  if (fault == "crash") std::raise(SIGSEGV);
  if (fault == "exit") {
    std::puts("giving up");
    std::exit(0);
  }
  if (fault == "hang") {
    if (std::FILE* const file = std::fopen("hanging", "w")) {
      std::fprintf(file, "%d", getpid());
      std::fclose(file);
    }
    while (true) pause();
  }
  if (fault == "chatter" && calls < 100) std::puts("7,chatter,on,stdout");
  if (fault == "first_call_only" && calls > 1) return;
  if (fault == "slow") usleep(5000);
  if (fault == "paused" && calls <= 2) pause_for_a_second();

  const int depth = fault == "last_k" ? k - 1 : k;
  const int input_bits = fault == "tf32" ? 10 : 0;
  const bool narrow_sums = fault == "bf16_sums";
  const int skipped = fault == "unwritten" ? 5 * n + 7 : -1;
  const int columns = fault == "edge" ? n / 8 * 8 : n;
  for (int i = 0; i < m; ++i) {
    for (int j = 0; j < columns; ++j) {
      float sum = 0;
      for (int l = 0; l < depth; ++l) {
        const float x = a[trans_a == kTransposed ? l * lda + i : i * lda + l];
        const float y = b[trans_b == kTransposed ? j * ldb + l : l * ldb + j];
        sum += input_bits > 0
                   ? with_mantissa_bits(x, input_bits) * with_mantissa_bits(y, input_bits)
                   : x * y;
        if (narrow_sums) sum = with_mantissa_bits(sum, 7);
      }
      if (i * n + j != skipped) c[i * ldc + j] = sum;
    }
  }
  if (fault == "one_element") c[5 * ldc + 7] += 0.01F;
  if (fault == "nan") c[5 * ldc + 7] = std::nanf("");
  if (fault == "overwrite_a") a[3 * lda + 2] = 0;
  if (fault == "overwrite_b") b[3 * ldb + 2] = 0;
  if (fault == "read_past_a") static_cast<void>(+static_cast<volatile float*>(a)[m * lda]);
  if (fault == "past_c") c[m * ldc] = 1;
  if (fault == "before_c") c[-1] = 1;
}
