#include "measure/serve.h"

#include <fcntl.h>
#include <sys/resource.h>

#include <cmath>
#include <fstream>
#include <optional>

#include "backends/registry.h"
#include "check/checked_gemm.h"
#include "machine/machine.h"
#include "measure/control.h"
#include "measure/protocol.h"
#include "measure/timer.h"
#include "support/process.h"
#include "support/text.h"

namespace kb {
namespace {

class Server {
 public:
  Reply answer(const Request& request) {
    const double before = checked_ ? checked_->checking_seconds() : 0;
    Reply reply = serve(request);
    if (checked_) reply.checking_seconds = checked_->checking_seconds() - before;
    return reply;
  }

 private:
  Reply serve(const Request& request) {
    using Kind = Request::Kind;
    if (request.version != kProtocolVersion) {
      throw Error("this build speaks worker protocol {}, not {}", kProtocolVersion,
                  request.version);
    }
    switch (request.kind) {
      case Kind::describe:
        return describe(request);
      case Kind::precompile:
        confine_to(this_machine().cpus);
        backend_->precompile(request.problems);
        return {};
      case Kind::measure_peaks:
        return measure_peaks(request);
      case Kind::prepare:
        return prepare(request);
      case Kind::prepare_control:
        return prepare_control(request);
      case Kind::first_call:
        return first_call();
      case Kind::sample:
        return take_turn(request);
      case Kind::last_call:
        return checked_call(&CheckedGemm::last_call);
    }
    throw Error("this build does not know request {}", static_cast<int>(request.kind));
  }

  void take_cpus(int threads) {
    cpus_ = cpus_for(threads);
    confine_to(cpus_);  // Undoes libgomp's pin, which other libraries' threads would inherit.
  }

  Backend& open(const Request& request) {
    take_cpus(request.setup.threads);
    backend_ = find_backend_kind(request.backend).make(request.setup);
    return *backend_;
  }

  Reply describe(const Request& request) {
    BackendFacts facts = open(request).describe();
    facts.features.insert(feature::kColdWeights);
    return {.backend = facts};
  }

  Reply measure_peaks(const Request& request) {
    Backend& backend = open(request);
    LostTimeWatch watch(cpus_);
    watch.begin(true);
    const double start = monotonic_seconds();
    const Peaks peaks = backend.measure_peaks();
    const double seconds = monotonic_seconds() - start;
    return {.peaks = to_json_text(peaks), .sample = {seconds, watch.end().seconds / seconds}};
  }

  Reply prepare(const Request& request) {
    const Problem& problem = request.problems.at(0);
    gemm_ = open(request).prepare(problem);
    const Cache cache = request.setup.cache;
    const Eviction eviction{cache, cache == Cache::hot ? 0 : backend_->last_level_cache_bytes()};
    checked_.emplace(
        problem, *gemm_,
        CheckedGemm::Settings{request.backend, request.seed, cpus_, eviction, request.thorough});
    timer_.emplace([this](int64_t calls) { return checked_->run(calls); },
                   request.setup.target == "host_cpu" ? request.setup.threads : 0);
    return {.note = join_notes(gemm_->facts.note, checked_->note_on_operands()),
            .kernel = gemm_->facts.kernel,
            .code_hash = gemm_->facts.code_hash,
            .pool_bytes = checked_->pool_bytes()};
  }

  Reply prepare_control(const Request& request) {
    take_cpus(request.setup.threads);
    gemm_ = Control(request.problems.at(0), request.setup.threads, request.setup.cache).prepare();
    timer_.emplace([this](int64_t calls) { return gemm_->run(calls); }, request.setup.threads);
    timer_->settle_threads();
    return {};
  }

  Reply checked_call(CheckedGemm::Outcome (CheckedGemm::*call)(const CheckedGemm::TimedCall&)) {
    Sample timed;
    const auto [rms_error, note] = (*checked_.*call)([&] {
      timed = timer_->time_one_call();
      return timed.seconds;
    });
    return {.note = note, .sample = timed, .rms_error = rms_error};
  }

  Reply first_call() {
    Reply reply = checked_call(&CheckedGemm::first_call);
    timer_->settle_threads();  // Most libraries start theirs in the first call.
    return reply;
  }

  Reply take_turn(const Request& request) {
    if (checked_) checked_->between_turns();
    const std::vector<Sample> samples = timer_->take_turn(request.seconds, request.turn_seconds);
    return {.sample = samples.front(), .more_samples = {samples.begin() + 1, samples.end()}};
  }

  std::span<const int> cpus_;
  std::unique_ptr<Backend> backend_;
  std::unique_ptr<Gemm> gemm_;
  std::optional<CheckedGemm> checked_;  // The control is not checked.
  std::optional<Timer> timer_;
};

Reply answer_or_explain(Server& server, const std::string& line) {
  try {
    return server.answer(decode_request(line));
  } catch (const WrongResult& fault) {
    return {Status::wrong, fault.what()};
  } catch (const Unsupported& reason) {
    return {.status = Status::unsupported, .note = reason.what(), .code_hash = reason.code_hash};
  } catch (const OutOfMemory& shortage) {
    return {Status::unsupported,
            fmt::format("needs {} of memory; {} is available", format_bytes(shortage.bytes),
                        format_bytes(available_memory()))};
  } catch (const std::bad_alloc&) {
    return {Status::error, "out of memory"};
  } catch (const std::exception& failure) {
    return {Status::error, failure.what()};
  }
}

}  // namespace

void serve_requests() {
  if (fcntl(Channel::kChildDescriptor, F_SETFD, FD_CLOEXEC) != 0) {
    throw Error("a worker is started by kernel-bench itself");
  }
  // A crash is a row, not a core file; and if memory runs out, the kernel should pick us.
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  std::ofstream("/proc/self/oom_score_adj") << 1000;

  Channel supervisor{Descriptor(Channel::kChildDescriptor)};
  Server server;
  while (const std::optional<std::string> line = supervisor.receive(INFINITY)) {
    supervisor.send(encode(answer_or_explain(server, *line)));
  }
}

}  // namespace kb
