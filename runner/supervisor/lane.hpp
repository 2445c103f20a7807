// Sees one job through, whatever happens to its processes. A hang or crash costs one check: the
// process is ended, the evidence is kept, and the rest go on if the GPU still answers.
#pragma once

#include "runner/supervisor/plan.hpp"
#include "runner/supervisor/run_context.hpp"
#include "runner/supervisor/stacks.hpp"
#include "runner/supervisor/worker.hpp"

namespace gpuqual {

// The check that asks whether a GPU still answers.
constexpr const char* kProbeCheck = "Runtime.Answers";

// Freeing a large allocation takes a killed process seconds. One stuck in the driver never ends.
constexpr Seconds kTimeToDie = 10s;

// The GPUs whose other users the job would disturb.
std::vector<Gpu> gpus_affected_by(const Job& job, const RunContext& context);

class Lane {
 public:
  Lane(Job job, RunContext& context);

  // Call often. Never blocks.
  void advance();

  bool is_done() const { return !worker_ && job_.checks.empty(); }
  Worker* worker() { return worker_.get(); }
  // What advance() would read from.
  std::vector<LineStream*> streams();

 private:
  struct Running {
    CheckSpec spec;
    double since = 0;
    std::optional<std::string> step;
    std::optional<int> step_gpu;
    std::map<std::string, RasWatch::Mark> ras_marks;  // by device
    KernelLog::Suppression suppression;
    int switch_mark = 0;
    std::optional<Clock::time_point> ended;  // its process then waits for the counters to be read
    std::vector<Finding> findings;  // those of speed wait until it is known that it ran alone
  };

  // A process that has hung or crashed, from then until it is gone and the counters are read.
  struct FailedProcess {
    Status status;
    std::string what_happened;
    std::optional<int> signal;  // that ended it
    std::vector<ThreadState> threads;
    bool held = false;                      // left alive for a debugger
    std::optional<std::string> host_cause;  // which clears the GPU
    Clock::time_point since = Clock::now();
    std::optional<StackReader> stacks;  // it is not killed while they are being read
  };

  void launch();
  bool leave_out_busy_gpus();
  void block_remaining_checks(const std::string& reason);
  void block_for_host(const std::string& cause);
  void watch_worker();
  void take(const EventBody& event);
  void begin_check(const std::string& name);
  void let_worker_go_on();
  void take_finding(const Finding& finding);
  void report_held_findings(Result& result);
  void finish_check(Result result);
  void end_worker(Status status, const std::string& what_happened, std::optional<int> signal = {});
  void let_failed_process_go();
  void await_failed_process();
  void record_failed_process(const std::string& what_happened);
  void record_failed_probe();
  std::optional<std::string> host_cause_of_failure() const;
  Evidence gather_evidence();
  void retire_worker();

  std::optional<std::string> pci() const;
  std::optional<std::string> logged_pci() const;
  bool counters_are_in() const;
  RasWatch& ras(int gpu) const { return context_.ras.at(context_.gpu(gpu).device_pci()); }
  SensorWatch& sensors(int gpu) const { return context_.sensors.at(gpu); }

  Job job_;  // its checks are those not yet begun
  RunContext& context_;
  std::vector<int> gpus_;  // the job's one, or for a check of the node all that are under test
  std::unique_ptr<Worker> worker_;
  double launched_ = 0;
  std::optional<int> probed_;  // the GPU that the process only asks whether it still answers
  bool made_progress_ = false;
  bool other_job_came_ = false;  // to the GPU, so this worker gives way
  std::optional<Running> running_;
  std::optional<FailedProcess> failed_;
};

}  // namespace gpuqual
