// A run, built up from its events, and the verdict that follows from it.
#pragma once

#include <functional>
#include <list>

#include "core/model/finding.hpp"
#include "core/model/journal.hpp"

namespace gpuqual {

enum class Verdict { kPass, kFail, kInconclusive };
GPUQUAL_DECLARE_ENUM(Verdict);

constexpr int kExitBadInput = 2;
int exit_code(Verdict verdict);

struct TimeSpan {
  double begin = 0;
  double end = 0;
};

// A measurement in one round.
struct RoundFigure {
  double value = 0;
  double spread_percent = 0;
};

// The rounds that one of a run's results stands for. Only a folded one has several.
struct ResultRounds {
  std::vector<TimeSpan> spans;
  std::map<std::string, std::vector<RoundFigure>> figures;  // by name; empty unless it is folded
};

class Run {
 public:
  struct InFlight {
    Result result;  // as far as it is known
    double since = 0;
  };

  struct Resume : Resumed {
    double time = 0;
    bool went_down = false;  // the node did, while the run was going
  };

  void apply(const Event& event);

  // After the last event: whatever was planned and has no result becomes `blocked`.
  void close();

  // Between rounds, for a supervisor whose memory must not grow with a soak. From then on this is
  // not the whole run: only the journal gives its verdict.
  void forget_results();

  // Between rounds, for a reader whose memory must not grow with a soak. Once there are many
  // results, those of one case and outcome become one, which has the worst of each figure.
  void fold_if_long();
  // Calls `visit` with runs that together have every result, unfolded and in order.
  void for_each_part(const std::function<void(const Run&)>& visit) const;
  // `result` is one of `results`.
  const ResultRounds& rounds_of(const Result& result) const;
  size_t times(const Result& result) const;
  // With those that are folded.
  size_t result_count() const { return results.size() + folded_results_; }

  Verdict verdict() const;
  std::string verdict_reason() const;
  bool finished() const { return finished_; }
  // In seconds since 1970, of a time on the events' clock. None if the run has no date.
  std::optional<double> unix_time(double time) const;
  size_t rounds_done() const;
  uint64_t round_seed() const { return round_seed_; }
  size_t reboots() const;
  // In a resumed run, the status that this case already has in the open round, if it has one.
  std::optional<Status> status_before_resume(const Case& which) const;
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
  size_t rounds = 0;   // that have begun
  std::vector<Resume> resumes;
  Bookmark bookmark;
  double bookmark_time = 0;
  bool bookmark_is_of_earlier_boot = false;
  Replay replay;  // what it was read from; for_each_part() needs it once results are folded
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
  bool has_broken_round_ = false;
  std::vector<ResultRounds> result_rounds_;  // of `results`, in the same order
  size_t folded_results_ = 0;
  size_t results_after_fold_ = 0;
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
