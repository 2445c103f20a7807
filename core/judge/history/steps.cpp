// What a change of software or firmware did to all the GPUs that got it.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/statistics.hpp"
#include "core/base/text.hpp"
#include "core/judge/history/drift.hpp"

namespace gpuqual::history {
namespace {

// A loss that a site has lived with for so long is the new normal.
constexpr int64_t kStepCountsFor = 90 * kDay;

// What only one of the runs could read is unknown, but a kernel parameter can come and go.
void list_changes(const TextMap& before, const TextMap& after, std::vector<std::string>& changes) {
  TextMap both = before;
  both.insert(after.begin(), after.end());
  for (const auto& [name, any] : both) {
    const bool is_in_both = before.contains(name) && after.contains(name);
    if (is_in_both ? before.at(name) == after.at(name) : !name.starts_with("kernel parameter")) {
      continue;
    }
    changes.push_back(fmt::format("{}: {} -> {}", name,
                                  before.contains(name) ? before.at(name) : "not given",
                                  after.contains(name) ? after.at(name) : "not given"));
  }
}

struct Crossing {
  Series* series;
  size_t first_after;
  Jump jump;
};

template <class Measure>
double median_over(const std::vector<Crossing>& crossings, const Measure& measure) {
  return median(list_of<double>(crossings, measure));
}

double usual_jump(const std::vector<Crossing>& crossings) {
  return median_over(crossings, [](const Crossing& one) { return one.jump.size(); });
}

// The GPUs of one host share its bad nights, so only hosts count as separate witnesses.
bool is_beyond_noise(const Drifting& figure, const std::vector<Crossing>& crossings, double loss) {
  std::set<std::string> hosts;
  for (const Crossing& one : crossings) hosts.insert(one.jump.after.front().stay->host);
  const auto witnesses = static_cast<double>(hosts.size());
  const double runs = median_over(crossings, [](const Crossing& one) {
    return static_cast<double>(std::min(one.jump.before.size(), one.jump.after.size()));
  });
  const double error = median_over(crossings, [](const Crossing& one) { return one.jump.error(); });
  return runs * witnesses >= static_cast<double>(figure.fewest_runs) &&
         loss > figure.least_sigmas * figure.noise * error / std::sqrt(witnesses);
}

Trouble step_of(const Drifting& figure, const std::string& change,
                const std::vector<Crossing>& crossings, int64_t now) {
  const double loss = median_over(crossings, [](const Crossing& one) {
    return level_of(one.jump.after) - level_of(one.jump.before);
  });
  Trouble step = figure.trouble(TroubleKind::kStep, Blame::kChange, crossings[0].jump.after, loss);
  step.change = change;
  step.stays.clear();
  step.charted.clear();
  int64_t latest = 0;
  std::set<const Series*> gpus;
  for (const Crossing& one : crossings) {
    const Point& first = one.jump.after.front();
    step.since = std::min(*step.since, first.reading->time);
    latest = std::max(latest, first.reading->time);
    step.stays.push_back(first.stay);
    if (!gpus.insert(one.series).second) continue;
    for (const Stay* stay : stays_of(*one.series)) step.charted.push_back(stay);
  }
  step.usual =
      median_over(crossings, [](const Crossing& one) { return value_of(one.jump.before); });
  const double after =
      median_over(crossings, [](const Crossing& one) { return value_of(one.jump.after); });
  const std::string hosts = counted(hosts_with(step).size(), "host");
  step.message = fmt::format(
      "{} lost {:.1f}% with this change, from {} to {}, on {}. The first run with it was on {}.",
      name_of(*figure.key), 100 * share_of(loss), amount_of(*step.usual, *figure.key),
      amount_of(after, *figure.key),
      step.where->is_node() ? hosts : counted(gpus.size(), "GPU") + " of " + hosts,
      day_of(*step.since));
  const double still_lost = median_over(crossings, [](const Crossing& one) {
    return level_of(last_few(Points(*one.series).subspan(one.first_after))) -
           level_of(one.jump.before);
  });
  const bool is_undone = still_lost < figure.least_loss / 2;
  if (is_undone) step.message += " The speed has come back.";
  step.is_past = is_undone || now - latest > kStepCountsFor;
  return step;
}

}  // namespace

const std::string& Changes::between(const Reading& before, const Reading& after) {
  const auto [text, is_new] =
      texts_.try_emplace({before.software, after.software, before.firmware, after.firmware});
  if (is_new) {
    std::vector<std::string> changes;
    list_changes(*before.software, *after.software, changes);
    list_changes(*before.firmware, *after.firmware, changes);
    std::stable_partition(changes.begin(), changes.end(), [](const std::string& change) {
      return change.find(" version: ") != std::string::npos;
    });
    text->second = join_at_most(changes, 4);
  }
  return text->second;
}

void find_steps(Drifting& figure, Changes& changes, int64_t now, Troubles& troubles) {
  std::map<std::string, std::vector<Crossing>> by_change;
  for (Series& series : figure.gpus) {
    for (size_t i = 1; i < series.size(); ++i) {
      const Reading& before = *series[i - 1].reading;
      const Reading& after = *series[i].reading;
      if (before.software == after.software && before.firmware == after.firmware) continue;
      const std::string& change = changes.between(before, after);
      if (!change.empty() && !series[i].has_moved) {
        by_change[change].push_back({&series, i, Jump(series, i)});
      }
    }
  }
  for (const auto& [change, crossings] : by_change) {
    const double loss = usual_jump(crossings);
    if (std::abs(loss) < figure.least_loss / 3) continue;
    for (const Crossing& one : crossings) (*one.series)[one.first_after].follows_break = true;
    if (loss > figure.least_loss && is_beyond_noise(figure, crossings, loss)) {
      troubles.push_back(step_of(figure, change, crossings, now));
    }
  }
}

}  // namespace gpuqual::history
