// Runs the trials that the search asks for, and says what they show.
#include <fmt/format.h>

#include <iostream>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "reports/formats.hpp"
#include "runner/repro/assessment.hpp"
#include "runner/repro/hunt.hpp"
#include "runner/repro/trial_runner.hpp"
#include "runner/supervisor/setup.hpp"

namespace gpuqual::repro {
namespace {

constexpr Seconds kDefaultBudget = 10min;
constexpr const char* kRecordName = "repro.json";
constexpr const char* kTextName = "repro.txt";
constexpr const char* kPageName = "repro.html";

std::filesystem::path claim_folder(const std::optional<std::filesystem::path>& asked_for) {
  if (!asked_for) return make_temporary_folder();
  if (exists(*asked_for / kRecordName)) {
    throw std::runtime_error(asked_for->string() + " already holds a hunt; choose another folder");
  }
  create_folder(*asked_for);
  return *asked_for;
}

void save(const Hunt& hunt, const std::filesystem::path& folder) {
  write_whole(folder / kRecordName, [&](std::ostream& out) { out << conclusion_json(hunt); });
  write_whole(folder / kTextName, [&](std::ostream& out) { out << conclusion_text(hunt); });
  write_whole(folder / kPageName, [&](std::ostream& out) { write_conclusion_page(hunt, out); });
}

void announce(const Hunt& hunt, Seconds budget) {
  const auto names = texts_of(hunt.subjects, [&](const Subject& subject) {
    return subject.check.empty() ? shell_command(hunt.request.command) : subject.check;
  });
  std::cout << printable(fmt::format("gpuqual {}: repeating {} for at most {:g} s\n",
                                     GPUQUAL_VERSION, join_at_most(names, 4), budget.count()));
  if (const auto node = current_virtual_node()) std::cout << rehearsal_notice(node->name) << '\n';
  std::cout << std::flush;
}

void show_last_trial(const Hunt& hunt) {
  const Trial& trial = hunt.trials.back();
  const std::string check = hunt.subjects.size() > 1 ? trial.conditions.check + ", " : "";
  std::string detail = first_line(trial.message);
  if (detail.empty() && trial.idle_inside >= kNotableIdle) {
    detail = fmt::format("the GPU was idle for {:.1f} s inside it", trial.idle_inside->count());
  }
  const std::string what = fmt::format("{:<48} {}", check + describe(trial.conditions), detail);
  std::cout << printable(fmt::format("{:>4}  {:<8}{:5.1f} s  {}", hunt.trials.size(),
                                     to_string(trial.status), trial.took.count(), trimmed(what)))
            << std::endl;
}

void pursue(Hunt& hunt, const std::filesystem::path& folder) {
  const Seconds budget = hunt.request.run.duration.value_or(kDefaultBudget);
  announce(hunt, budget);
  TrialRunner runner(hunt, folder, budget);
  try {
    while (const std::optional<Conditions> next = next_trial(hunt.subjects, hunt.trials)) {
      // The next trial may take the node down.
      hunt.cut_short = "the hunt never ended; its last trial was " + describe_with_check(*next);
      save(hunt, folder);
      hunt.trials.push_back(runner.run(*next));
      show_last_trial(hunt);
    }
    hunt.cut_short.reset();
  } catch (const HuntOver& over) {
    hunt.cut_short = over.what();
  } catch (const std::system_error& error) {
    // A full disk must not cost what the trials so far have shown.
    if (hunt.trials.empty()) throw;
    hunt.cut_short = error.what();
  }
}

}  // namespace

int hunt_down(const HuntRequest& request) {
  catch_interrupts();
  const auto inventory = [&] {
    MonitorLink monitor;
    return inventory_or_reason(monitor, request.site);
  };
  Hunt hunt = prepare_hunt(request, inventory());
  const std::filesystem::path folder = claim_folder(request.run.out);
  try {
    if (!hunt.subjects.empty()) pursue(hunt, folder);
  } catch (const std::exception&) {
    if (!hunt.trials.empty()) throw;
    for (const char* name : {kRecordName, kTextName, kPageName})
      std::filesystem::remove(folder / name);
    if (!request.run.out) std::filesystem::remove_all(folder);
    throw;
  }
  std::cout << '\n' << conclusion_text(hunt);
  save(hunt, folder);
  // Without --out, only a hunt that has something to look into leaves files behind.
  const bool kept_unfinished = hunt.unfinished && hunt.unfinished->folder;
  if (request.run.out || symptom_of(hunt.trials) || hunt.lost_gpu || kept_unfinished) {
    std::cout << "Logs and evidence: " << folder.string() << '\n';
  } else {
    std::filesystem::remove_all(folder);
  }
  return exit_code(hunt);
}

}  // namespace gpuqual::repro
