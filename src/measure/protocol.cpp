#include "measure/protocol.h"

#include <nlohmann/json.hpp>

#include "problems/fields.h"

namespace kb {

using Json = nlohmann::json;

namespace {

// Each type lists its fields once, for both directions.
// The plain product. The settings beyond it travel as their text.
void fields(Problem& x, auto field) {
  Dtype dtype = x.dtype();
  Dtype result = x.result();
  field("m", x.m);
  field("n", x.n);
  field("k", x.k);
  field("dtype", dtype);
  field("result", result);
  field("trans_a", x.a.transposed);
  field("trans_b", x.b.transposed);
  field("batch", x.batch);
  field("epilogue", x.epilogue);
  x.set_dtype(dtype, result == accumulator_of(dtype));
  for (const Field& setting : problem_settings()) {
    std::string text = setting.text(x);
    field(std::string(setting.key).c_str(), text);
    setting.parse(text, x);
  }
}

void fields(Request& x, auto field) {
  field("kind", x.kind);
  field("version", x.version);
  field("backend", x.backend);
  field("keys", x.setup.keys);
  field("target", x.setup.target);
  field("device", x.setup.device);
  field("threads", x.setup.threads);
  field("dump_dir", x.setup.dump_dir);
  field("iree_flags", x.setup.iree_flags);
  field("problems", x.problems);
  field("seed", x.seed);
  bool is_cold = x.setup.cache == Cache::cold;
  bool has_cold_weights = x.setup.cache == Cache::weights;
  field("cold_cache", is_cold);
  field("cold_weights", has_cold_weights);
  x.setup.cache = is_cold ? Cache::cold : has_cold_weights ? Cache::weights : Cache::hot;
  field("seconds", x.seconds);
  field("turn_seconds", x.turn_seconds);
  field("thorough", x.thorough);
}

void fields(Sample& x, auto field) {
  field("seconds", x.seconds);
  field("lost_share", x.lost_share);
  field("calls", x.calls);
  field("probed_threads", x.threads);
  field("issue_width", x.issue_width);
  field("cycle_seconds", x.cycle_seconds);
  field("core_latency", x.core_latency);
}

void fields(Reply& x, auto field) {
  field("status", x.status);
  field("note", x.note);
  field("backend_hash", x.backend.code_hash);
  field("details", x.backend.details);
  field("libraries", x.backend.libraries);
  field("features", x.backend.features);
  field("peaks", x.peaks);
  field("kernel", x.kernel);
  field("code_hash", x.code_hash);
  field("pool_bytes", x.pool_bytes);
  fields(x.sample, field);
  field("more_samples", x.more_samples);
  field("rms_error", x.rms_error);
  field("checking_seconds", x.checking_seconds);
}

template <class Message>
Json json_of(Message message) {
  Json json;
  fields(message, [&](const char* name, const auto& value) { json[name] = value; });
  return json;
}

template <class Message>
Message message_from(const Json& json) {
  Message message;
  fields(message, [&](const char* name, auto& value) {
    if (json.contains(name)) json[name].get_to(value);
  });
  return message;
}

std::string line_of(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

template <class Message>
Message decode(const std::string& line) try {
  return message_from<Message>(Json::parse(line));
} catch (const Json::exception& failure) {
  throw Error("a garbled message between kernel-bench and its worker: {}", failure.what());
}

}  // namespace

// The JSON library finds these by argument-dependent lookup.
static void to_json(Json& json, Dtype dtype) { json = name_of(dtype); }
static void from_json(const Json& json, Dtype& dtype) {
  dtype = find_dtype(json.get<std::string>()).value();
}
static void to_json(Json& json, const EpilogueStep& step) { json = to_string(Epilogue{step}); }
static void from_json(const Json& json, EpilogueStep& step) {
  step = parse_epilogue(json.get<std::string>()).at(0);
}
static void to_json(Json& json, const Problem& problem) { json = json_of(problem); }
static void from_json(const Json& json, Problem& problem) { problem = message_from<Problem>(json); }
static void to_json(Json& json, const Sample& sample) { json = json_of(sample); }
static void from_json(const Json& json, Sample& sample) { sample = message_from<Sample>(json); }

std::string encode(const Request& request) { return line_of(json_of(request)); }
std::string encode(const Reply& reply) { return line_of(json_of(reply)); }
Request decode_request(const std::string& line) { return decode<Request>(line); }
Reply decode_reply(const std::string& line) { return decode<Reply>(line); }

}  // namespace kb
