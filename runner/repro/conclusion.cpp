// What a hunt has found, for people and as repro.json.
#include <fmt/format.h>

#include <algorithm>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "reports/formats.hpp"
#include "runner/repro/assessment.hpp"
#include "runner/repro/attempt.hpp"
#include "runner/repro/hunt.hpp"
#include "runner/repro/leads.hpp"
#include "runner/repro/untried.hpp"

namespace gpuqual::repro {
namespace {

Tally overall(const Trials& trials) {
  return tally(trials, [](const Conditions&) { return true; });
}

// Whether finding no failure is an answer.
bool is_exhaustive(const Hunt& hunt) {
  return !hunt.unfinished && untried_conditions(hunt.subjects, hunt.trials).empty();
}

std::string counts(const Tally& tally) {
  return fmt::format("{} of {}", tally.failures, tally.trials);
}

// "XNACK on", "after idle"
std::vector<std::string> needs_in_words(const Assessment& assessment) {
  std::vector<std::string> words;
  for (const Factor factor : assessment.needs()) {
    const bool after_idle = factor == Factor::kIdle && assessment.smallest.idle > 0s;
    words.push_back(after_idle ? "after idle" : describe(assessment.smallest, factor));
  }
  return words;
}

// "7 of 10 with XNACK on after 6 s idle; 0 of 10 otherwise"
std::string headline(const Assessment& assessment, const Trials& trials) {
  const std::vector<Factor> needs = assessment.needs();
  std::string text = counts(assessment.tally);
  if (needs.empty()) return fmt::format("{} ({})", text, describe(assessment.smallest));
  for (const Factor factor : needs) {
    const std::string value = describe(assessment.smallest, factor);
    text += (factor == Factor::kGpu ? " on " : value.starts_with("after") ? " " : " with ") + value;
  }
  return fmt::format("{}; {} otherwise", text, counts(assessment.otherwise(trials)));
}

// The hunt cannot take away the idle time that a command has by itself.
std::string idle_inside_caveat(const Assessment& assessment, const Trials& trials) {
  // A hung GPU can look idle too, so a hang speaks only where no trial has ended by itself.
  std::optional<std::pair<bool, Seconds>> longest;
  for (const Trial& trial : trials) {
    if (!trial.idle_inside) continue;
    const std::pair own(trial.status != Status::kHang, *trial.idle_inside);
    if (!longest || own > *longest) longest = own;
  }
  if (assessment.smallest.idle > 0s || !longest || longest->second < kNotableIdle) return "";
  return fmt::format(
      "\nIdle time is not ruled out: inside the command, the GPU was idle for up to {:.1f} s",
      longest->second.count());
}

// "XNACK on (p = 0.02)"
std::vector<std::string> likely_in_words(const Assessment& assessment) {
  return texts_of(likely_contrasts(assessment), [&](const Contrast& contrast) {
    return fmt::format("{} (p = {:.2g})", describe(assessment.smallest, contrast.factor),
                       contrast.chance);
  });
}

std::string claim(const Assessment& assessment, const Trials& trials) {
  const std::vector<Contrast> likely = likely_contrasts(assessment);
  std::vector<std::string> open;
  for (const Contrast& contrast : assessment.contrasts) {
    if (contrast.effect == Effect::kUndecided &&
        std::ranges::count(likely, contrast.factor, &Contrast::factor) == 0) {
      open.emplace_back(to_string(contrast.factor));
    }
  }
  std::string caveat = open.empty() ? "" : "; too few trials to tell of " + join(open);
  const std::vector<std::string> needs = needs_in_words(assessment);
  if (!likely.empty()) {
    const std::string probable = join(likely_in_words(assessment));
    if (needs.empty())
      return "Probably: " + probable + "; too few trials to be sure" +
             (open.empty() ? "" : ", or to tell of " + join(open));
    caveat = "; probably also " + probable + caveat;
  }
  if (needs.empty()) {
    return "No cause is claimed" +
           (open.empty() ? "; it needs none of the conditions that could be varied" : caveat);
  }
  const bool only_then = assessment.otherwise(trials).failures == 0;
  return (only_then ? "Isolated: " : "Likelier, but also seen otherwise: ") + join(needs) + caveat;
}

const char* effect_name(Effect effect) {
  constexpr std::array kNames = {"undecided", "fails less often", "still fails",
                                 "could not be tried"};
  return kNames.at(static_cast<size_t>(effect));
}

// Of several GPUs, only those that were tried.
std::string change_in_words(const Contrast& contrast, const Trials& trials) {
  if (contrast.others.size() == 1) return describe(contrast.others.front(), contrast.factor);
  std::vector<std::string> tried;
  for (const Conditions& other : contrast.others) {
    const Tally own = tally(trials, other);
    if (own.trials == 0) continue;
    tried.push_back(describe(other, contrast.factor) + (own.failures > 0 ? " (failed)" : ""));
  }
  return tried.empty() ? "another GPU" : join(tried);
}

// In the order of their first trials.
std::vector<Conditions> conditions_tried(const Trials& trials) {
  std::vector<Conditions> distinct;
  for (const Trial& trial : trials) {
    if (std::ranges::find(distinct, trial.conditions) != distinct.end()) continue;
    distinct.push_back(trial.conditions);
  }
  return distinct;
}

std::string table_row(const Tally& tally, const std::string& label,
                      const std::string& remark = "") {
  return fmt::format("  {:>10}  {}{}\n", counts(tally), label, remark);
}

std::string contrast_table(const Assessment& assessment, const Trials& trials) {
  std::string table = table_row(assessment.tally, describe(assessment.smallest));
  for (const Contrast& contrast : assessment.contrasts) {
    const bool never = contrast.effect == Effect::kFailsLess && contrast.tally.failures == 0;
    std::string remark = fmt::format(": {}", never ? "never failed" : effect_name(contrast.effect));
    if (contrast.effect == Effect::kFailsLess)
      remark += fmt::format(" (p = {:.2g})", contrast.chance);
    table += table_row(contrast.tally, "but " + change_in_words(contrast, trials), remark);
  }
  for (const Conditions& tried : conditions_tried(trials)) {
    Conditions shorter = assessment.smallest;
    shorter.idle = tried.idle;
    if (tried != shorter || tried.idle == 0s || tried.idle >= assessment.smallest.idle) continue;
    table += table_row(tally(trials, tried), "but " + describe(tried, Factor::kIdle));
  }
  return table;
}

// The headline counts one mix of conditions, and the list of trials has others like it.
std::string other_trials_with_needs(const Assessment& assessment, const Trials& trials) {
  const Tally lacking = assessment.otherwise(trials);
  Tally rest = tally(
      trials, [&](const Conditions& other) { return other.check == assessment.smallest.check; });
  rest.failures -= assessment.tally.failures + lacking.failures;
  rest.trials -= assessment.tally.trials + lacking.trials;
  if (assessment.needs().empty() || rest.trials == 0) return "";
  return table_row(rest, "with " + join(needs_in_words(assessment)) + ", and any other change");
}

std::string workaround_lines(const Assessment& assessment) {
  std::string lines;
  for (const Workaround& workaround : workarounds_seen(assessment)) {
    lines += fmt::format("\n{} {} ({} failed with it)",
                         lines.empty() ? "Workaround:" : "        or:", workaround.setting,
                         counts(workaround.tally));
  }
  return lines;
}

// Without a GPU's name, if it has also failed without one and the GPU does not matter.
Conditions shortest_to_type(const Assessment& assessment, const Trials& trials) {
  Conditions any_gpu = assessment.smallest;
  any_gpu.gpu.reset();
  const std::vector<Factor> needs = assessment.needs();
  const bool needs_gpu = std::ranges::count(needs, Factor::kGpu) > 0;
  return !needs_gpu && tally(trials, any_gpu).failures > 0 ? any_gpu : assessment.smallest;
}

std::string reproduced_text(const Assessment& assessment, const Hunt& hunt) {
  const Trials& trials = hunt.trials;
  const Trial& example = *std::ranges::find_if(trials, [&](const Trial& trial) {
    return trial.conditions == assessment.smallest && trial.status == symptom_of(trials);
  });
  const std::string& check = assessment.smallest.check;
  return fmt::format(
      "Reproduced: {} in {}: {}\n{}\n{}\n\n{}\nTo reproduce it:\n  {}\n", to_string(example.status),
      check.empty() ? "the command" : check, first_line(example.message),
      claim(assessment, trials) + idle_inside_caveat(assessment, trials),
      headline(assessment, trials) + workaround_lines(assessment),
      contrast_table(assessment, trials) + other_trials_with_needs(assessment, trials),
      reproducing_command(shortest_to_type(assessment, trials), hunt));
}

std::string open_questions(const Hunt& hunt) {
  constexpr size_t kMostNamed = 12;
  std::string text;
  if (const std::optional<Trial>& trial = hunt.unfinished) {
    text += fmt::format("  Trial {} ({}) never ended: {}\n", hunt.trials.size() + 1,
                        describe_with_check(trial->conditions), trial->message);
  }
  const std::vector<std::string> untried = name_untried(hunt.subjects, hunt.trials);
  for (size_t i = 0; i < std::min(untried.size(), kMostNamed); ++i) {
    text += fmt::format("  {} was never tried\n", untried[i]);
  }
  if (untried.size() > kMostNamed) {
    text += fmt::format("  and {} more; repro.json has all\n", untried.size() - kMostNamed);
  }
  return text;
}

std::string not_reproduced_text(const Hunt& hunt) {
  const Trials& trials = hunt.trials;
  const Tally all = overall(trials);
  if (all.trials == 0) return "No answer: no trial could run to its end.\n" + open_questions(hunt);
  std::string text =
      is_exhaustive(hunt)
          ? fmt::format("Not reproduced: {} failed. A rarer failure is not ruled out.\n\n",
                        counts(all))
          : fmt::format("No answer: {} failed, but not everything was tried to its end.\n{}\n",
                        counts(all), open_questions(hunt));
  for (const Conditions& tried : conditions_tried(trials)) {
    const Tally own = tally(trials, tried);
    if (own.trials > 0) text += table_row(own, describe_with_check(tried));
  }
  return text;
}

std::vector<std::string> all_notes(const Hunt& hunt) {
  std::vector<std::string> notes(hunt.notes.begin(), hunt.notes.end());
  const std::optional<Status> symptom = symptom_of(hunt.trials);
  std::map<std::string, size_t> uncounted;
  for (const Trial& trial : hunt.trials) {
    if (trial.passed() || trial.status == symptom) continue;
    ++uncounted[fmt::format("{}: {}", to_string(trial.status), first_line(trial.message))];
  }
  for (const auto& [reason, number] : uncounted) {
    notes.push_back(fmt::format("{} not counted; {}", counted(number, "trial"), reason));
  }
  if (const Tally all = overall(hunt.trials);
      symptom == Status::kHang && all.failures == all.trials) {
    notes.emplace_back("no trial passed; if it is only slow and silent, give a longer --timeout");
  }
  return notes;
}

Json tally_json(const Tally& tally) {
  return {{"failures", tally.failures}, {"trials", tally.trials}};
}

Json workaround_json(const Workaround& workaround) {
  return {{"setting", workaround.setting}, {"counts", tally_json(workaround.tally)}};
}

Json conditions_json(const Conditions& conditions) {
  const bool is_check = !conditions.check.empty();
  return {{"check", is_check ? Json(conditions.check) : Json()},
          {"seed", is_check ? Json(conditions.seed) : Json()},
          {"gpu", conditions.gpu},
          {"xnack", conditions.xnack},
          {"idle_seconds", conditions.idle.count()},
          {"sdma_off", conditions.sdma_off},
          {"serialized", conditions.serialized},
          {"with_siblings", conditions.rivals.siblings},
          {"with_xnack_off", conditions.rivals.xnack_off}};
}

Json trial_json(const Trial& trial) {
  return {{"conditions", conditions_json(trial.conditions)},
          {"status", trial.status},
          {"message", trial.message},
          {"seconds", trial.took.count()},
          {"idle_inside_seconds", trial.idle_inside ? Json(trial.idle_inside->count()) : Json()},
          {"folder", trial.folder}};
}

Json assessment_json(const Assessment& assessment, const Hunt& hunt) {
  Json contrasts = Json::array();
  for (const Contrast& contrast : assessment.contrasts) {
    contrasts.push_back({{"factor", to_string(contrast.factor)},
                         {"change", change_in_words(contrast, hunt.trials)},
                         {"counts", tally_json(contrast.tally)},
                         {"p", contrast.chance},
                         {"effect", effect_name(contrast.effect)}});
  }
  return {{"status", symptom_of(hunt.trials)},
          {"summary", headline(assessment, hunt.trials)},
          {"needs", needs_in_words(assessment)},
          {"likely", likely_in_words(assessment)},
          {"workarounds", list_of<Json>(workarounds_seen(assessment), workaround_json)},
          {"conditions", conditions_json(assessment.smallest)},
          {"counts", tally_json(assessment.tally)},
          {"otherwise", tally_json(assessment.otherwise(hunt.trials))},
          {"contrasts", contrasts},
          {"command", reproducing_command(shortest_to_type(assessment, hunt.trials), hunt)}};
}

}  // namespace

int exit_code(const Hunt& hunt) {
  const Tally all = overall(hunt.trials);
  if (all.trials == 0) return exit_code(Verdict::kInconclusive);
  if (all.failures > 0 || hunt.lost_gpu) return exit_code(Verdict::kFail);
  return exit_code(is_exhaustive(hunt) ? Verdict::kPass : Verdict::kInconclusive);
}

std::string conclusion_text(const Hunt& hunt) {
  const std::optional<Assessment> assessment = assess(hunt.subjects, hunt.trials);
  std::string text = assessment ? reproduced_text(*assessment, hunt) : not_reproduced_text(hunt);
  std::string remarks;
  for (const std::string& note : all_notes(hunt)) remarks += fmt::format("Note: {}\n", note);
  if (hunt.cut_short) remarks += fmt::format("Stopped early: {}\n", *hunt.cut_short);
  if (const auto node = current_virtual_node()) remarks += rehearsal_notice(node->name) + '\n';
  return printable(remarks.empty() ? text : text + '\n' + remarks);
}

std::string conclusion_json(const Hunt& hunt) {
  const std::optional<Assessment> assessment = assess(hunt.subjects, hunt.trials);
  const std::optional<VirtualNode> node = current_virtual_node();
  const auto untried = untried_conditions(hunt.subjects, hunt.trials);
  return dump({{"schema", kSchema},
               {"command", hunt.request.run.command},
               {"virtual", node.has_value()},
               {"notice", node ? Json(rehearsal_notice(node->name)) : Json()},
               {"reproduced", assessment.has_value()},
               {"failure", assessment ? assessment_json(*assessment, hunt) : Json()},
               {"cut_short", hunt.cut_short},
               {"notes", all_notes(hunt)},
               {"never_tried", list_of<Json>(untried, conditions_json)},
               {"never_ended", hunt.unfinished ? trial_json(*hunt.unfinished) : Json()},
               {"trials", list_of<Json>(hunt.trials, trial_json)}},
              2) +
         '\n';
}

}  // namespace gpuqual::repro
