// The sensors during a command's trial, and the idle time that they show inside the command.
#pragma once

#include <list>
#include <map>
#include <optional>
#include <vector>

#include "core/judge/watch/job_judge.hpp"
#include "runner/supervisor/sensor_watch.hpp"
#include "runner/watch/job_probe.hpp"

namespace gpuqual::repro {

class CommandTelemetry {
 public:
  CommandTelemetry(const Inventory& node, const std::vector<Gpu>& gpus, Recorder& recorder);

  // Call one of these often. Reading a sensor wakes a GPU and could hide the failure, so none is
  // read in the gap, nor while a GPU that can suspend has no process on it.
  void advance_in_gap();
  void advance_in_command();

  // From now on the samples also have what `gpuqual watch` records of this process's family.
  void follow(int pid);
  // Says so if a GPU has been stuck on the command's work for this long.
  std::optional<std::string> stuck_for(Seconds time) const;

  // Reads every GPU once more, and returns the last seconds.
  std::vector<Sample> read_for_evidence();

 private:
  struct Watched {
    Gpu gpu;
    SensorWatch sensors;
    bool can_suspend = false;
    bool is_quiet = false;
  };

  void set_quiet(Watched& watched, bool quiet);
  void look_at_command();
  void advance();

  MonitorLink monitor_;
  Recorder& recorder_;
  std::vector<Gpu> all_gpus_;
  std::list<Watched> gpus_;
  std::optional<watch::JobProbe> probe_;
  std::optional<watch::JobJudge> judge_;
  double next_look_ = 0;
  bool has_read_caps_ = false;
};

// The stretches without load on a GPU, from samples that come in order of time. Sensors do not show
// a kernel or a copy that is much shorter than the time between two samples.
class IdleStretches {
 public:
  explicit IdleStretches(double began) : began_(began) {}

  void add(const Sample& sample);

  // Each is of the GPUs that had any load, or else of all. None if no GPU's load could be read.
  std::optional<Seconds> longest(double ended) const;
  std::optional<Seconds> last(double ended) const;

 private:
  struct Stretches {
    std::optional<double> last_load;
    double longest = 0;
  };

  std::vector<Stretches> of_used_gpus() const;

  double began_;
  std::map<int, Stretches> by_gpu_;
};

}  // namespace gpuqual::repro
