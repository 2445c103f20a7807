// Runs made up event by event, to be compared in memory or written to a folder.
#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "core/judge/compare/wording.hpp"
#include "core/model/journal.hpp"

namespace gpuqual::test {

// Every GPU has passed Bandwidth.Triad at 1000 GB/s in both modes, until a test says otherwise.
struct MadeRun {
  explicit MadeRun(const std::string& host = "n0", int gpus = 2) {
    start = {.version = "1.0", .host = host, .started = "2026-01-01T00:00:00Z"};
    node.amdgpu_parameters = {{"noretry", "-1"}};
    node.kernel_command_line = "root=UUID=" + host + " iommu=pt quiet";
    for (int gpu = 0; gpu < gpus; ++gpu) {
      node.gpus.push_back({.index = gpu,
                           .pci = fmt::format("0000:{}3:00.0", gpu),
                           .sku = "mi210",
                           .gfx = "gfx90a",
                           .compute_units = 104,
                           .firmware = {{"mec", "92"}}});
      for (const Xnack mode : {Xnack::kOff, Xnack::kOn}) {
        add({"Bandwidth.Triad", gpu, mode}).measurements = {
            {.name = "bandwidth", .value = 1000, .unit = "GB/s", .ranking = Ranking{}}};
      }
    }
  }

  Result& add(const Case& which, Status status = Status::kPass) {
    return results.emplace_back(Result{which, status});
  }

  void measure(const Case& which, double value, Ranking ranking) {
    add(which).measurements = {{.name = "figure", .value = value, .unit = "u", .ranking = ranking}};
  }

  Result& triad(int gpu, Xnack mode = Xnack::kOn) {
    return *std::find(results.begin(), results.end(), Case{"Bandwidth.Triad", gpu, mode});
  }

  Measurement& bandwidth(int gpu, Xnack mode = Xnack::kOn) {
    return triad(gpu, mode).measurements[0];
  }

  std::vector<Event> events() const {
    std::vector<Event> all = {{0, start}, {0, node}, {0, VersionsSeen{versions}}};
    for (const Result& result : results) all.push_back({1, result});
    for (const EventBody& body : later) all.push_back({2, body});
    if (finished) all.push_back({3, RunFinished{}});
    return all;
  }

  RunDigest digest() const {
    Run run;
    for (const Event& event : events()) run.apply(event);
    run.close();
    return digest_of(run, "runs/" + start.host);
  }

  void write(const std::filesystem::path& folder) const {
    JournalWriter journal(folder);
    for (const Event& event : events()) journal.append(event);
  }

  RunStarted start;
  NodeSeen node;
  TextMap versions = {{"amdgpu", "6.8.5"}};
  std::vector<Result> results;
  std::vector<EventBody> later;
  bool finished = true;
};

// Hosts n0, n1 and so on.
inline std::vector<MadeRun> made_fleet(int nodes, int gpus = 2) {
  std::vector<MadeRun> fleet;
  fleet.reserve(nodes);
  for (int node = 0; node < nodes; ++node) fleet.emplace_back(fmt::format("n{}", node), gpus);
  return fleet;
}

using Lines = std::vector<std::string>;

// A comparison with the runs that it points into, and its lists as lines.
struct Compared {
  Compared(const MadeRun& before, const MadeRun& after)
      : runs{before.digest(), after.digest()},
        result(compare_before_and_after(std::span(runs).first<2>())) {}

  explicit Compared(const std::vector<MadeRun>& fleet) {
    for (const MadeRun& run : fleet) runs.push_back(run.digest());
    result = compare_fleet(runs);
  }

  // "n3/1", or "n3" for the whole node.
  static std::string name(RunPart part) {
    return part.run->start.host + (part.gpu == kWholeNode ? "" : fmt::format("/{}", part.gpu));
  }

  static Lines lines(const std::vector<Outlier>& outliers) {
    Lines all;
    for (const Outlier& outlier : outliers)
      all.push_back(name(outlier.where) + ' ' + describe(outlier));
    return all;
  }

  // Everything that makes the exit code 1.
  Lines found() const {
    Lines all = lines(result.outliers);
    for (const NodeProblem& problem : result.problems) {
      all.push_back(fmt::format("{} {}: {}", name(problem.where), problem.kind, problem.message));
    }
    for (const OddSetting& odd : result.odd_settings) {
      all.push_back(name(odd.where.front()) + ' ' + describe(odd));
    }
    EXPECT_EQ(result.exit_code() == 1, !all.empty());
    return all;
  }

  std::vector<RunDigest> runs;
  RunComparison result;
};

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;
using testing::UnorderedElementsAre;

}  // namespace gpuqual::test
