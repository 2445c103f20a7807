// The record of a fleet over many nights, made in memory with the noise of real GPUs.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include "core/judge/history/answer.hpp"

namespace gpuqual::test {

// One GPU in one night, for a test to change.
struct GpuNight {
  int night = 0;
  int host = 0;
  int slot = 0;
  std::string serial;  // "C31" begins in slot 1 of host n3
  bool is_present = true;
  bool checks_memory = true;
  std::string driver = "6.8.5";
  double speed = 1;  // of its memory
  double link_speed = 1;
  double errors = 0;  // correctable, on top of those of a healthy card
  double pages = 0;
  std::string fault;  // that Memory.Walk finds

  void swap_cards(int from_night, const std::string& a, const std::string& b) {
    if (night >= from_night && (serial == a || serial == b)) serial = serial == a ? b : a;
  }
};

struct FleetShape {
  int hosts = 4;
  int slots = 4;
  int nights = 30;
  int copies = 1;  // of each rate, as from further checks
  unsigned seed = 1;
};

// Between runs: the ranges in docs/benchmarks.md, where ten runs span about three standard
// deviations. Between chips: those of the published figures. The warm weeks, the bad nights of a
// host and the sudden dips are assumptions, on the harsh side.
class MadeHistory {
 public:
  using Story = std::function<void(GpuNight&)>;

  MadeHistory(const FleetShape& shape, const Story& story) : shape_(shape), random_(shape.seed) {
    for (int copy = 0; copy < shape.copies; ++copy) {
      for (const Rate& rate : kRates) add_figure(rate.check, copy, "GB/s", rate.steadiness);
    }
    add_figure("Ras.Correctable", 0, "errors", Steadiness::kByPlace);
    add_figure("Ras.RetiredPages", 0, "pages", Steadiness::kByPlace);
    record_.check_lists = {{0, {"Ras"}}, {1, {"Ras", "Memory.Walk"}}};
    for (int night = 0; night < shape.nights; ++night) {
      weather_ = 0.8 * weather_ + 0.6 * normal();
      for (int host = 0; host < shape.hosts; ++host) add_run(night, host, story);
    }
    for (auto& [key, made] : stays_) {
      for (size_t run = 0; run < made.values.size(); ++run) {
        int figure = 0;
        for (const float value : made.values[run]) made.stay.set_value(++figure, run, value);
      }
      record_.stays.push_back(std::move(made.stay));
    }
    history::name_cards(record_);
  }

  history::Answer ask(const history::Question& question = {}) {
    history::choose_stays(record_, question);
    history::part_cards_of_one_name(record_);
    return history::answer_to(question, record_);
  }

  // "decline: Card C31 in n3, slot 1 (0000:13:00.0)", of those that count.
  std::vector<std::string> findings(const history::Question& question = {}) {
    std::vector<std::string> lines;
    for (const history::Trouble& trouble : ask(question).troubles) {
      if (trouble.is_past) continue;
      lines.push_back(fmt::format("{}: {}", to_string(trouble.kind), subject_of(trouble)));
    }
    return lines;
  }

 private:
  struct Rate {
    const char* check;
    Steadiness steadiness;
    double between_chips;
    double between_runs;
    double dips;  // the share of runs
    double deepest_dip;
  };

  static constexpr std::array<Rate, 4> kRates = {
      {{"Bandwidth.Triad", Steadiness::kSteady, 0.007, 0.002, 0.005, 0.1},
       {"Compute.Fma", Steadiness::kSteady, 0.012, 0.004, 0.005, 0.1},
       {"Transfer.HostToDevice", Steadiness::kByPlace, 0.02, 0.04, 0.1, 0.3},
       {"Launch.Latency", Steadiness::kShownOnly, 0.05, 0.12, 0.1, 0.6}}};

  struct MadeStay {
    history::Stay stay;
    std::vector<std::vector<float>> values;
  };

  struct Card {
    std::array<double, kRates.size()> quality{};
    double errors = 0;
    double pages = 0;
  };

