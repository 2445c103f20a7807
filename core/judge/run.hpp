// A run, built up from its events, and the verdict that follows from it.
#pragma once

#include <list>

#include "core/model/finding.hpp"
#include "core/model/journal.hpp"

namespace gpuqual {

enum class Verdict { kPass, kFail, kInconclusive };
GPUQUAL_DECLARE_ENUM(Verdict);

constexpr int kExitBadInput = 2;
int exit_code(Verdict verdict);

class Run {
 public:
  struct InFlight {
    Result result;  // as far as it is known
    double since = 0;
  };

  void apply(const Event& event);

  // After the last event: whatever was planned and has no result becomes `blocked`.
  void close();

  // Between rounds, for a supervisor whose memory must not grow with a soak. From then on this is
  // not the whole run: only the journal gives its verdict.
  void forget_results();

  Verdict verdict() const;
  std::string verdict_reason() const;
  bool finished() const { return finished_; }
  bool is_virtual() const { return start.virtual_node.has_value(); }
  // Under --strict a warning is a failure.
  Status judged(Status status) const;
  Severity judged(Severity severity, Category category) const;

  // The index of the latest result of this case; results.size() if it has none.
  size_t latest(const Case& which) const;
  size_t count(Status status) const;

  RunStarted start;
  NodeSeen node;
  TextMap versions;
  std::list<Case> waiting;
  std::list<InFlight> in_flight;
  std::vector<Result> results;
  size_t forgotten_results = 0;
  std::vector<Finding> findings;  // one for each kind, GPU and severity
  std::optional<std::string> cut_short;
  double seconds = 0;  // without the time between a stop and its resume
  std::vector<Resumed> resumes;
  Bookmark bookmark;  // of the latest boot
  std::optional<Acceptance> acceptance;

 private:
  void add(const RunStarted& event);
  void add(const NodeSeen& event);
  void add(const VersionsSeen& event);
  void add(const Planned& event);
  void add(const CheckStarted& event);
  void add(const StepStarted& event);
  void add(Result result);
  void add(const Sample& sample);
  void add(Finding finding);
  void add(const Overturned& event);
  void add(const RunFinished& event);
  void add(const Resumed& event);
  void add(const Bookmark& event);
  void add(const Acceptance& event);

  bool something_ran() const;

  uint64_t round_seed_ = 0;
  bool finished_ = false;
  std::map<int, std::vector<size_t>> unsampled_results_;  // by GPU
};

// The run that these events make, closed.
Run run_from(const Replay& replay);
Run read_run(const std::filesystem::path& folder);

// What went on around a check changes its result.
// `logged` is the worst that the kernel log showed for its GPU while it ran.
void charge_kernel_log(Result& result, const Finding& logged);

// Another job came to its GPU, so its speed says nothing. What was wrong is wrong all the same.
void discount_speed(Result& result, std::vector<Finding>& findings, const std::string& other_job);

}  // namespace gpuqual
