// The two kinds of symptom that can be placed: a fault of a run, and a figure that is behind.
#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/base/lists.hpp"
#include "core/base/statistics.hpp"
#include "core/judge/compare/noise.hpp"
#include "core/judge/history/placement.hpp"

namespace gpuqual::history {
namespace {

// The cards that show a symptom, and their slots and siblings.
Stays bearing_on(const Record& record, const Stays& showing) {
  std::set<std::string> hosts;
  std::set<std::string> cards;
  std::set<std::string> places;
  for (const Stay* stay : showing) {
    hosts.insert(stay->host);
    places.insert(stay->place);
    if (!stay->is_node()) cards.insert(stay->card);
  }
  for (const Stay& stay : record.stays) {
    if (!stay.is_node() && places.contains(stay.place)) cards.insert(stay.card);
  }
  Stays stays;
  for (const Stay& stay : record.stays) {
    if (hosts.contains(stay.host) || cards.contains(stay.card)) stays.push_back(&stay);
  }
  return stays;
}

// A GPU that is lost is not in its run, so the fault goes to the card that was last there.
const Stay& bearer_of(const Record& record, const Stay& stay, const Fault& fault, int64_t time) {
  if (!stay.is_node() || fault.pci.empty()) return stay;
  const Stay* bearer = &stay;
  for (const Stay& other : record.stays) {
    if (other.pci != fault.pci || other.host != stay.host || other.first_seen > time) continue;
    if (bearer == &stay || std::min(other.last_seen, time) >= std::min(bearer->last_seen, time)) {
      bearer = &other;
    }
  }
  return *bearer;
}

// One figure of all GPUs, each held against like GPUs with the same versions.
class SlowFigure {
 public:
  SlowFigure(const Record& record, int figure, const std::map<const TextMap*, int>& versions,
             const std::vector<int>& kinds)
      : record_(record),
        figure_(figure),
        key_(*record.figures.at(figure)),
        versions_(versions),
        kinds_(kinds) {}

  void judge(Troubles& troubles) {
    find_references();
    Stays slow;
    for (const Stay& stay : record_.stays) {
      const std::vector<Sighting> latest = sightings_of(stay);
      if (!latest.empty() && latest.front().shows) slow.push_back(&stay);
    }
    if (slow.empty()) return;
    Symptom symptom{.name = name_of(key_),
                    .figure = figure_,
                    .is_about_speed = true,
                    .fewest_alone = is_steady() ? 3 : kLatestRuns,
                    .fewest_together = is_steady() ? 2 : kLatestRuns};
    for (const Stay* stay : bearing_on(record_, slow)) {
      const std::vector<Sighting> latest = sightings_of(*stay);
      symptom.sightings.insert(symptom.sightings.end(), latest.begin(), latest.end());
    }
    place_symptom(symptom, troubles);
  }

 private:
  static constexpr size_t kLatestRuns = 5;
  static constexpr size_t kFewestLikeGpus = 3;

  using Group = std::tuple<int, int, int>;  // the kind, the versions and, if it matters, the index

  struct Reference {
    std::vector<double> levels;
    double usual = 0;
    double margin = 0;
  };

  bool is_steady() const { return key_.steadiness == Steadiness::kSteady; }

  Group group_of(const Stay& stay, const Reading& reading) const {
    return {kinds_[&stay - record_.stays.data()], versions_.at(reading.software),
            is_steady() ? 0 : reading.gpu};
  }

