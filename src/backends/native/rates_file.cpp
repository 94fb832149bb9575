#include "backends/native/rates_file.h"

#include "machine/machine.h"
#include "support/embedded.h"
#include "support/error.h"
#include "support/text.h"
#include "support/toml.h"

namespace kb {

std::span<const EmbeddedFile> default_rate_files();

namespace native {
namespace {

using namespace gemm;

constexpr int64_t kRatesVersion = 1;

template <class Rates>
struct RateField {
  std::string_view name;
  double Rates::*member;
  std::string_view former_name;  // In files stored by earlier versions.
};

constexpr RateField<MachineRates> kMachineFields[] = {
    {"gigahertz", &MachineRates::gigahertz},
    {"fork_cycles", &MachineRates::fork_cycles},
    {"l2", &MachineRates::l2},
    {"last_level", &MachineRates::last_level},
    {"memory", &MachineRates::memory},
    {"memory_total", &MachineRates::memory_total},
};

constexpr RateField<FamilyRates> kFamilyFields[] = {
    {"wide", &FamilyRates::wide},
    {"skinny", &FamilyRates::skinny},
    {"dot", &FamilyRates::dot},
    {"axpy", &FamilyRates::axpy},
    {"prepacked", &FamilyRates::prepacked},
    {"copy", &FamilyRates::copy},
    {"transpose", &FamilyRates::transpose, "turn"},
    {"interleave", &FamilyRates::interleave, "interlace"},
    {"merge", &FamilyRates::merge},
};

const toml::table& table_at(const toml::node& node, std::string_view name) {
  if (!node.is_table()) throw Error("line {}: {} must be a table", node.source().begin.line, name);
  return *node.as_table();
}

// A rate that the table lacks keeps its value, so files from before that rate existed still serve.
template <class Rates, size_t Count>
void read_rates(const toml::table& table, const RateField<Rates> (&fields)[Count], Rates& rates) {
  for (const auto& [name, member, former_name] : fields) {
    const toml::node* node =
        table.get(table.contains(name) || former_name.empty() ? name : former_name);
    if (node == nullptr) continue;
    const double value = node->value_or(0.0);
    if (!(value >= 1e-9 && value <= 1e12)) {
      throw Error("line {}: {} must be a positive number", node->source().begin.line, name);
    }
    rates.*member = value;
  }
}

void read_rates_text(std::string_view text, CostModel& model) {
  toml::table file;
  try {
    file = parse_toml(text);
  } catch (const toml::parse_error& error) {
    throw Error("line {}: {}", error.source().begin.line, error.description());
  }
  const int64_t version = file["version"].value_or(int64_t{0});
  if (version < 1) throw Error("it does not begin with `version = {}`", kRatesVersion);
  if (version > kRatesVersion) throw Error("version {} needs a newer kernel-bench", version);

  if (const toml::node* machine = file.get("machine")) {
    read_rates(table_at(*machine, "machine"), kMachineFields, model.machine);
  }
  if (const toml::node* kernels = file.get("kernels")) {
    for (const auto& [key, node] : table_at(*kernels, "kernels")) {
      const std::string name(key.str());
      FamilyRates rates = model.rates_of(name);
      read_rates(table_at(node, name), kFamilyFields, rates);
      model.families[name] = rates;
    }
  }
}

template <class Rates, size_t Count>
std::vector<std::string> assignments(const RateField<Rates> (&fields)[Count], const Rates& rates) {
  std::vector<std::string> texts;
  for (const RateField<Rates>& field : fields) {
    const double rate = rates.*field.member;
    texts.push_back(rate < 100 ? fmt::format("{} = {:.3g}", field.name, rate)
                               : fmt::format("{} = {:.0f}", field.name, rate));
  }
  return texts;
}

}  // namespace

CostModel default_cost_model(int threads) {
  const Machine& machine = this_machine();
  const size_t cpus = std::min<size_t>(threads, machine.cpus.size());
  CostModel model = {.families = {{"default", {}}},
                     .l1_bytes = machine.l1_bytes,
                     .l2_bytes = machine.l2_bytes,
                     .last_level_bytes = machine.last_level_of_first[cpus - 1]};
  read_rates_text(default_rate_files().front().text, model);
  return model;
}

CostModel load_cost_model(int threads) {
  CostModel model = default_cost_model(threads);
  if (!is_calibrated()) return model;
  const std::string text = read_file(calibration_path());
  try {
    read_rates_text(text, model);
  } catch (const Error& error) {
    throw Error("{}: {}; `kernel-bench calibrate` writes it anew", calibration_path().string(),
                error.what());
  }
  return model;
}

Path calibration_path() {
  return state_directory() / fmt::format("rates-{}.toml", this_machine().fingerprint);
}

bool is_calibrated() {
  std::error_code unreachable;
  return std::filesystem::exists(calibration_path(), unreachable);
}

std::string rates_text(const CostModel& model) {
  std::string text = fmt::format("version = {}\n\n[machine]\n{}\n\n[kernels]\n", kRatesVersion,
                                 join(assignments(kMachineFields, model.machine), "\n"));
  for (const auto& [name, rates] : model.families) {
    text += fmt::format("{} = {{ {} }}\n", name, join(assignments(kFamilyFields, rates), ", "));
  }
  return text;
}

}  // namespace native
}  // namespace kb