  double even() { return (static_cast<double>(random_()) + 0.5) / 4294967296.0; }

  // The library's distributions differ between its versions.
  double normal() {
    const double radius = std::sqrt(-2 * std::log(even()));
    return radius * std::cos(2 * M_PI * even());
  }

  void add_figure(const char* check, int copy, const char* unit, Steadiness steadiness) {
    const int id = static_cast<int>(record_.figures.size()) + 1;
    record_.figures[id] =
        interned(FigureKey{interned(CheckKey{check}), fmt::format("figure{}", copy), unit,
                           counts_faults(unit) ? Better::kLower : Better::kHigher, steadiness});
  }

  void add_run(int night, int host, const Story& story) {
    const double shared = weather_ + 0.5 * normal();
    const bool has_rebooted = even() < 0.05;
    record_.latest_run = night * history::kDay + host;
    ++record_.runs;
    for (int slot = 0; slot < shape_.slots; ++slot) {
      GpuNight gpu{night, host, slot, fmt::format("C{}{}", host, slot)};
      story(gpu);
      if (!gpu.is_present) continue;
      MadeStay& made = stays_[{host, slot, gpu.serial}];
      add_reading(gpu, made.stay);
      made.values.push_back(measure(gpu, shared, has_rebooted));
    }
  }

  void add_reading(const GpuNight& gpu, history::Stay& stay) {
    if (stay.runs++ == 0) {
      stay.host = fmt::format("n{}", gpu.host);
      stay.pci = fmt::format("0000:{}3:00.0", gpu.slot);
      stay.seat = {.serial = gpu.serial, .slot = std::to_string(gpu.slot), .slot_pci = stay.pci};
      stay.kind = "mi210";
      stay.first_seen = record_.latest_run;
    }
    stay.last_seen = record_.latest_run;
    TextMap& software =
        record_.settings[drivers_.emplace(gpu.driver, drivers_.size() + 1).first->second];
    software["amdgpu version"] = gpu.driver;
    stay.readings.push_back({record_.runs, record_.latest_run, Level::kQuick, gpu.slot, &software,
                             &record_.settings[0],
                             &record_.check_lists[gpu.checks_memory ? 1 : 0]});
    if (gpu.fault.empty()) return;
    stay.readings.back().faults.push_back({gpu.fault, "Memory.Walk", stay.pci, "seen", "folder"});
  }

  std::vector<float> measure(const GpuNight& gpu, double shared, bool has_rebooted) {
    const auto [known, is_new] = cards_.try_emplace(gpu.serial);
    Card& card = known->second;
    if (is_new) std::ranges::generate(card.quality, [&] { return normal(); });
    std::vector<float> values;
    for (int copy = 0; copy < shape_.copies; ++copy) {
      for (size_t i = 0; i < kRates.size(); ++i) {
        const Rate& rate = kRates.at(i);
        double value = 1000 * std::exp(rate.between_chips * card.quality.at(i) +
                                       rate.between_runs * (normal() + shared / 2));
        if (even() < rate.dips) value *= 1 - rate.deepest_dip * even();
        values.push_back(static_cast<float>(value * (i == 0   ? gpu.speed
                                                     : i == 2 ? gpu.link_speed
                                                              : 1)));
      }
    }
    if (has_rebooted) card.errors = 0;
    if (even() < 0.03) card.errors += std::ceil(10 * even());
    if (even() < 0.001) ++card.pages;
    values.push_back(static_cast<float>(card.errors + gpu.errors));
    values.push_back(static_cast<float>(card.pages + gpu.pages));
    return values;
  }

  FleetShape shape_;
  std::mt19937 random_;
  double weather_ = 0;
  std::map<std::string, Card> cards_;
  std::map<std::string, int64_t> drivers_;
  std::map<std::tuple<int, int, std::string>, MadeStay> stays_;
  history::Record record_;
};

}  // namespace gpuqual::test