  void find_references() {
    size_t levels = 0;
    std::map<int, size_t> gpus;  // by kind
    for (const Stay& stay : record_.stays) {
      const std::span<const float> values = stay.values_of(figure_);
      std::map<Group, std::vector<double>> latest;
      const Reading* last_kept = nullptr;  // of a group that is full
      for (size_t i = values.size(); i-- > 0;) {
        const Reading& reading = stay.readings[i];
        const bool is_of_full_group = last_kept != nullptr && last_kept->gpu == reading.gpu &&
                                      last_kept->software == reading.software;
        if (is_of_full_group || std::isnan(values[i])) continue;
        std::vector<double>& kept = latest[group_of(stay, reading)];
        if (kept.size() < kLatestRuns) kept.push_back(values[i]);
        if (kept.size() == kLatestRuns) last_kept = &reading;
      }
      for (auto& [group, kept] : latest)
        references_[group].levels.push_back(median(std::move(kept)));
      levels += latest.size();
      if (!latest.empty()) ++gpus[std::get<0>(latest.begin()->first)];
    }
    std::erase_if(references_,
                  [](const auto& entry) { return entry.second.levels.size() < kFewestLikeGpus; });
    // A group is often too small to show its own scatter.
    std::map<int, std::vector<double>> distances;  // by kind
    for (auto& [group, like] : references_) {
      like.usual = median(like.levels);
      for (const double level : like.levels) {
        distances[std::get<0>(group)].push_back(std::abs(lag_of(level, like.usual, key_.better)));
      }
    }
    std::map<int, double> margins;
    for (auto& [kind, own] : distances) {
      const double sigmas = sigmas_for(levels * record_.figures.size(), gpus[kind]);
      margins[kind] = margin_for(key_.steadiness, sigmas * kSigmasPerMad * median(std::move(own)));
    }
    for (auto& [group, like] : references_) like.margin = margins[std::get<0>(group)];
  }

  // Its latest runs: all show it, or none does. Empty if the GPU is neither clearly slow nor well.
  std::vector<Sighting> sightings_of(const Stay& stay) const {
    const std::span<const float> values = stay.values_of(figure_);
    std::vector<Sighting> latest;
    std::vector<double> in_margins;
    for (size_t i = values.size(); i-- > 0 && latest.size() < kLatestRuns;) {
      if (std::isnan(values[i])) continue;
      const auto like = references_.find(group_of(stay, stay.readings[i]));
      if (like == references_.end()) continue;
      const double lag = lag_of(values[i], like->second.usual, key_.better);
      latest.push_back({&stay, &stay.readings[i], false, nullptr, lag, like->second.usual});
      in_margins.push_back(lag / like->second.margin);
    }
    if (latest.empty()) return latest;
    const double middle = median(in_margins);
    if (middle < 0.5) return latest;
    if (middle <= 1 || std::ranges::min(in_margins) < 0.7) return {};
    const double lag = median(list_of<double>(latest, &Sighting::lag));
    for (Sighting& sighting : latest) {
      sighting.shows = true;
      sighting.lag = lag;
    }
    return latest;
  }

  const Record& record_;
  int figure_;
  const FigureKey& key_;
  const std::map<const TextMap*, int>& versions_;
  const std::vector<int>& kinds_;  // by stay
  std::map<Group, Reference> references_;
};

template <class Key>
int number_for(const Key& key, std::map<Key, int>& numbers) {
  return numbers.emplace(key, numbers.size()).first->second;
}

}  // namespace

void find_faults(const Record& record, Troubles& troubles) {
  std::map<std::string, std::vector<Sighting>> by_kind;
  for (const Stay& stay : record.stays) {
    for (const Reading& reading : stay.readings) {
      for (const Fault& fault : reading.faults) {
        by_kind[fault.kind].push_back(
            {&bearer_of(record, stay, fault, reading.time), &reading, true, &fault});
      }
    }
  }
  for (const auto& [name, shown] : by_kind) {
    const FindingKind* kind = find_kind(name);
    Symptom symptom{.name = name,
                    .is_about_speed = kind != nullptr && kind->category == Category::kSpeed,
                    .sightings = shown};
    for (const Stay* stay : bearing_on(record, list_of<const Stay*>(shown, &Sighting::stay))) {
      for (const Reading& reading : stay->readings) symptom.sightings.push_back({stay, &reading});
    }
    place_symptom(symptom, troubles);
  }
}

void find_slow_gpus(const Record& record, Troubles& troubles) {
  std::map<TextMap, int> version_numbers;
  std::map<const TextMap*, int> versions;
  for (const auto& [id, settings] : record.settings) {
    TextMap only_versions = settings;
    std::erase_if(only_versions,
                  [](const auto& entry) { return !entry.first.ends_with(" version"); });
    versions[&settings] = number_for(only_versions, version_numbers);
  }
  std::map<std::string, int> kind_numbers;
  const auto kinds = list_of<int>(
      record.stays, [&](const Stay& stay) { return number_for(stay.kind, kind_numbers); });
  for (const auto& [figure, key] : record.figures) {
    if (counts_faults(key->unit) || key->steadiness == Steadiness::kShownOnly) continue;
    SlowFigure(record, figure, versions, kinds).judge(troubles);
  }
}

}  // namespace gpuqual::history
