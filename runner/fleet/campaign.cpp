// Submits the jobs, and follows them until all have ended, the deadline passes, or Ctrl-C.
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <iostream>
#include <random>
#include <thread>
#include <utility>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "runner/fleet/job.hpp"
#include "runner/supervisor/interrupt.hpp"

namespace gpuqual::fleet {
namespace {

// Slurm's default KillWait, and a little more.
constexpr Seconds kTimeToWindDown = 35s;

bool mentions(const SlurmError& error, const char* words) {
  return lower_case(error.what()).find(words) != std::string::npos;
}

bool is_submit_limit(const SlurmError& error) {
  return mentions(error, "maxsubmit") || mentions(error, "grpsubmit");
}

NoReport unavailable(const Node& node) {
  return {NoReportCause::kUnavailable, "it takes no jobs: it is " + node.condition()};
}

class Campaign {
 public:
  Campaign(const FleetRequest& request, const std::vector<Node>& nodes) : request_(request) {
    for (const Node& node : nodes) {
      jobs_.push_back({.node = node});
      if (!node.takes_jobs()) jobs_.back().given_up = unavailable(node);
    }
  }

  std::vector<Job> run() {
    write_whole(script_path(request_, name_),
                [&](std::ostream& out) { out << job_script(request_, name_); });
    submit();
    require_some_accepted();
    tell(fmt::format("{} named {}; waiting for up to {:.0f} s",
                     counted(count(&Job::is_active), "job"), name_, request_.deadline.count()));
    while (count(&Job::is_active) > 0 && !must_stop()) {
      pause();
      poll();
      submit();
      show_progress();
    }
    give_up_on_the_rest();
    look_at_nodes_of_lost_jobs();
    return jobs_;
  }

 private:
  size_t count(bool (Job::*is)() const) const {
    return std::ranges::count_if(jobs_, std::mem_fn(is));
  }

  bool must_stop() const { return interruption() || since(began_) >= request_.deadline; }

  // Short runs end promptly, and long ones are no burden to the controller.
  void pause() const {
    const Seconds interval = std::clamp<Seconds>(since(began_) / 10, 200ms, 20s);
    for (const auto from = Clock::now(); since(from) < interval && !must_stop();) {
      std::this_thread::sleep_for(50ms);
    }
  }

  void submit() {
    for (Job& job : jobs_) {
      if (!job.is_unsubmitted()) continue;
      if (must_stop()) return;
      try {
        job.id = submit_job(sbatch_arguments(request_, name_, job.node));
        accepted_ = true;
      } catch (const SlurmError& error) {
        // Under a limit on queued jobs, the rest follow as these end.
        if (is_submit_limit(error) && count(&Job::is_active) > 0) return;
        job.given_up = {NoReportCause::kRefused,
                        fmt::format("its job was refused: {}", error.what())};
        refusal_ = error.what();
        // A wrong account, say, need not be tried on thousands of nodes.
        if (!accepted_ && !mentions(error, "node")) return;
      }
    }
  }

  void require_some_accepted() const {
    if (accepted_ || refusal_.empty()) return;
    cancel_all();
    throw SlurmError("Slurm took no job: " + refusal_);
  }

  // A controller that restarts keeps its jobs, so a failure to ask is not the end.
  void poll() {
    try {
      look_at_jobs();
      look_at_waiting_nodes();
      trouble_.clear();
    } catch (const SlurmError& error) {
      if (std::exchange(trouble_, error.what()) != error.what()) tell(trouble_ + "; trying again");
    }
  }

  void look_at_jobs() {
    const std::map<std::string, JobState> listed = list_jobs(name_);
    for (Job& job : jobs_) {
      if (!job.is_active()) continue;
      const auto found = listed.find(*job.id);
      job.forgotten = found == listed.end();
      if (!job.forgotten) job.state = found->second;
    }
  }

