#include "backends/iree/iree_runner.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <cerrno>
#include <cmath>
#include <cstring>
#include <optional>

#include "backends/common/distinct_operands.h"
#include "backends/iree/gemm_mlir.h"
#include "support/embedded.h"
#include "support/process.h"
#include "support/text.h"

namespace kb {

std::span<const EmbeddedFile> iree_runner_files();

namespace {

// With -c, Python would import from the working directory first.
std::vector<std::string> python_command(const Path& python, std::string_view script) {
  return {python, "-c",
          fmt::format("import sys; sys.path[:] = filter(None, sys.path)\n{}", script)};
}

class IreeGemm : public Gemm {
 public:
  IreeGemm(const IreeRuntime& runtime, const Path& module, const Problem& problem)
      : views_{problem.a_view(), problem.b_view(), problem.c_view()} {
    std::vector<std::string> types;
    for (const View& view : views_) types.push_back(iree_tensor_type(view));
    // Those that the function takes as tensors.
    const std::string inputs =
        fmt::format("{}{}{}", problem.a.constant ? "" : "a", problem.b.constant ? "" : "b",
                    iree_reads_c(problem) ? "c" : "");
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
      throw Error("cannot create a socket: {}", std::strerror(errno));
    }
    data_ = Descriptor(ends[0]);
    {
      const Descriptor far_end(ends[1]);
      const Descriptor inherited(fcntl(far_end.get(), F_DUPFD, Channel::kChildDescriptor + 1));
      std::vector<std::string> command =
          python_command(runtime.python, iree_runner_files().front().text);
      command.insert(command.end(), {runtime.device, module, join(types, ","), inputs,
                                     std::to_string(inherited.get())});
      command.insert(command.end(), runtime.flags.begin(), runtime.flags.end());
      runner_.emplace(Launch{command, {"OPENBLAS_NUM_THREADS=1"}});  // NumPy's would spin.
    }
    constexpr std::string_view kAbsent = "absent ";
    const std::string greeting = reply();
    if (greeting.starts_with(kAbsent)) throw NoIreeDevice("{}", greeting.substr(kAbsent.size()));
  }

  void load_weights(std::span<const Operands> /*copies*/) override { weights_changed_ = true; }

  void load(std::span<const Operands> copies) override {
    host_ = DistinctOperands(copies);
    std::string request = fmt::format("load {:d}", std::exchange(weights_changed_, false));
    for (const auto& [a, b, c] : host_.places) request += fmt::format(" {} {} {}", a, b, c);
    transfer(request, [this](char* bytes, size_t size) {
      return send(data_.get(), bytes, size, MSG_NOSIGNAL);
    });
  }

  double run(int64_t calls) override {
    runner_->channel().send(fmt::format("run {}", calls));
    return parse_real(reply()).value();
  }

  void fetch() override {
    transfer("fetch",
             [this](char* bytes, size_t size) { return recv(data_.get(), bytes, size, 0); });
  }

 private:
  // All three matrices go both ways: C carries the checker's poison, and A and B any damage.
  template <class Move>
  void transfer(const std::string& request, Move move) {
    runner_->channel().send(request);
    for (size_t operand = 0; operand < views_.size(); ++operand) {
      const int64_t size = views_[operand].bytes();
      for (void* const start : host_.matrices[operand]) {
        for (int64_t done = 0; done < size;) {
          const ssize_t moved = move(static_cast<char*>(start) + done, size - done);
          if (moved == 0 || (moved < 0 && errno != EINTR)) throw failure();
          if (moved > 0) done += moved;
        }
      }
    }
    reply();
  }

  std::string reply() {
    std::optional<std::string> line = runner_->channel().receive(INFINITY);
    if (!line) throw failure();
    return *std::move(line);
  }

  Error failure() {
    const int status = runner_->wait(/*timeout_seconds=*/5).value_or(0);
    if (status < 0) return Error("IREE's runtime died: {}", strsignal(-status));
    // The exception follows the traceback's indented lines.
    for (const std::string& line : split(runner_->output(), "\n")) {
      if (line[0] != ' ' && !line.starts_with("Traceback")) {
        return Error("IREE's runtime failed: {}", line);
      }
    }
    return Error("IREE's runtime ended with status {}", status);
  }

  std::array<View, 3> views_;
  Descriptor data_;
  std::optional<Child> runner_;
  DistinctOperands host_;
  bool weights_changed_ = false;
};

}  // namespace

std::optional<IreePackage> find_iree_runtime(const Path& python) {
  constexpr std::string_view kScript =
      "from iree._runtime_libs import _runtime, version\n"
      "print(version.VERSION or 'unknown', _runtime.__file__, sep='\\n')";
  const Finished answer = run_program({python_command(python, kScript)}, 60);
  const std::vector<std::string> lines = split(answer.output, "\n");  // Warnings may come first.
  if (answer.status != 0 || lines.size() < 2) return std::nullopt;
  return IreePackage{lines[lines.size() - 2], lines.back()};
}

std::unique_ptr<Gemm> start_iree_runner(const IreeRuntime& runtime, const Path& module,
                                        const Problem& problem) {
  return std::make_unique<IreeGemm>(runtime, module, problem);
}

}  // namespace kb
