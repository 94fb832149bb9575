#include "records/provenance.h"

#include <nlohmann/json.hpp>

#include "records/stored_json.h"
#include "support/error.h"

namespace kb {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Machine, cpu_name, system, fingerprint, cpus, cores,
                                                l1_bytes, l2_bytes, last_level_bytes, memory_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Shard, part, parts, total_problems, selection_hash)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Provenance, command, started, finished, machine,
                                                hosts, build, settings, backends, shard,
                                                disturbances)

Path provenance_path(const Path& csv) {
  std::error_code ignored;  // results/latest.csv is a link, and the provenance lies by its target.
  const bool is_link = std::filesystem::is_symlink(csv, ignored);
  return (is_link ? std::filesystem::weakly_canonical(csv, ignored) : csv).string() + ".json";
}

void write_provenance(const Path& csv, const Provenance& provenance) {
  nlohmann::json content = provenance;
  if (provenance.peaks) content["peaks"] = nlohmann::json::parse(to_json_text(*provenance.peaks));
  write_stored_json(provenance_path(csv), std::move(content));
}

std::optional<Provenance> read_provenance(const Path& csv) {
  const Path path = provenance_path(csv);
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) return std::nullopt;
  Provenance provenance;
  read_stored_json(path, [&](const nlohmann::json& content) {
    content.get_to(provenance);
    if (content.contains("peaks")) provenance.peaks = peaks_from_json_text(content["peaks"].dump());
  });
  return provenance;
}

bool is_provenance_place_taken(const Path& csv) {
  const Path path = provenance_path(csv);
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) return false;
  if (!std::filesystem::is_regular_file(path, ignored)) return true;
  const std::string text = read_file(path);
  const auto content = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  return !text.empty() && !(content.contains("format_version") && content.contains("machine"));
}

std::string conflict_between(const Provenance& first, const Provenance& second) {
  const auto comparable = [](const Provenance& provenance) {
    Provenance::Facts facts = provenance.settings;
    for (const auto& [label, backend] : provenance.backends) {
      facts["the backends"] += (facts["the backends"].empty() ? "" : ", ") + label;
    }
    facts["the selection"] = provenance.shard.selection_hash;
    facts["the number of shards"] = std::to_string(provenance.shard.parts);
    return facts;
  };
  Provenance::Facts here = comparable(first);
  Provenance::Facts there = comparable(second);
  for (const auto& [name, value] : there) here.try_emplace(name);
  for (const auto& [name, value] : here) {
    if (value != there[name]) {
      return fmt::format("{} ('{}' against '{}')", name, value, there[name]);
    }
  }
  return {};
}

}  // namespace kb
