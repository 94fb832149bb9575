#include "sweep/confirm.h"

#include <algorithm>
#include <cstdlib>

#include "history/kept_code.h"
#include "records/identity.h"
#include "support/process.h"

namespace kb {
namespace {

// The part's session, narrowed to the suspects that are still open, and stored nowhere.
Session session_for(const std::vector<Suspect*>& suspects, const SweepPart& part,
                    std::vector<BackendSpec> backends, const Budget& budget) {
  Session session{.backends = std::move(backends),
                  .settings = part.session.settings,
                  .budget_seconds = budget.seconds_left()};
  for (const Suspect* suspect : suspects) {
    session.selected.positions.push_back(std::ssize(session.selected.entries));
    session.selected.entries.push_back(suspect->rows.new_row->entry);
  }
  return session;
}

Suspect& suspect_behind(const ResultRow& row, const std::vector<Suspect*>& suspects) {
  return **std::ranges::find(suspects, identity_of(row),
                             [](const Suspect* one) { return identity_of(*one->rows.new_row); });
}

bool has_failed(Suspect& suspect, const ResultRow& row) {
  if (row.status == Status::ok) return false;
  suspect.failure = fmt::format("{} when measured again: {}", name_of(row.status), row.note);
  return true;
}

void take_evidence(Suspect& suspect, Verdict verdict, const Estimate& change,
                   std::string evidence) {
  suspect.judgement.verdict = verdict;
  suspect.judgement.change = change;
  suspect.judgement.evidence = std::move(evidence);
}

// The baseline's backend, with the kept copies in place of its program and libraries.
BackendSpec kept_backend(const RunRecord::Code& code, const Path& folder,
                         const std::string& target) {
  BackendSpec spec = parse_backends({code.spec}, target).front();
  const auto copy_of = [&](const Path& file) { return (folder / file.filename()).string(); };
  spec.label += " (baseline)";
  spec.executable = copy_of(code.executable);
  for (const char* key : {"lib", "source"}) {
    if (spec.keys.contains(key) && !code.libraries.empty()) {
      spec.keys[key] = copy_of(code.libraries.front());
    }
  }
  const char* const inherited = std::getenv("LD_LIBRARY_PATH");
  std::string search_path = inherited != nullptr ? inherited : "";
  constexpr std::string_view kSetting = "LD_LIBRARY_PATH=";
  for (const std::string& setting : spec.environment) {
    if (setting.starts_with(kSetting)) search_path = setting.substr(kSetting.size());
  }
  spec.environment.push_back(fmt::format("{}{}{}{}", kSetting, folder.string(),
                                         search_path.empty() ? "" : ":", search_path));
  return spec;
}

void pair_with_baseline(const std::vector<Suspect*>& suspects, const SweepPart& part,
                        const BackendSpec& then, const BackendSpec& now, const Budget& budget) {
  Session session = session_for(suspects, part, {then, now}, budget);
  session.settings.is_gate = true;
  const SessionResult result = run_session(session);
  for (size_t i = 1; i < result.rows.size(); i += 2) {
    const ResultRow& kept = result.rows[i - 1];
    const ResultRow& row = result.rows[i];
    Suspect& suspect = suspect_behind(row, suspects);
    const ResultRow& baseline = *suspect.rows.old_row;
    const std::optional<Estimate> speedup = row.speedup_estimate();
    // The copy may not be what ran, as when the loader prefers the installed library.
    if (has_failed(suspect, row) || !speedup || !row.verdict ||
        kept.code_hash != baseline.code_hash) {
      continue;
    }
    // A copy that has slowed as well, as by loading a newer system library, proves nothing.
    if (row.verdict != Verdict::slower &&
        change_between(baseline, kept).judged.percent() > part.threshold_percent()) {
      continue;
    }
    suspect.was_paired = true;
    take_evidence(suspect, *row.verdict, -*speedup, "paired with the baseline's code");
  }
}

// A measurement within the threshold clears a suspect, and a second verdict of slower confirms it.
// An inconclusive one does not undo a first.
void measure_alone(std::vector<Suspect*> suspects, const SweepPart& part,
                   const BackendSpec& backend, const Budget& budget) {
  constexpr int kMostTimes = 4;
  const int64_t judged_together = std::ssize(suspects);
  for (int times = 2; times <= kMostTimes && !suspects.empty() && !budget.is_spent(); ++times) {
    for (const ResultRow& row : run_session(session_for(suspects, part, {backend}, budget)).rows) {
      Suspect& suspect = suspect_behind(row, suspects);
      if (has_failed(suspect, row)) {
        std::erase(suspects, &suspect);
        continue;
      }
      const Change change = change_between(*suspect.rows.old_row, row);
      const Verdict verdict = change.verdict(part.threshold_percent(), judged_together);
      const bool was_slower = suspect.judgement.verdict == Verdict::slower;
      const bool is_settled = change.judged.percent() <= part.threshold_percent() ||
                              (was_slower && verdict == Verdict::slower);
      suspect.judgement.evidence = fmt::format("measured {} times", times);
      if (is_settled || !was_slower) {
        take_evidence(suspect, verdict, change.judged, suspect.judgement.evidence);
      }
      if (is_settled) std::erase(suspects, &suspect);
    }
  }
}

}  // namespace

Budget::Budget(std::optional<double> minutes) {
  if (minutes) end_ = monotonic_seconds() + 60 * *minutes;
}

std::optional<double> Budget::seconds_left() const {
  return end_ ? std::optional(*end_ - monotonic_seconds()) : std::nullopt;
}

void confirm_suspects(const std::vector<Suspect*>& suspects, const SweepPart& part, size_t backend,
                      const History& history, const Baseline::Origin& origin,
                      const Budget& budget) {
  const BackendSpec& spec = part.session.backends[backend];
  std::vector<Suspect*> changed;
  for (Suspect* suspect : suspects) {
    // The same code would only take turns with itself, and hide a change outside it.
    if (suspect->code_changed) changed.push_back(suspect);
  }
  const std::optional<Path> kept = kept_code_folder(history, origin.code);
  if (kept && !changed.empty() && !budget.is_spent()) {
    try {
      pair_with_baseline(changed, part,
                         kept_backend(origin.code, *kept, part.session.settings.setup.target), spec,
                         budget);
    } catch (const Error&) {
      // The copies no longer load, as after a system upgrade. The summary says what was not paired.
    }
  }
  std::vector<Suspect*> rest = suspects;
  std::erase_if(rest, [](const Suspect* one) { return one->was_paired || !one->failure.empty(); });
  measure_alone(rest, part, spec, budget);
}

}  // namespace kb
