#include "sweep/confirm.h"

#include <algorithm>
#include <cstdlib>

#include "analysis/kept_code.h"
#include "support/process.h"

namespace kb {
namespace {

using State = Suspect::State;

// The part's session, narrowed to the suspects that are still open, and stored nowhere.
Session session_for(const std::vector<Suspect*>& suspects, const SweepPart& part,
                    std::vector<BackendSpec> backends, const Budget& budget) {
  Session session{.backends = std::move(backends),
                  .settings = part.session.settings,
                  .budget_seconds = budget.seconds_left()};
  for (const Suspect* suspect : suspects) {
    session.selected.positions.push_back(std::ssize(session.selected.entries));
    session.selected.entries.push_back(suspect->diff.new_row->entry);
  }
  return session;
}

Suspect& suspect_behind(const ResultRow& row, const std::vector<Suspect*>& suspects) {
  return **std::ranges::find(suspects, row.entry.problem,
                             [](const Suspect* one) { return one->diff.new_row->entry.problem; });
}

void take_figure(Suspect& suspect, const Change& change, std::string evidence) {
  suspect.percent = change.judged().percent();
  suspect.low_percent = change.low_percent();
  suspect.high_percent = change.high_percent();
  suspect.undoubted_percent = change.least().percent();
  suspect.evidence = std::move(evidence);
}

void take_failure(Suspect& suspect, const ResultRow& row) {
  suspect.state = State::failed;
  suspect.evidence = fmt::format("{} when measured again: {}", name_of(row.status), row.note);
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
  session.settings.fail_if_slower = part.threshold_percent;
  const SessionResult result = run_session(session);
  for (size_t i = 1; i < result.rows.size(); i += 2) {
    const ResultRow& kept = result.rows[i - 1];
    const ResultRow& row = result.rows[i];
    Suspect& suspect = suspect_behind(row, suspects);
    if (row.status != Status::ok) take_failure(suspect, row);
    // A copy may fail to stand in, as when the loader prefers the installed library.
    if (!row.speedup || kept.code_hash != suspect.diff.old_row->code_hash) continue;
    const auto percent = [](double speedup) { return 100 * (1 / speedup - 1); };
    suspect.was_paired = true;
    suspect.percent = percent(*row.speedup);
    suspect.low_percent = percent(row.speedup_high.value_or(*row.speedup));
    suspect.high_percent = percent(row.speedup_low.value_or(*row.speedup));
    suspect.evidence = "paired with the baseline's code";
    suspect.state = std::ranges::count(result.slower, i) > 0       ? State::slower
                    : std::ranges::count(result.unresolved, i) > 0 ? State::unresolved
                                                                   : State::cleared;
  }
}

// A slowdown must show in two measurements. One that falls within the threshold clears it.
void measure_alone(std::vector<Suspect*> suspects, const SweepPart& part,
                   const BackendSpec& backend, const Budget& budget) {
  constexpr int kMostRounds = 3;
  const std::vector<Suspect*> all = suspects;
  const auto was_slower = [](const Suspect* suspect) {
    return suspect->diff.verdict == Verdict::slower;
  };
  for (int round = 1; round <= kMostRounds && !suspects.empty() && !budget.is_spent(); ++round) {
    for (const ResultRow& row : run_session(session_for(suspects, part, {backend}, budget)).rows) {
      Suspect& suspect = suspect_behind(row, suspects);
      if (row.status != Status::ok) {
        take_failure(suspect, row);
        continue;
      }
      const Change change = change_between(*suspect.diff.old_row, row);
      take_figure(suspect, change, fmt::format("measured {} times", round + 1));
      if (suspect.percent <= part.threshold_percent) {
        suspect.state = State::cleared;
      } else if (change.verdict(part.threshold_percent, std::ssize(all)) == Verdict::slower) {
        if (was_slower(&suspect)) suspect.state = State::slower;
        suspect.diff.verdict = Verdict::slower;
      }
    }
    std::erase_if(suspects,
                  [](const Suspect* suspect) { return suspect->state != State::unresolved; });
  }
  for (Suspect* suspect : suspects) {
    // A noisy baseline would otherwise put the same unchanged code in every night's mail.
    const bool is_no_news = !suspect->code_changed && suspect->low_percent <= 0 &&
                            suspect->undoubted_percent <= 2 * part.threshold_percent;
    if (was_slower(suspect)) {  // Nothing has contradicted it.
      suspect->state = State::slower;
    } else if (suspect->percent <= part.threshold_percent || is_no_news) {
      suspect->state = State::cleared;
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
    take_figure(*suspect, suspect->diff.change.value(), "measured once, for lack of time");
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
  std::erase_if(rest,
                [](const Suspect* one) { return one->was_paired || one->state == State::failed; });
  measure_alone(rest, part, spec, budget);
}

}  // namespace kb
