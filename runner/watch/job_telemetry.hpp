// Samples the GPUs that a job uses, and gives each sample to the journal and the judge.
#pragma once

#include <list>

#include "core/judge/watch/job_judge.hpp"
#include "runner/supervisor/ras_watch.hpp"
#include "runner/supervisor/sensor_watch.hpp"
#include "runner/watch/job_probe.hpp"

namespace gpuqual::watch {

class JobTelemetry {
 public:
  JobTelemetry(Inventory& node, const std::vector<Gpu>& gpus, std::optional<int> leader,
               Seconds timeout, MonitorLink& monitor, Recorder& recorder);

  // Call often. Returns whether it took a new look.
  bool advance();

  const JobJudge& judge() const { return judge_; }
  const JobProbe& probe() const { return probe_; }
  std::vector<Sample> recent_samples(int gpu) const;

 private:
  struct Device {
    Gpu gpu;
    SensorWatch sensors;
    RasWatch counters;
    bool is_quiet = false;
    bool was_used = false;
  };

  void follow_use(Device& device);
  void note_first_use(const Gpu& gpu);
  void plan_next_look(Seconds cost);

  Inventory& node_;
  MonitorLink& monitor_;
  Recorder& recorder_;
  JobProbe probe_;
  JobJudge judge_;
  std::list<Device> devices_;
  double next_look_ = 0;
  double jitter_ = 0;
};

// The first of each device, which has its sensors.
std::vector<Gpu> sensed_gpus(const std::vector<Gpu>& gpus);

}  // namespace gpuqual::watch
