#include "core/judge/history/run_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/judge/compare/hosts.hpp"
#include "core/judge/compare/noise.hpp"
#include "core/judge/compare/wording.hpp"

namespace gpuqual::history {
namespace {

bool ran_to_its_end(const RunDigest& run) { return run.finished && !run.cut_short; }

TextMap settings_of_node(const RunDigest& run) {
  TextMap settings = software_of(run);
  settings.merge(kernel_parameters_of(run).value_or(TextMap()));
  return settings;
}

TextMap settings_of_gpu(const Gpu* gpu) {
  if (gpu == nullptr) return {};
  TextMap settings = firmware_of(*gpu);
  if (gpu->power_cap_w) settings["power cap"] = fmt::format("{} W", *gpu->power_cap_w);
  return settings;
}

// By GPU. A mistake in the setup, or a user's own test, is the fault of no part.
std::map<int, Json> faults_in(const RunDigest& run) {
  constexpr size_t kLongestMessage = 300;
  std::map<int, Json> faults;
  std::set<int> explained;
  for (const Finding& finding : run.findings) {
    if (finding.severity != Severity::kFail) continue;
    const int gpu = run.gpu_at(finding.pci);
    explained.insert({gpu, kWholeNode});
    if (finding.source) explained.insert(finding.source->gpu.value_or(kWholeNode));
    if (!finding.pci) {
      for (const Gpu& any : run.node.gpus) explained.insert(any.index);
    }
    if (finding.category >= Category::kSetup) continue;
    const auto& source = finding.source;
    faults[gpu].push_back(
        {{"kind", finding.kind},
         {"check", source ? describe(CheckKey{source->check, source->xnack}) : ""},
         {"pci", finding.pci.value_or("")},
         {"message", clipped(first_line(finding.message), kLongestMessage)}});
  }
  for (const CheckOutcome& outcome : run.outcomes) {
    if (!is_failure(outcome.status) || !explained.insert(outcome.gpu).second) continue;
    const std::string check = describe(*outcome.key);
    faults[outcome.gpu].push_back({{"kind", "failed-check"},
                                   {"check", check},
                                   {"pci", ""},
                                   {"message", check + ": " + to_string(outcome.status)}});
  }
  return faults;
}

}  // namespace

RunRows::Effect RunRows::store(const RunDigest& run, int64_t started, int64_t journal_bytes) {
  const Seats seats = seats_of(run.node);
  std::optional<int64_t> outdated;
  {
    Rows alike = file_.query(
        "SELECT id, complete, journal_bytes FROM runs"
        " WHERE host = ? AND started = ? AND seed = ? AND command = ?",
        {plain_host_name(run.start.host), started, std::to_string(run.start.seed),
         run.start.command});
    while (!outdated && alike.next()) {
      if (!shares_a_card(alike.number(0), seats)) continue;
      const bool got_further = ran_to_its_end(run) || journal_bytes > alike.number(2);
      if (alike.number(1) != 0 || !got_further) return Effect::kKnown;
      outdated = alike.number(0);
    }
  }
  if (outdated) remove(*outdated);
  insert(run, seats, started, journal_bytes);
  return outdated ? Effect::kUpdated : Effect::kAdded;
}

// Containers of one name can begin alike on different cards. A run may not have got as far as
// listing its cards.
bool RunRows::shares_a_card(int64_t stored_run, const Seats& seats) {
  Rows stored = file_.query(
      "SELECT serial, unique_id, slot_pci FROM readings JOIN stays ON stays.id = stay"
      " WHERE run = ? AND pci != ''",
      {stored_run});
  bool has_cards = false;
  while (stored.next()) {
    has_cards = true;
    const CardSeat old{.serial = stored.text(0), .unique_id = stored.text(1)};
    for (const auto& [gpu, seat] : seats) {
      const bool have_names = !seat.name().empty() && !old.name().empty();
      if (have_names ? !are_different_cards(old, seat) : seat.slot_pci == stored.view(2)) {
        return true;
      }
    }
  }
  return !has_cards || seats.empty();
}

void RunRows::remove(int64_t stored_run) {
  file_.execute(
      "UPDATE stays SET runs = runs - 1 WHERE id IN (SELECT stay FROM readings WHERE run = ?)",
      {stored_run});
  file_.execute(
      "DELETE FROM stays WHERE runs = 0 AND id IN (SELECT stay FROM readings WHERE run = ?)",
      {stored_run});
  file_.execute("DELETE FROM readings WHERE run = ?", {stored_run});
  file_.execute("DELETE FROM runs WHERE id = ?", {stored_run});
}

void RunRows::insert(const RunDigest& run, const Seats& seats, int64_t started,
                     int64_t journal_bytes) {
  const RunStarted& start = run.start;
  const std::string level = to_string(start.level);
  const int64_t id =
      file_.insert("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                   {plain_host_name(start.host), started, std::to_string(start.seed), start.command,
                    level, start.virtual_node ? SqlValue(*start.virtual_node) : SqlValue(),
                    std::string(to_string(run.verdict)), int64_t{ran_to_its_end(run) ? 1 : 0},
                    journal_bytes, std::filesystem::weakly_canonical(run.folder).string(),
                    list_id(dump(settings_of_node(run)))});