  // A job whose node has gone down since would wait for ever.
  void look_at_waiting_nodes() {
    const auto waits = [](const Job& job) {
      return job.is_active() && job.state.name == "PENDING";
    };
    if (std::ranges::none_of(jobs_, waits)) return;
    const Nodes nodes = list_nodes(request_.partition);
    Words hopeless;
    for (Job& job : jobs_) {
      const auto found = nodes.find(job.node.name);
      if (!waits(job) || found == nodes.end() || found->second.takes_jobs()) continue;
      job.given_up = unavailable(found->second);
      hopeless.push_back(*job.id);
    }
    if (!hopeless.empty()) cancel_jobs(hopeless);
  }

  // A prolog that fails shows only as a job that was cancelled and a node that is drained.
  void look_at_nodes_of_lost_jobs() try {
    const auto is_lost = [](const Job& job) {
      return job.id && !job.given_up && job.state.name != "COMPLETED";
    };
    if (std::ranges::none_of(jobs_, is_lost)) return;
    const Nodes nodes = list_nodes(request_.partition);
    for (Job& job : jobs_) {
      if (nodes.contains(job.node.name)) job.node = nodes.at(job.node.name);
    }
  } catch (const SlurmError& error) {
    tell(error.what());
  }

  void show_progress() {
    const size_t left = count(&Job::is_active) + count(&Job::is_unsubmitted);
    if (left == 0 || std::exchange(left_, left) == left) return;
    tell(fmt::format("{} of {} nodes done", jobs_.size() - left, jobs_.size()));
  }

  NoReport why_given_up(const Job& job) const {
    const NoReportCause cause =
        interruption() ? NoReportCause::kInterrupted : NoReportCause::kDeadline;
    const std::string when =
        interruption() ? "when this was " + *interruption() : "at the deadline";
    if (!job.id) return {cause, "its job was not yet submitted " + when};
    if (!trouble_.empty())
      return {cause, fmt::format("Slurm did not answer {}: {}", when, trouble_)};
    const bool has_reason = !job.state.reason.empty() && job.state.reason != "None";
    return {cause, fmt::format("its job was {}{} {}", lower_case(job.state.name),
                               has_reason ? " (" + job.state.reason + ")" : "", when)};
  }

  void give_up_on_the_rest() {
    for (Job& job : jobs_) {
      if (job.is_active() || job.is_unsubmitted()) job.given_up = why_given_up(job);
    }
    // Also after a refusal: an sbatch that timed out may still have left a job.
    const auto was_given_up = [](const Job& job) { return job.given_up.has_value(); };
    if (std::ranges::any_of(jobs_, was_given_up) && cancel_all()) await_last_words();
  }

  bool cancel_all() const {
    try {
      cancel_jobs_named(name_);
      return true;
    } catch (const SlurmError& error) {
      tell(fmt::format("{}; to cancel the jobs: scancel --name={}", error.what(), name_));
      return false;
    }
  }

  // A run that is cancelled still writes down what it has found.
  void await_last_words() const try {
    const auto has_ended = [](const auto& entry) { return entry.second.has_ended(); };
    for (const auto from = Clock::now(); since(from) < kTimeToWindDown;) {
      const std::map<std::string, JobState> listed = list_jobs(name_);
      if (std::ranges::all_of(listed, has_ended)) return;
      std::this_thread::sleep_for(200ms + since(from) / 4);
    }
  } catch (const SlurmError& error) {
    tell(error.what());
  }

  const FleetRequest& request_;
  const std::string name_ = fmt::format("gpuqual-{:08x}", std::random_device()());
  const Clock::time_point began_ = Clock::now();
  std::vector<Job> jobs_;
  bool accepted_ = false;
  std::string refusal_;  // the latest
  std::string trouble_;  // why the latest poll failed
  size_t left_ = 0;
};

}  // namespace

std::vector<Job> run_jobs(const FleetRequest& request, const std::vector<Node>& nodes) {
  return Campaign(request, nodes).run();
}

void tell(const std::string& news) { std::cerr << "gpuqual: " << printable(news) << '\n'; }

}  // namespace gpuqual::fleet
