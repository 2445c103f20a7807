#include "core/judge/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/model/inventory.hpp"

namespace gpuqual {

namespace {

void strike_off(std::list<Case>& waiting, const Case& which) {
  Case as_planned = which;
  if (which.condition && which.condition->on_any_gpu) as_planned.gpu.reset();
  const auto planned = std::ranges::find(waiting, as_planned);
  if (planned != waiting.end()) waiting.erase(planned);
}

}  // namespace

void Run::apply(const Event& event) {
  seconds = std::max(seconds, event.time);
  std::visit([this](const auto& body) { add(body); }, event.body);
}

void Run::add(const RunStarted& event) { start = event; }

void Run::add(const NodeSeen& event) { node = event; }

void Run::add(const VersionsSeen& event) {
  versions.insert(event.versions.begin(), event.versions.end());
  // sysfs serves only until a slow library has started.
  if (const auto source = event.versions.find(kSensorSourceKey); source != event.versions.end())
    versions[source->first] = source->second;
}

void Run::add(const Planned& event) {
  // The plan of a large round takes several events.
  if (rounds == 0 || event.seed != round_seed_) ++rounds;
  round_seed_ = event.seed;
  waiting.insert(waiting.end(), event.cases.begin(), event.cases.end());
}

void Run::add(const CheckStarted& event) {
  const Case& which = event;
  strike_off(waiting, which);
  in_flight.push_back({Result{which}, seconds});
}

void Run::add(const StepStarted& event) {
  for (InFlight& running : in_flight) {
    if (running.result == event) running.result.step = event.step;
  }
}

void Run::add(Result result) {
  const auto running = std::ranges::find(in_flight, result, &InFlight::result);
  const double begin = running != in_flight.end() ? running->since : seconds - result.seconds;
  result_rounds_.resize(results.size());
  result_rounds_.push_back({.spans = {{begin, begin + result.seconds}}});
  if (running != in_flight.end()) {
    result.telemetry = running->result.telemetry;
    in_flight.erase(running);
    const bool ran = result.status != Status::kSkip && result.status != Status::kBlocked;
    if (ran && result.gpu && result.telemetry.samples == 0) {
      unsampled_results_[*result.gpu].push_back(results.size());
    }
  } else {
    strike_off(waiting, result);
  }
  result.seed = round_seed_;
  result.status = judged(result.status);
  for (Measurement& figure : result.measurements) figure.status = judged(figure.status);
  results.push_back(std::move(result));
}

void Run::add(const Sample& sample) {
  for (InFlight& running : in_flight) {
    const bool is_test_of_all_gpus = !running.result.gpu && running.result.condition;
    if (running.result.gpu == sample.gpu || is_test_of_all_gpus)
      running.result.telemetry.add(sample);
  }
  // A check can be over before the sample that its start asked for arrives.
  for (const size_t index : std::exchange(unsampled_results_[sample.gpu], {})) {
    results[index].telemetry.add(sample);
  }
}

void Run::add(Finding finding) {
  finding.severity = judged(finding.severity, finding.category);
  // A watch is asked whether anything troubles a job. Its own troubles are no answer to that.
  const bool is_of_watch = finding.category == Category::kExplainsBlock ||
                           finding.kind == kind::kNoTelemetry ||
                           finding.kind == kind::kMonitorRestarted;
  if (start.watched && finding.severity == Severity::kWarn && !is_of_watch) {
    finding.severity = Severity::kFail;
  }
  if (const Gpu* gpu = node.at(finding.pci)) finding.serial = gpu->serial;
  const auto known = std::ranges::find_if(findings, [&](const Finding& other) {
    return other.kind == finding.kind && other.pci == finding.pci &&
           other.severity == finding.severity;
  });
  if (known == findings.end()) return findings.push_back(std::move(finding));
  // One check can find several things of a kind, such as two odd firmwares, and each needs mending.
  constexpr int kMostLines = 4;
  if (!finding.source || finding.source != known->source ||
      std::ranges::count(known->message, '\n') + 1 >= kMostLines) {
    return;
  }
  const std::string more = finding.message.substr(
      std::min(attributed(*finding.source, "").size(), finding.message.size()));
  if (known->message.find(more) == std::string::npos) known->message += '\n' + more;
}

void Run::add(const Overturned& event) {
  const size_t index = latest(event);
  if (index == results.size()) throw std::invalid_argument("it overturns a result that is missing");
  Result& result = results[index];
  // A resumed run ranks the round again in which it was stopped.
  if (result.message.find(event.message) == std::string::npos || result.status < event.status)
    result.worsen(judged(event.status), event.message);
  for (Measurement& figure : result.measurements) {
    if (figure.name == event.measurement)
      figure.status = std::max(figure.status, judged(event.status));
  }
  result.repeat = event.repeat;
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
  has_broken_round_ = has_broken_round_ || !waiting.empty() || !in_flight.empty();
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
  result_rounds_.clear();
  unsampled_results_.clear();
}

size_t Run::count(Status status) const {
  size_t total = 0;
  for (const Result& result : results) total += result.status == status ? times(result) : 0;
  return total;
}

Run run_from(const Replay& replay) {
  Run run;
  replay([&](const Event& event) {
    if (std::holds_alternative<Planned>(event.body)) run.fold_if_long();
    run.apply(event);
  });
  if (run.result_count() > run.results.size()) run.replay = replay;
  run.close();
  return run;
}

Run read_run(const std::filesystem::path& folder) { return run_from(replay_of(folder)); }

}  // namespace gpuqual