  std::map<int, std::string> figures;
  for (const Figure& figure : run.figures) {
    if (!is_comparable(*figure.key, run)) continue;
    std::string& text = figures[figure.gpu];
    fmt::format_to(std::back_inserter(text), "{}\"{}\":{}", text.empty() ? "" : ",",
                   figure_id(figure.key),
                   static_cast<float>(std::clamp(figure.value, -1e38, 1e38)));
  }
  std::map<int, std::vector<const CheckKey*>> checks;
  for (const CheckOutcome& outcome : run.outcomes) {
    if (outcome.ran()) checks[outcome.gpu].push_back(outcome.key);
  }
  const std::map<int, Json> faults = faults_in(run);
  const auto add_reading = [&](int index, const CardSeat& seat) {
    const Gpu* gpu = run.node.find(index);
    // A check of the whole node can find a fault in any GPU.
    std::vector<const CheckKey*> ran = checks[kWholeNode];
    if (gpu != nullptr) ran.insert(ran.end(), checks[index].begin(), checks[index].end());
    file_.execute(
        "INSERT INTO readings VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        {id, stay_id(run, gpu, seat, started), level, started,
         gpu != nullptr ? SqlValue(int64_t{index}) : SqlValue(),
         list_id(dump(settings_of_gpu(gpu))), checks_id(ran),
         faults.contains(index) ? dump(faults.at(index)) : "[]", '{' + figures[index] + '}'});
  };
  add_reading(kWholeNode, {});
  for (const auto& [index, seat] : seats) add_reading(index, seat);
}

int64_t RunRows::stay_id(const RunDigest& run, const Gpu* gpu, const CardSeat& seat,
                         int64_t started) {
  std::vector<SqlValue> values = {plain_host_name(run.start.host),
                                  gpu != nullptr ? gpu->pci : "",
                                  seat.slot,
                                  seat.slot_pci,
                                  seat.serial,
                                  seat.unique_id,
                                  gpu != nullptr ? kind_of(*gpu) : kind_of(run.node)};
  if (const auto known = file_.number(
          "SELECT id FROM stays WHERE host = ? AND pci = ? AND slot = ? AND slot_pci = ?"
          " AND serial = ? AND unique_id = ? AND kind = ?",
          values)) {
    file_.execute(
        "UPDATE stays SET first_seen = min(first_seen, ?1), last_seen = max(last_seen, ?1),"
        " runs = runs + 1 WHERE id = ?2",
        {started, *known});
    return *known;
  }
  values.insert(values.end(), {int64_t{seat.die}, int64_t{gpu != nullptr ? gpu->partition : 0},
                               seat.part_number, started, started});
  return file_.insert("INSERT INTO stays VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 1)",
                      values);
}

int64_t RunRows::list_id(const std::string& json) {
  int64_t& id = lists_[json];
  if (id == 0) id = file_.number("SELECT id FROM lists WHERE json = ?", {json}).value_or(0);
  if (id == 0) id = file_.insert("INSERT INTO lists VALUES (NULL, ?)", {json});
  return id;
}

int64_t RunRows::checks_id(const std::vector<const CheckKey*>& checks) {
  int64_t& id = check_lists_[checks];
  if (id == 0) {
    id = list_id(dump(texts_of(checks, [](const CheckKey* check) { return describe(*check); })));
  }
  return id;
}

int64_t RunRows::figure_id(const FigureKey* key) {
  int64_t& id = figures_[key];
  if (id != 0) return id;
  std::vector<SqlValue> values = {key->of->check,
                                  std::string(key->of->xnack ? to_string(*key->of->xnack) : ""),
                                  key->name, key->unit};
  id =
      file_
          .number(
              "SELECT id FROM figures WHERE check_name = ? AND xnack = ? AND name = ? AND unit = ?",
              values)
          .value_or(0);
  if (id != 0) return id;
  values.insert(values.end(),
                {std::string(to_string(key->better)), std::string(to_string(key->steadiness))});
  id = file_.insert("INSERT INTO figures VALUES (NULL, ?, ?, ?, ?, ?, ?)", values);
  return id;
}

}  // namespace gpuqual::history
