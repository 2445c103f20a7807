// The processes on a GPU that do not make it busy: monitoring agents, and those that the user
// names.
#pragma once

#include <map>
#include <set>

#include "core/node/gpu_users.hpp"
#include "runner/supervisor/sensor_watch.hpp"

namespace gpuqual {

class Bystanders {
 public:
  // `names` are those of --ignore-process.
  Bystanders(const Inventory& node, const std::vector<std::string>& names,
             const std::map<int, SensorWatch>& sensors, Recorder& recorder)
      : node_(node), names_(names), sensors_(sensors), recorder_(recorder) {}

  // For a GPU on which this run has no process. A process that looks like an agent counts as one
  // once it has been there for a while, and only while the GPU reads idle.
  std::vector<GpuUser> others_between_checks(const Gpu& gpu);

  // While this run loads the GPU, its sensors say nothing of others, so no new agent is recognised.
  std::vector<GpuUser> others_during_check(const Gpu& gpu) const;

 private:
  bool is_idle_agent(const GpuUser& user, const Gpu& gpu);
  bool has_read_idle(const Gpu& gpu, double seconds) const;
  void note_once(const GpuUser& user, const Gpu& gpu, const std::string& reason);

  const Inventory& node_;
  const std::vector<std::string>& names_;
  const std::map<int, SensorWatch>& sensors_;
  Recorder& recorder_;
  std::map<std::string, double> first_seen_;      // by pid
  std::set<std::pair<std::string, int>> agents_;  // pid and GPU
  std::set<std::string> noted_;
};

}  // namespace gpuqual
