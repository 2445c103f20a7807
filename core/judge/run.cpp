#include "core/judge/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/base/enum_names.hpp"
#include "core/base/text.hpp"

namespace gpuqual {

GPUQUAL_ENUM_NAMES(Verdict, "verdict", "pass", "fail", "inconclusive")

int exit_code(Verdict verdict) {
  constexpr std::array kCodes = {0, 1, 3};
  return kCodes.at(static_cast<size_t>(verdict));
}

void Run::apply(const Event& event) {
  seconds = std::max(seconds, event.time);
  std::visit([this](const auto& body) { add(body); }, event.body);
}

void Run::add(const RunStarted& event) { start = event; }

void Run::add(const NodeSeen& event) { node = event; }

void Run::add(const VersionsSeen& event) {
  versions.insert(event.versions.begin(), event.versions.end());
}

void Run::add(const Planned& event) {
  round_seed_ = event.seed;
  waiting.insert(waiting.end(), event.cases.begin(), event.cases.end());
}

void Run::add(const CheckStarted& event) {
  const Case& which = event;
  if (const auto planned = std::find(waiting.begin(), waiting.end(), which);
      planned != waiting.end()) {
    waiting.erase(planned);
  }
  in_flight.push_back({Result{which}, seconds});
}

void Run::add(const StepStarted& event) {
  for (InFlight& running : in_flight) {
    if (running.result == event) running.result.step = event.step;
  }
}

void Run::add(Result result) {
  const auto running = std::find_if(in_flight.begin(), in_flight.end(),
                                    [&](const InFlight& other) { return other.result == result; });
  if (running != in_flight.end()) {
    result.telemetry = running->result.telemetry;
    in_flight.erase(running);
    const bool ran = result.status != Status::kSkip && result.status != Status::kBlocked;
    if (ran && result.gpu && result.telemetry.samples == 0) {
      unsampled_results_[*result.gpu].push_back(results.size());
    }
  } else if (const auto planned = std::find(waiting.begin(), waiting.end(), Case(result));
             planned != waiting.end()) {
    waiting.erase(planned);
  }
  result.seed = round_seed_;
  result.status = judged(result.status);
  results.push_back(std::move(result));
}

void Run::add(const Sample& sample) {
  for (InFlight& running : in_flight) {
    if (running.result.gpu == sample.gpu) running.result.telemetry.add(sample);
  }
  // A check can be over before the sample that its start asked for arrives.
  for (const size_t index : std::exchange(unsampled_results_[sample.gpu], {})) {
    results[index].telemetry.add(sample);
  }
}

void Run::add(Finding finding) {
  // These only say why checks are blocked, which is no fault of the node's.
  const bool explains_a_block = finding.kind == "gpu-busy" || finding.kind == "xnack-refused";
  if (start.strict && finding.severity == Severity::kWarn && !explains_a_block) {
    finding.severity = Severity::kFail;
  }
  const bool known = std::any_of(findings.begin(), findings.end(), [&](const Finding& other) {
    return other.kind == finding.kind && other.pci == finding.pci &&
           other.severity == finding.severity;
  });
  if (!known) findings.push_back(std::move(finding));
}

void Run::add(const Overturned& event) {
  const size_t index = latest(event);
  if (index == results.size()) throw std::invalid_argument("it overturns a result that is missing");
  Result& result = results[index];
  result.status = std::max(result.status, judged(event.status));
  result.message = trimmed(event.message + '\n' + result.message);
  result.repeat = event.repeat;
}

Status Run::judged(Status status) const {
  return start.strict && status == Status::kWarn ? Status::kFail : status;
}

size_t Run::latest(const Case& which) const {
  const auto found = std::find(results.rbegin(), results.rend(), which);
  return found == results.rend() ? results.size() : results.rend() - found - 1;
}

void Run::add(const RunFinished& event) {
  finished_ = true;
  cut_short = event.cut_short;
}

void Run::close() {
  if (!finished_) {
    cut_short = "the run never ended: it was killed, or the node went down";
    for (const InFlight& running : in_flight) {
      *cut_short +=
          fmt::format("; {} was running on {}", running.result.check, place_of(running.result));
    }
  }
  while (!in_flight.empty()) {
    Result result = in_flight.front().result;
    result.status = Status::kBlocked;
    result.seconds = seconds - in_flight.front().since;
    result.message = "was running when the run was cut short";
    if (result.step) result.message += fmt::format(", in step '{}'", *result.step);
    add(std::move(result));
  }
  while (!waiting.empty()) {
    add(Result{waiting.front(), Status::kBlocked, "not reached: the run was cut short"});
  }
}

void Run::forget_results() {
  forgotten_results += results.size();
  results.clear();
  unsampled_results_.clear();
}

size_t Run::count(Status status) const {
  return std::count_if(results.begin(), results.end(),
                       [&](const Result& result) { return result.status == status; });
}

// If work for the GPUs was asked for, passive checks cannot stand in for it.
bool Run::something_ran() const {
  const auto uses_gpu = [](const Result& result) { return result.xnack.has_value(); };
  const bool needs_gpu_work = std::any_of(results.begin(), results.end(), uses_gpu);
  return std::any_of(results.begin(), results.end(), [&](const Result& result) {
    return (result.status == Status::kPass || result.status == Status::kWarn) &&
           (uses_gpu(result) || !needs_gpu_work);
  });
}

Verdict Run::verdict() const {
  if (forgotten_results > 0) throw std::logic_error("a part of a run has no verdict");
  const auto failed = [](const Result& result) { return is_failure(result.status); };
  const auto fatal = [](const Finding& finding) { return finding.severity == Severity::kFail; };
  if (std::any_of(results.begin(), results.end(), failed) ||
      std::any_of(findings.begin(), findings.end(), fatal)) {
    return Verdict::kFail;
  }
  const bool complete = finished_ && !cut_short && count(Status::kBlocked) == 0;
  return something_ran() && complete ? Verdict::kPass : Verdict::kInconclusive;
}

std::string Run::verdict_reason() const {
  if (verdict() == Verdict::kFail) {
    std::vector<std::string> causes;
    for (const Finding& finding : findings) {
      if (finding.severity != Severity::kFail) continue;
      causes.push_back(finding.pci ? finding.kind + " at " + *finding.pci : finding.kind);
    }
    return causes.empty() ? "a check failed" : join_at_most(causes, 4);
  }
  if (cut_short) return *cut_short;
  if (const size_t blocked = count(Status::kBlocked); blocked > 0) {
    return counted(blocked, "check") + " could not run";
  }
  if (results.empty()) return "nothing ran: no check matches the level and the filter";
  if (count(Status::kSkip) == results.size()) return "nothing ran: every check was skipped";
  if (!something_ran()) return "nothing ran on a GPU: all but the passive checks were skipped";
  return fmt::format("{} passed", counted(count(Status::kPass) + count(Status::kWarn), "check")) +
         (count(Status::kWarn) > 0 ? fmt::format(", {} with a warning", count(Status::kWarn)) : "");
}

const Gpu* Run::find_gpu(int index) const {
  const auto found = std::find_if(node.gpus.begin(), node.gpus.end(),
                                  [&](const Gpu& gpu) { return gpu.index == index; });
  return found == node.gpus.end() ? nullptr : &*found;
}

Run run_from(const Replay& replay) {
  Run run;
  replay([&](const Event& event) { run.apply(event); });
  run.close();
  return run;
}

Run read_run(const std::filesystem::path& folder) { return run_from(replay_of(folder)); }

}  // namespace gpuqual
